package landing

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"agentsync/internal/model"
	"agentsync/internal/text"
)

// ErrNothingToUndo means that there is no journal.
var ErrNothingToUndo = errors.New("there is no take to undo in this checkout")

// Undone is what an undo did.
type Undone struct {
	ID       string // of the take
	Restored []model.ChangedFile
	// Edited lists the files that stay, since somebody has edited them. Mixed has those that had been replaced by then.
	Edited, Mixed []string
	// Kept lists new files that hold an edit which could not be put back in its place.
	Kept []string
}

// Undo restores what the last take replaced. It changes nothing if one of the
// files has been edited since. Of a take that was cut short it restores all the others.
func (j Journal) Undo(root string) (Undone, error) {
	if cutShort, err := j.readUnfinished(); err != nil {
		return Undone{}, err
	} else if cutShort != nil {
		return j.rollBack(root, *cutShort)
	}
	last, err := readRecord(string(j))
	if err != nil {
		return Undone{}, err
	}
	tree, err := os.OpenRoot(root)
	if err != nil {
		return Undone{}, err
	}
	defer tree.Close()
	// Without an unfinished take, a stage holds only copies.
	if err := tree.RemoveAll(stage); err != nil {
		return Undone{}, err
	} else if last == nil {
		return Undone{}, ErrNothingToUndo
	}
	switch _, edited, err := (workTree{tree, last.Commit}).reverse(last.Files); {
	case err != nil:
		return Undone{}, fmt.Errorf("nothing was undone: %w", err)
	case len(edited) > 0:
		return Undone{}, fmt.Errorf("nothing was undone, because these were edited after the take: %s", text.List(edited, 10))
	}
	// From here on it is like a take that was cut short, and a kill leaves the same way on.
	if err := os.Rename(string(j), j.unfinished()); err != nil {
		return Undone{}, err
	}
	return j.rollBack(root, *last)
}

// Recover clears the way after a take that was cut short, and returns nil if there
// is none. It rolls that take back, unless HEAD has moved: its files may then be committed.
func (j Journal) Recover(root, head string) (*Undone, error) {
	cutShort, err := j.readUnfinished()
	if cutShort == nil {
		return nil, err
	}
	if cutShort.Head == head {
		undone, err := j.rollBack(root, *cutShort)
		return &undone, err
	}
	tree, err := os.OpenRoot(root)
	if err != nil {
		return nil, err
	}
	defer tree.Close()
	kept, err := workTree{tree, cutShort.Commit}.clearStage(cutShort.Files)
	if err != nil {
		return nil, err
	}
	return &Undone{Kept: kept}, j.finish(*cutShort)
}

// rollBack restores each file that is as the unfinished take wrote it.
func (j Journal) rollBack(root string, r record) (Undone, error) {
	opened, err := os.OpenRoot(root)
	if err != nil {
		return Undone{}, err
	}
	defer opened.Close()
	tree, undone := workTree{opened, r.Commit}, Undone{ID: r.ID, Restored: []model.ChangedFile{}}
	restored := func(s step) error {
		undone.Restored = append(undone.Restored, s.describe())
		return nil
	}
	tree.restoreFolders(r.Modes) // before a file is back in one that others could read
	for attempt := 1; ; attempt++ {
		var back []step
		if back, undone.Edited, err = tree.reverse(r.Files); err == nil {
			err = tree.restage(back, j.backup(r.ID))
		}
		if err == nil {
			err = tree.run(back, restored)
		}
		if _, wasEdited := errors.AsType[editedError](err); err == nil {
			break
		} else if !wasEdited || attempt == 3 {
			return Undone{}, fmt.Errorf("the take is not wholly undone; mend this, and run `agentsync take --undo`: %w", err)
		}
	}
	for _, s := range r.Files {
		if slices.Contains(undone.Edited, s.name()) && tree.wasReplaced(s) {
			undone.Mixed = append(undone.Mixed, s.name())
		}
	}
	for _, folder := range r.Folders {
		tree.removeEmptyFolder(folder)
	}
	tree.restoreFolders(r.Modes)
	if undone.Kept, err = tree.clearStage(r.Files); err != nil {
		return Undone{}, err
	}
	return undone, j.drop(j.unfinished(), r)
}

