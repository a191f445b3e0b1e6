package worklog

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"agentsync/internal/linediff"
	"agentsync/internal/model"
	"agentsync/internal/readonly"
	"agentsync/internal/repo"
	"agentsync/internal/text"
	"agentsync/internal/trace"
)

const sightingsKept = 30

// version is a file's content at one moment. The zero value is no file.
type version struct {
	blob   string
	text   string
	opaque bool // binary or huge: text is empty
}

func versionOf(object repo.Object) version {
	if object.ID != "" && (object.Content == nil || linediff.IsBinary(object.Content)) {
		return version{blob: object.ID, opaque: true}
	}
	return version{blob: object.ID, text: string(object.Content)}
}

// file is what the tracker knows of one path.
type file struct {
	ignored   bool
	suspect   bool // to be looked at once, though it was clean
	headKnown bool
	head      string // its blob in HEAD
	stamp     string
	modified  time.Time
	now       version // without its text while that is HEAD's
	// sightings are its changes as seen on disk, for those that no edit tool explains.
	sightings []edit
	change    *model.Change
	// attributes is nil until git has been asked, and again when HEAD moves.
	attributes *repo.Attributes
}

func (f *file) dirty() bool { return f.now.blob != f.head }

func (t *Tracker) readAttributes(ctx context.Context, files map[string]*file) {
	var unknown []string
	for path, f := range files {
		if f.attributes == nil {
			unknown, f.attributes = append(unknown, path), &repo.Attributes{}
		}
	}
	if len(unknown) > 0 && t.place.InGit() {
		for path, found := range t.place.Attributes(ctx, unknown) {
			if f := files[path]; f != nil {
				f.attributes = &found
			}
		}
	}
}

// read brings a file up to date with the disk. It returns the change that it
// saw, if no edit in the ledger explains it.
func (t *Tracker) read(path string, f *file) (unexplained *edit, changed bool) {
	f.suspect = false
	info, err := os.Lstat(t.place.Abs(path))
	stamp, modified := "missing", time.Now()
	if err == nil {
		stamp, modified = fmt.Sprint(info.Size(), info.ModTime().UnixNano()), info.ModTime()
	}
	if stamp == f.stamp && f.headKnown {
		return nil, false
	}
	head := versionOf(t.headObject(path))
	before, followedHead := t.withText(f.now), !f.headKnown && f.stamp != "" && !f.dirty()
	if f.stamp == "" {
		before = head
	}
	now := version{}
	if err == nil {
		now = t.readVersion(path, info, head)
	}
	changed = now.blob != f.now.blob || head.blob != f.head
	// A second write within one tick of the file system's clock would not show.
	if f.stamp = stamp; err == nil && time.Since(modified).Abs() < 20*time.Millisecond {
		f.stamp = "recent"
	}
	if now.blob != f.now.blob || f.modified.IsZero() {
		f.modified = modified
	}
	f.headKnown, f.head, f.now = true, head.blob, now
	if !f.dirty() {
		f.now.text = ""
	}
	// A file that a pull or a switch of branch replaced is nobody's edit.
	if now.blob == before.blob || followedHead && !f.dirty() || !t.place.InGit() && before.blob == "" {
		return nil, changed
	}
	return t.sight(path, f, before, now), changed
}

func (t *Tracker) withText(v version) version {
	if v.text == "" && v.blob != "" && !v.opaque {
		if object, found := t.objects.Read(v.blob); found {
			return versionOf(object)
		}
	}
	return v
}

func (t *Tracker) readVersion(path string, info fs.FileInfo, head version) version {
	var content []byte
	var err error
	switch {
	case info.IsDir():
		return version{}
	case info.Mode()&fs.ModeSymlink != 0:
		var target string
		target, err = os.Readlink(t.place.Abs(path))
		content = []byte(target)
	case info.Size() <= repo.MaxText:
		content, err = readonly.ReadFile(t.place.Abs(path))
	default:
		return t.hugeVersion(path, info, head)
	}
	if err != nil {
		return head // unreadable: nothing is known to have changed
	}
	isLargeFilePointer := strings.HasPrefix(head.text, "version https://git-lfs")
	if linediff.IsBinary(content) || isLargeFilePointer {
		if isLargeFilePointer && strings.Contains(head.text, repo.ContentHash(content)) {
			return head
		}
		return version{blob: repo.BlobID(content, t.checkout.Head), opaque: true}
	}
	if blob := repo.BlobID(content, t.checkout.Head); blob == head.blob || strings.Contains(head.text, "\r\n") {
		return version{blob: blob, text: string(content)}
	}
	content = bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n")) // as git would on adding it
	return version{blob: repo.BlobID(content, t.checkout.Head), text: string(content)}
}

