package index

import (
	"crypto/sha256"
	"encoding/hex"
	"path/filepath"
	"strings"
	"time"

	"agentsync/internal/git"
	"agentsync/internal/model"
	"agentsync/internal/safewrite"
	"agentsync/internal/text"
)

const (
	maxProblems    = 20 // for each source
	maxCommandLine = 2000
)

// Source is one file or database of an agent, and how far it has been read.
type Source struct {
	Agent, Path string
	Stamp       string // the state of its files when it was read to the end
	Cursor      []byte
	Failure     string // why the last read failed
}

// Entry is a step of a session as the index keeps it.
type Entry struct {
	Ref       string
	Subagent  string // its thread's; set only in an Update
	Folder    string // a search's; set only in an Update
	KeepsTail bool   // a compaction's; set only in an Update
	Kind      model.EntryKind
	Time      time.Time
	Text      string // for an edit or a read, the file's path with links resolved
	Details

	round    int
	subagent bool
}

// Details is what only some kinds of entry have.
type Details struct {
	Images  []model.RoundImage `json:"images,omitempty"`
	Edit    *Trace             `json:"edit,omitempty"`
	Command *model.Command     `json:"command,omitempty"`
	Stop    *model.Stop        `json:"stop,omitempty"`
	Count   int                `json:"count,omitempty"` // of the prompts taken back
	model.Occasion
	TakenBack bool `json:"taken_back,omitempty"`
	// Steers marks a prompt with a rule or a correction, so that an outline finds it however old it is.
	Steers bool `json:"steers,omitempty"`
}

// Batch collects one read of a source, to be committed as a whole. It does
// the costly work on entries, so that several can be filled at once while
// another is written. It implements adapters.Sink.
type Batch struct {
	Source Source

	steps    []step
	folders  map[string]string // by session id: its working folder, or ""
	resolved map[string]string // folders, with links resolved
	roots    map[string]string // by folder: its work tree's root, or ""
}

// step is one effect of a batch, on a session or, with none, on the source.
type step struct {
	session string
	apply   func(*writer) error
}

// NewBatch starts a batch for a source.
func NewBatch(source Source) *Batch {
	return &Batch{Source: source, folders: map[string]string{}, resolved: map[string]string{}, roots: map[string]string{}}
}

func (b *Batch) then(session string, apply func(*writer) error) {
	if _, known := b.folders[session]; !known && session != "" {
		b.folders[session] = ""
	}
	b.steps = append(b.steps, step{session, apply})
}

// Thread implements adapters.Sink.
func (b *Batch) Thread(thread model.Thread) {
	thread = b.note(thread)
	b.then(thread.ID.Session, func(w *writer) error { return w.describe(thread) })
}

// note keeps a thread's folder for the rules, and returns the thread as it can be stored.
func (b *Batch) note(thread model.Thread) model.Thread {
	thread.Started, thread.Updated = sane(thread.Started), sane(thread.Updated)
	if thread.Cwd != "" && thread.ID.Subagent == "" {
		b.folders[thread.ID.Session] = thread.Cwd
	}
	return thread
}

// Add implements adapters.Sink.
func (b *Batch) Add(id model.ThreadID, added model.Entry) {
	entry := entryOf(added)
	images, root := map[string][]byte{}, ""
	switch {
	case entry.Kind == model.EntryPrompt:
		entry.Steers = len(SteeringIn(entry.Text)) > 0
		entry.Question, entry.Refused = text.Cut(added.Question, maxCommandLine), text.Cut(added.Refused, maxCommandLine)
	case added.Kind == model.EntrySearch:
		entry.Text, entry.Folder = text.Cut(entry.Text, maxCommandLine), added.Folder
	case added.Kind == model.EntryRead:
		entry.Text = b.resolve(added.Text)
	case added.Edit != nil:
		edit := *added.Edit
		edit.Path, edit.From = b.resolve(edit.Path), b.resolve(edit.From)
		traced := TraceOf(edit, entry.Time)
		if !isRecent(entry.Time) {
			traced.Added, traced.Removed = nil, nil // too old to be credited with anything
		}
		entry.Text, entry.Edit, root = edit.Path, &traced, b.rootOf(edit.Path)
	case added.Command != nil:
		command := *added.Command
		command.Line = text.Cut(command.Line, maxCommandLine)
		entry.Text, entry.Command = "", &command
	}
	for _, image := range added.Images {
		kept := model.RoundImage{MediaType: image.MediaType, Path: image.Path}
		if len(image.Data) > 0 {
			sum := sha256.Sum256(image.Data)
			kept.Hash = hex.EncodeToString(sum[:16])
			images[kept.Hash] = image.Data
		}
		entry.Images = append(entry.Images, kept)
	}
	b.then(id.Session, func(w *writer) error { return w.add(id, entry, images, root) })
}