// restoreFolders makes those of some folders that are gone, as they were.
func (t workTree) restoreFolders(modes map[string]fs.FileMode) {
	for _, folder := range slices.Sorted(maps.Keys(modes)) {
		if t.Mkdir(folder, 0o700) == nil {
			_ = t.Chmod(folder, modes[folder]) // it then stays the stricter
		}
	}
}

// wasReplaced tells by its slot whether a step was carried out.
func (t workTree) wasReplaced(s step) bool {
	waiting, _ := t.read(s.slot, io.Discard)
	return !waiting.sameContent(s.After)
}

// reverse returns the steps that lead from the work tree as it is to what it was, and the files that are in neither state.
func (t workTree) reverse(steps []step) (back []step, edited []string, err error) {
	spellings, removed := map[string]string{}, map[string]bool{}
	for _, s := range steps {
		if s.After.Exists && !s.Before.Exists {
			spellings[strings.ToLower(s.name())] = s.name()
		}
	}
	for _, s := range steps {
		now, err := t.read(s.name(), io.Discard)
		if err != nil {
			return nil, nil, err
		} else if now.Exists && !s.After.Exists && t.isRespelling(s.name(), spellings) {
			now = state{}
		}
		switch onlyMode := s.Before.sameContent(s.After); {
		case now.equal(s.Before) || now.sameContent(s.Before) && !onlyMode:
		case now.sameContent(s.After):
			back = append(back, step{Path: s.Path, Before: now, After: s.Before, slot: s.slot})
			removed[s.name()] = !s.Before.Exists
		default:
			edited = append(edited, s.name())
		}
	}
	for _, s := range back {
		if _, err := t.checkWay(s.name(), removed); err != nil && s.After.Exists {
			return nil, nil, err
		}
	}
	return back, edited, nil
}

// restage fills the slots of some steps from the backup. One that still has the
// displaced file keeps it, since that may hold an edit which the backup lacks.
func (t workTree) restage(steps []step, backupFile string) error {
	if err := t.makeStage(); err != nil {
		return err
	}
	backup, backupErr := os.Open(backupFile)
	if backupErr == nil {
		defer backup.Close()
	}
	for _, s := range steps {
		if displaced, err := t.read(s.slot, io.Discard); err != nil {
			return err
		} else if !s.After.Exists || displaced.Exists && !displaced.sameContent(s.Before) {
			continue
		}
		var content io.Reader = bytes.NewReader(s.After.Content)
		if s.After.Size > 0 && backupErr != nil {
			return backupErr
		} else if s.After.Size > 0 {
			content = io.NewSectionReader(backup, s.After.Offset, s.After.Size)
		}
		if err := t.writeTemp(s.After, content); err != nil {
			return fmt.Errorf("restore %s: %w", s.name(), err)
		}
		if err := errors.Join(t.MkdirAll(path.Dir(s.slot), 0o700), t.Rename(stageTemp, s.slot)); err != nil {
			return err
		}
	}
	return nil
}

// writeTemp writes a file where a kill cannot leave half of it in a slot.
func (t workTree) writeTemp(want state, content io.Reader) error {
	_ = t.Remove(stageTemp)
	if want.Link {
		target, err := io.ReadAll(content)
		return errors.Join(err, t.Symlink(string(target), stageTemp))
	}
	file, err := t.OpenFile(stageTemp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	if err = errors.Join(err, file.Close()); err != nil {
		return err
	}
	if written, err := t.read(stageTemp, io.Discard); err != nil || !written.sameContent(want) {
		return errors.Join(errors.New("its backup is damaged"), err)
	}
	return t.Chmod(stageTemp, want.Perm)
}

func (s step) describe() model.ChangedFile {
	file := model.ChangedFile{Path: s.name(), Op: model.OpModify}
	if !s.Before.Exists {
		file.Op = model.OpCreate
	} else if !s.After.Exists {
		file.Op = model.OpDelete
	}
	return file
}