// hugeVersion leaves it to git whether the file differs, without reading it.
func (t *Tracker) hugeVersion(path string, info fs.FileInfo, head version) version {
	if head.blob != "" && !t.place.Differs(path) {
		return head
	}
	return version{blob: text.Hash(path, fmt.Sprint(info.Size(), info.ModTime())), opaque: true}
}

func (t *Tracker) sight(path string, f *file, before, now version) *edit {
	seen := newEdit("", trace.Between(path, before.text, now.text, f.modified))
	switch {
	case now.blob == "":
		seen.Op = model.OpDelete
	case before.blob == "":
		seen.Op = model.OpCreate
	}
	seen.by = t.shellUser(seen.Time)
	f.sightings = append(f.sightings[max(len(f.sightings)-sightingsKept, 0):], seen)
	if t.editNear(path, seen.Time) != "" {
		return nil
	}
	return &seen
}

// editNear returns the session whose edit tool wrote the file at about that time.
func (t *Tracker) editNear(path string, moment time.Time) string {
	for _, e := range slices.Backward(t.editsOf(path)) {
		if e.Time.Sub(moment) > -20*time.Millisecond && e.Time.Sub(moment) < slack {
			return e.by
		}
	}
	return ""
}

// author names who changed a file at a moment, on the evidence of shell calls.
func (t *Tracker) author(moment time.Time) string {
	if user := t.shellUser(moment); user != "" {
		return user
	}
	return model.CheckoutPrefix + t.checkout.ID
}

// creditChanged looks again for the authors of sightings, since a transcript
// may tell of a shell call only after it has run.
func (t *Tracker) creditChanged(f *file) (changed bool) {
	for i, seen := range f.sightings {
		if user := t.shellUser(seen.Time); user != seen.by {
			f.sightings[i].by, changed = user, true
		}
	}
	return changed
}

// findRenames pairs deleted files with new ones that are at least half the
// same, as git does.
func (t *Tracker) findRenames() {
	const maxPairs = 10000
	var deleted, created []string
	for path, f := range t.files {
		if f.head != "" && f.now.blob == "" {
			deleted = append(deleted, path)
		} else if f.head == "" && f.now.blob != "" && !f.ignored {
			created = append(created, path)
		}
	}
	slices.Sort(deleted)
	slices.Sort(created)
	renames := map[string]string{}
	for _, from := range deleted {
		old := t.withText(version{blob: t.files[from].head})
		best, bestScore := "", 0.4999
		for _, to := range created {
			score := 0.0
			if now := t.files[to].now; now.blob == old.blob && (old.opaque || old.text != "") {
				score = 1
			} else if len(deleted)*len(created) <= maxPairs {
				score = similarity(old.text, now.text)
			}
			if score > bestScore && renames[to] == "" {
				best, bestScore = to, score
			}
		}
		if best != "" {
			renames[best] = from
		}
	}
	for _, pair := range [][2]map[string]string{{renames, t.renames}, {t.renames, renames}} {
		for to, from := range pair[0] {
			if pair[1][to] != from {
				t.stale[to], t.stale[from] = true, true
			}
		}
	}
	t.renames = renames
}

func similarity(a, b string) float64 {
	lines, same := map[string]int{}, 0
	for line := range strings.Lines(a) {
		lines[line]++
	}
	for line := range strings.Lines(b) {
		if lines[line]--; lines[line] >= 0 {
			same += len(line)
		}
	}
	return float64(same) / float64(max(len(a), len(b), 1))
}
