package landing

import (
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"agentsync/internal/git"
	"agentsync/internal/landing/snapshot"
)

// state is what a work tree has at one path. The zero value is no file.
type state struct {
	Exists bool        `json:"exists"`
	Link   bool        `json:"link,omitempty"`
	Perm   fs.FileMode `json:"perm,omitempty"`
	// ID is the id that git would give its bytes as they are. Those of a link are its target.
	ID string `json:"id,omitempty"`
	// Offset and Size say where the journal's backup has the bytes, unless Content has them.
	Offset  int64  `json:"offset,omitempty"`
	Size    int64  `json:"size,omitempty"`
	Content []byte `json:"content,omitempty"`

	info fs.FileInfo // as it was read
}

func (s state) sameContent(other state) bool { return s.Link == other.Link && s.ID == other.ID }

func (s state) equal(other state) bool { return s.sameContent(other) && s.Perm == other.Perm }

// workTree is a checkout's files. No path or link can lead out of it.
type workTree struct {
	*os.Root
	like string // an id in the repository's format
}

// lstat does not look through links, and returns nil for a folder or nothing.
func (t workTree) lstat(name string) (fs.FileInfo, error) {
	for _, folder := range snapshot.FoldersAbove(name) {
		if info, err := t.Lstat(folder); errors.Is(err, fs.ErrNotExist) || err == nil && !info.IsDir() {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
	}
	info, err := t.Lstat(name)
	if errors.Is(err, fs.ErrNotExist) || err == nil && info.IsDir() {
		return nil, nil
	}
	return info, err
}

// read streams a file, and also writes its bytes to backup.
func (t workTree) read(name string, backup io.Writer) (state, error) {
	info, err := t.lstat(name)
	if info == nil {
		return state{}, err
	}
	found := state{Exists: true, info: info}
	var content io.Reader
	switch {
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := t.Readlink(name)
		if err != nil {
			return state{}, err
		}
		found.Link, found.Size, content = true, int64(len(target)), strings.NewReader(target)
	case info.Mode().IsRegular():
		file, err := t.Open(name)
		if err != nil {
			return state{}, err
		}
		defer file.Close()
		found.Perm, found.Size, content = info.Mode().Perm(), info.Size(), file
	default:
		return state{}, fmt.Errorf("%s is not a plain file", name)
	}
	sum := git.NewHash("blob", found.Size, t.like)
	size, err := io.Copy(io.MultiWriter(sum, backup), content)
	if err == nil && size != found.Size {
		err = editedError(name)
	}
	found.ID = hex.EncodeToString(sum.Sum(nil))
	return found, err
}

// looksAsRead is a quick test that nobody has written a file since it was read.
func (t workTree) looksAsRead(name string, read state) bool {
	info, err := t.lstat(name)
	if info == nil || read.info == nil {
		return err == nil && info == nil && read.info == nil
	}
	return os.SameFile(info, read.info) && info.Size() == read.info.Size() && info.ModTime().Equal(read.info.ModTime())
}

// editedError means that somebody wrote a file while it was being replaced.
type editedError string

func (e editedError) Error() string { return string(e) + " was edited meanwhile; try again" }

// isRespelling reports whether, on a file system that ignores case, a name is just another spelling of some other file.
func (t workTree) isRespelling(name string, othersByLowerCase map[string]string) bool {
	other, found := othersByLowerCase[strings.ToLower(name)]
	if !found || other == name {
		return false
	}
	info, _ := t.Lstat(name)
	otherInfo, _ := t.Lstat(other)
	return info != nil && otherInfo != nil && os.SameFile(info, otherInfo) && !t.lists(name)
}

// lists reports whether a folder has a file in just that spelling.
func (t workTree) lists(name string) bool {
	entries, _ := fs.ReadDir(t.FS(), path.Dir(name))
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == path.Base(name) })
}

// removeEmptyFolder removes a folder that holds nothing but folders.
func (t workTree) removeEmptyFolder(name string) {
	if info, err := t.Lstat(name); err != nil || !info.IsDir() {
		return
	}
	entries, _ := fs.ReadDir(t.FS(), name)
	for _, entry := range entries {
		t.removeEmptyFolder(path.Join(name, entry.Name()))
	}
	_ = t.Remove(name)
}
