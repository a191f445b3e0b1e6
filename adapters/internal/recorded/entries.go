package recorded

import (
	"strings"
	"time"

	"agentsync/adapters"
	"agentsync/internal/model"
)

// Builder collects the entries of one record.
type Builder struct {
	Dir  string    // what relative paths start from
	Time time.Time // of the entries added next
	List []model.Entry

	shown []model.Shown
}

func (b *Builder) add(entry model.Entry) {
	entry.Time = b.Time
	b.List = append(b.List, entry)
}

// Prompt adds what the person gave, and apart from it any brief, alert or wake-up in the text.
func (b *Builder) Prompt(text string, images ...model.Image) {
	b.prompt(text, images, model.Occasion{})
}

func (b *Builder) prompt(text string, images []model.Image, occasion model.Occasion) {
	for _, entry := range Prompt(text, images, occasion) {
		b.add(entry)
	}
}

// Answer adds what the person answered to the agent's question.
func (b *Builder) Answer(question, answer string) {
	b.prompt(answer, nil, model.Occasion{Question: question})
}

// Refusal adds what the person typed as they refused a call, if its result holds that.
func (b *Builder) Refusal(call, result string) {
	b.prompt(Feedback(result), nil, model.Occasion{Refused: call})
}

// Plan adds a plan that the person approved.
func (b *Builder) Plan(text string) { b.addText(model.EntryPlan, text) }

// Search adds a pattern that the agent looked for in files, and where, if its call says.
func (b *Builder) Search(pattern, folder string) {
	if pattern = strings.TrimSpace(pattern); pattern != "" {
		b.add(model.Entry{Kind: model.EntrySearch, Text: pattern, Folder: folder})
	}
}

func (b *Builder) addText(kind model.EntryKind, text string) {
	if text = strings.TrimSpace(text); text != "" {
		b.add(model.Entry{Kind: kind, Text: text})
	}
}

// Seen takes other text that the model was given, such as a tool's output, and
// keeps it from the marker on.
func (b *Builder) Seen(text string) {
	if text != "" {
		b.Shown(model.Shown{Result: text})
	}
	if at := strings.Index(text, model.Marker); at >= 0 {
		b.add(model.Entry{Kind: model.EntryInjected, Text: strings.Clone(text[at:])})
	}
}

// Shown adds what the model was given beside its entries.
func (b *Builder) Shown(shown model.Shown) {
	shown.Time, shown.Dir = b.Time, b.Dir
	b.shown = append(b.shown, shown)
}

// Reply adds text that the agent showed.
func (b *Builder) Reply(text string) { b.addText(model.EntryReply, text) }

// Edits adds the successful edits of one call.
func (b *Builder) Edits(callID string, edits ...model.Edit) {
	for _, edit := range ResolveEdits(b.Dir, callID, edits...) {
		b.add(model.Entry{Kind: model.EntryEdit, Edit: &edit})
	}
}

// Command adds a shell call. See Outcome for what is kept of it.
func (b *Builder) Command(command model.Command) {
	if command.Line == "" {
		return
	}
	command = Outcome(command)
	command.Cwd = Path(b.Dir, command.Cwd)
	b.add(model.Entry{Kind: model.EntryCommand, Command: &command})
}

// Read adds a file that the agent read.
func (b *Builder) Read(path string) {
	if path = Path(b.Dir, path); path != "" {
		b.add(model.Entry{Kind: model.EntryRead, Text: path})
	}
}

// Compaction marks where history was replaced by a summary, which may be unknown.
func (b *Builder) Compaction(summary string) {
	b.add(model.Entry{Kind: model.EntryCompaction, Text: summary})
}

// PartialCompaction is Compaction where the latest steps stay beside the summary.
func (b *Builder) PartialCompaction(summary string) {
	b.add(model.Entry{Kind: model.EntryCompaction, Text: summary, KeepsTail: true})
}

// TurnEnd marks that the agent stopped.
func (b *Builder) TurnEnd() { b.add(model.Entry{Kind: model.EntryTurnEnd}) }

// CutOff marks that the agent was stopped before it had finished.
func (b *Builder) CutOff(stop *model.Stop) { b.add(model.Entry{Kind: model.EntryTurnEnd, Stop: stop}) }

// Send appends the entries to a thread.
func (b *Builder) Send(sink adapters.Sink, id model.ThreadID) {
	for _, shown := range b.shown {
		sink.Shown(id.Session, shown)
	}
	for _, entry := range b.List {
		sink.Add(id, entry)
	}
}

// ResolveEdits gives edits their call's id and absolute paths, and drops those
// whose file cannot be told.
func ResolveEdits(dir, callID string, edits ...model.Edit) []model.Edit {
	var resolved []model.Edit
	for _, edit := range edits {
		edit.CallID, edit.Path, edit.From = callID, Path(dir, edit.Path), Path(dir, edit.From)
		if edit.Path != "" && (edit.Op != model.OpRename || edit.From != "") {
			resolved = append(resolved, edit)
		}
	}
	return resolved
}

// Millis reads Unix milliseconds, and returns the zero time for a number that
// cannot be a time.
func Millis(ms int64) time.Time {
	const year10000 = 253402300800000
	if ms <= 0 || ms >= year10000 {
		return time.Time{}
	}
	return time.UnixMilli(ms).UTC()
}

// Running adds a command that has started, and has no result yet.
func (b *Builder) Running(command model.Command) {
	command.Running = true
	b.Command(command)
}
