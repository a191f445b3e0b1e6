package landing

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"

	"agentsync/internal/landing/snapshot"
)

// A file is never overwritten. It trades places with its replacement, which waits
// in the stage, and is deleted only once it has been seen there to be as it was read.
// The stage lies in the work tree, since a rename cannot cross file systems.
const (
	stage       = ".agentsync-take"
	stagedFiles = stage + "/files"
	stageTemp   = stage + "/temp"
	// keptSuffix ends the name of an edit that could not be put back in its place.
	keptSuffix = ".agentsync-kept"
)

// step replaces one file.
type step struct {
	Path   []byte `json:"path"` // JSON would alter a name that is not UTF-8
	Before state  `json:"before"`
	After  state  `json:"after"`

	slot string // where the stage has the version that is not in place
}

func (s step) name() string { return string(s.Path) }

// assignSlots keeps removed files apart, since one may have given way to a folder of its name.
func assignSlots(steps []step) {
	for i, s := range steps {
		if steps[i].slot = stagedFiles + "/" + s.name(); !s.After.Exists {
			steps[i].slot = fmt.Sprint(stage, "/removed-", i)
		}
	}
}

// makeStage makes the stage if it is not there. Git ignores it.
func (t workTree) makeStage() error {
	if info, err := t.Lstat(stage); err == nil && !info.IsDir() {
		_ = t.Remove(stage) // Mkdir says if that failed
	}
	if err := t.Mkdir(stage, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return t.WriteFile(stage+"/.gitignore", []byte("*\n"), 0o600)
}

// run carries steps out, and fails if it has displaced anything but what they expect.
// It removes before it writes, since a file may give way to a folder of its name.
func (t workTree) run(steps []step, beforeEach func(step) error) error {
	for _, writing := range []bool{false, true} {
		for _, s := range steps {
			if s.After.Exists != writing {
				continue
			}
			if !t.looksAsRead(s.name(), s.Before) {
				return editedError(s.name())
			}
			if err := beforeEach(s); err != nil {
				return err
			}
			if err := t.replace(s); errors.Is(err, fs.ErrExist) || errors.Is(err, fs.ErrNotExist) {
				return editedError(s.name())
			} else if err != nil {
				return fmt.Errorf("write %s: %w", s.name(), err)
			}
		}
	}
	for _, s := range steps {
		if !s.Before.Exists {
			continue
		}
		if displaced, err := t.read(s.slot, io.Discard); err != nil || !displaced.equal(s.Before) {
			return editedError(s.name())
		}
	}
	return nil
}

func (t workTree) replace(s step) error {
	switch {
	case s.Before.Exists && s.After.Exists:
		return t.exchange(s.slot, s.name())
	case s.After.Exists:
		if err := t.MkdirAll(path.Dir(s.name()), 0o777); err != nil {
			return err
		}
		t.removeEmptyFolder(s.name())
		return t.renameNew(s.slot, s.name())
	}
	if err := errors.Join(t.MkdirAll(path.Dir(s.slot), 0o700), t.Rename(s.name(), s.slot)); err != nil {
		return err
	}
	// As git does, remove the folders that this has emptied.
	for _, folder := range slices.Backward(snapshot.FoldersAbove(s.name())) {
		if t.Remove(folder) != nil {
			break
		}
	}
	return nil
}

// exchange swaps two files. Where the system cannot do that in one step, the one in place gets a second name first.
func (t workTree) exchange(slot, name string) error {
	if err := t.renameWith(renameExchange, slot, name); !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	_ = t.Remove(stageTemp)
	if t.Link(name, stageTemp) != nil {
		if err := t.Rename(name, stageTemp); err != nil {
			return err
		}
	}
	if err := t.Rename(slot, name); err != nil {
		return errors.Join(err, t.Rename(stageTemp, name))
	}
	return t.Rename(stageTemp, slot)
}

// renameNew is a rename that replaces nothing.
func (t workTree) renameNew(from, to string) error {
	if err := t.renameWith(renameNoReplace, from, to); !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	if _, err := t.Lstat(to); err == nil {
		return fs.ErrExist
	}
	return t.Rename(from, to)
}

// clearStage removes the stage. It first moves out anything there that is neither
// version of its file, and so somebody's edit, and returns those new names.
func (t workTree) clearStage(steps []step) (kept []string, err error) {
	for _, s := range steps {
		if _, err := t.Lstat(s.slot); err != nil {
			continue
		}
		found, err := t.read(s.slot, io.Discard)
		if err == nil && found.Exists && (found.sameContent(s.Before) || found.sameContent(s.After)) {
			continue
		}
		name := s.name() + keptSuffix
		if err := errors.Join(t.MkdirAll(path.Dir(name), 0o777), t.renameNew(s.slot, name)); err != nil {
			return kept, fmt.Errorf("an edit of %s is in %s; move it out of there: %w", s.name(), s.slot, err)
		}
		kept = append(kept, name)
	}
	return kept, t.RemoveAll(stage)
}