// entryOf takes what both a full read and a skim need of an entry.
func entryOf(added model.Entry) Entry {
	entry := Entry{Kind: added.Kind, Time: sane(added.Time), Text: strings.ToValidUTF8(added.Text, "\uFFFD")}
	entry.Count, entry.KeepsTail = added.Count, added.KeepsTail
	if added.Stop != nil {
		entry.Stop = &model.Stop{Kind: added.Stop.Kind, Resets: sane(added.Stop.Resets)}
	}
	if entry.Kind == model.EntryPrompt && strings.HasPrefix(entry.Text, model.Marker) { // as a hook gave it
		typed, _ := model.CutBrief(entry.Text)
		if typed, _ = model.CutAlerts(typed); typed != "" {
			entry.Text = typed
		} else {
			entry.Kind = model.EntryInjected
		}
	}
	return entry
}

// sane drops a time that JSON or the index could not hold.
func sane(t time.Time) time.Time {
	if year := t.Year(); year < 1971 || year > 2200 {
		return time.Time{}
	}
	return t.UTC()
}

func (b *Batch) resolve(path string) string {
	if !filepath.IsAbs(path) {
		return path
	}
	dir := filepath.Dir(path)
	if _, known := b.resolved[dir]; !known {
		b.resolved[dir] = safewrite.Resolve(dir)
	}
	return filepath.Join(b.resolved[dir], filepath.Base(path))
}

func (b *Batch) rootOf(path string) string {
	dir := filepath.Dir(path)
	root, known := b.roots[dir]
	if !known && filepath.IsAbs(dir) {
		if place := git.Locate(dir); place.InGit() {
			root = place.Root
		}
		b.roots[dir] = root
	}
	return root
}

// NoteAttachmentFolder adds to Index.AttachmentFolders.
func (b *Batch) NoteAttachmentFolder(id model.ThreadID, dir string) {
	b.then(id.Session, func(w *writer) error { return w.exec("INSERT OR IGNORE INTO attachment_folders VALUES (?)", dir) })
}

// Rewind implements adapters.Sink.
func (b *Batch) Rewind(id model.ThreadID, keep int) {
	b.then(id.Session, func(w *writer) error { return w.rewind(id, keep) })
}

// Remove implements adapters.Sink.
func (b *Batch) Remove(id model.ThreadID) {
	b.then(id.Session, func(w *writer) error { return w.remove(id) })
}

// Shown implements adapters.Sink.
func (b *Batch) Shown(session string, shown model.Shown) {
	if isRecent(shown.Time) {
		b.then(session, func(w *writer) error {
			w.shown = append(w.shown, Shown{model.Ref(w.agent, session), shown})
			return nil
		})
	}
}

// Annotate implements adapters.Sink.
func (b *Batch) Annotate(session string, annotation model.Annotation) {
	b.then(session, func(w *writer) error { return w.annotate(session, annotation) })
}

// Reset implements adapters.Sink.
func (b *Batch) Reset() { b.then("", (*writer).reset) }

// Problem implements adapters.Sink.
func (b *Batch) Problem(reason string) {
	b.then("", func(w *writer) error { return w.problem(reason) })
}
