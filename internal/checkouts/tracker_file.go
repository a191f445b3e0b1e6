package checkouts

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"agentsync/internal/git"
	"agentsync/internal/model"
	"agentsync/internal/readonly"
	"agentsync/internal/text"
)

// version is a file's content at one moment. The zero value is no file.
type version struct {
	blob   string
	text   string
	opaque bool // binary or huge: text is empty
}

func versionOf(object git.Object) version {
	if object.ID != "" && (object.Content == nil || text.IsBinary(object.Content)) {
		return version{blob: object.ID, opaque: true}
	}
	return version{blob: object.ID, text: string(object.Content)}
}

// stamp is the state of a file on disk when it was read. The zero value is for one never read.
type stamp struct{ size, nanos int64 }

var stampMissing, stampRecent = stamp{size: -1}, stamp{size: -2}

// file is what the tracker knows of one path.
type file struct {
	ignored   bool
	headKnown bool
	head      string // its blob in HEAD
	stamp     stamp
	modified  time.Time
	edited    time.Time // by the ledger's last edit
	now       version   // without its text while that is HEAD's
	// sightings are its changes as seen on disk, for those that no edit tool explains.
	sightings []edit
	change    *model.Change
	landed    int   // how many of its links the target has
	work      *work // nil until it is needed, and again when the file or the base changes
}

func (f *file) dirty() bool { return f.now.blob != f.head }

// read brings a file up to date with the disk. It returns the change that it
// saw, if no edit in the ledger explains it. After a failure of git the file is wrong.
func (t *Tracker) read(ctx context.Context, path string, f *file) (unexplained *edit, changed bool) {
	info, err := os.Lstat(t.place.Abs(path))
	onDisk, modified := stampMissing, time.Now()
	if err == nil {
		onDisk, modified = stamp{info.Size() + 1, info.ModTime().UnixNano()}, info.ModTime()
	}
	if onDisk == f.stamp && f.headKnown {
		return nil, false
	}
	head := versionOf(t.headObject(path))
	before, followedHead := t.withText(f.now), !f.headKnown && f.stamp != stamp{} && !f.dirty()
	firstLook := f.stamp == stamp{}
	if firstLook {
		before = head
	}
	now := version{}
	if err == nil {
		now = t.readVersion(ctx, path, info, head)
	} else if head.blob != "" {
		if leftOut, err := t.place.LeftOutBySparseness(ctx, path); !t.fail(err) && leftOut {
			now = head
		}
	}
	changed = now.blob != f.now.blob || head.blob != f.head
	// A second write within one tick of the file system's clock would not show.
	if f.stamp = onDisk; err == nil && time.Since(modified).Abs() < 20*time.Millisecond {
		f.stamp = stampRecent
	}
	if now.blob != f.now.blob || f.modified.IsZero() {
		f.modified = modified
	}
	f.headKnown, f.head, f.now = true, head.blob, now
	if !f.dirty() {
		f.now.text = ""
	}
	if committed, unseen := t.committedUnseen(path, f); unseen && (firstLook || followedHead && before.blob != now.blob) {
		return t.sight(path, f, committed, now), true
	}
	// A file that a pull or a switch of branch replaced is nobody's edit.
	if now.blob == before.blob || followedHead && !f.dirty() || !t.place.InGit() && before.blob == "" {
		return nil, changed
	}
	return t.sight(path, f, before, now), changed
}

func (t *Tracker) withText(v version) version {
	if v.text == "" && v.blob != "" && !v.opaque {
		if object := t.object(v.blob); object.ID != "" {
			return versionOf(object)
		}
	}
	return v
}

func (t *Tracker) readVersion(ctx context.Context, path string, info fs.FileInfo, head version) version {
	var content []byte
	var err error
	pointer, isInLFS := git.AsLFSPointer(head.text)
	if isInLFS && info.Mode().IsRegular() {
		if same, err := pointer.Names(t.place.Abs(path)); same || err != nil {
			return head
		}
	}
	switch {
	case info.IsDir():
		return version{}
	case info.Mode()&fs.ModeSymlink != 0:
		var target string
		target, err = os.Readlink(t.place.Abs(path))
		content = []byte(target)
	case info.Size() <= git.MaxText:
		content, err = readonly.ReadFile(t.place.Abs(path))
	default:
		return t.hugeVersion(ctx, path, info, head)
	}
	if err != nil {
		return head // unreadable: nothing is known to have changed
	}
	if text.IsBinary(content) || isInLFS {
		return version{blob: git.BlobID(content, t.checkout.Head), opaque: true}
	}
	if blob := git.BlobID(content, t.checkout.Head); blob == head.blob || strings.Contains(head.text, "\r\n") {
		return version{blob: blob, text: string(content)}
	}
	content = bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n")) // as git would on adding it
	return version{blob: git.BlobID(content, t.checkout.Head), text: string(content)}
}

// hugeVersion leaves it to git whether the file differs, without reading it.
func (t *Tracker) hugeVersion(ctx context.Context, path string, info fs.FileInfo, head version) version {
	if head.blob != "" {
		if differs, err := t.place.Differs(ctx, path); t.fail(err) || !differs {
			return head
		}
	}
	return version{blob: text.Hash(path, fmt.Sprint(info.Size(), info.ModTime())), opaque: true}
}
