package landing

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"agentsync/internal/landing/snapshot"
	"agentsync/internal/model"
)

// plan reads what the changes would replace into a backup, and refuses to replace
// anything that the merge did not see. It also returns the changes that are still to be made.
func (r Request) plan(
	ctx context.Context, tree workTree, changes []snapshot.Change, backup io.Writer,
) (planned record, needed []snapshot.Change, err error) {
	removed, spellings := map[string]bool{}, map[string]string{}
	for _, change := range changes {
		if change.After.ID == "" {
			removed[change.Path], spellings[strings.ToLower(change.Path)] = true, change.Path
		}
	}
	folders, converted, offset := map[string]bool{}, map[string]snapshot.Entry{}, int64(0)
	for _, change := range changes {
		before, err := tree.read(change.Path, backup)
		if err != nil {
			return record{}, nil, err
		}
		before.Offset, offset = offset, offset+before.Size
		switch isNew := change.Before.ID == ""; {
		case isNew && before.Exists && tree.isRespelling(change.Path, spellings):
			before = state{}
		case before.ID == change.After.ID && before.ID != change.Before.ID && r.leftOutHere(change.Path):
			continue // as after an earlier take of a file that is too large for a snapshot
		case isNew && before.Exists:
			return record{}, nil, fmt.Errorf("%s would replace a file that git ignores or cannot read; move that away", change.Path)
		case !isNew && !before.Exists:
			return record{}, nil, fmt.Errorf("%s is not in the work tree, as in a sparse checkout", change.Path)
		case before.ID != change.Before.ID:
			converted[change.Path] = change.Before
		}
		if change.After.ID != "" {
			missing, err := tree.checkWay(change.Path, removed)
			if err != nil {
				return record{}, nil, err
			}
			for _, folder := range missing {
				folders[folder] = true
			}
		}
		needed = append(needed, change)
		planned.Files = append(planned.Files, step{Path: []byte(change.Path), Before: before, After: state{Exists: change.After.ID != ""}})
	}
	planned.Folders, planned.Modes = slices.Sorted(maps.Keys(folders)), tree.folderModes(planned.Files)
	assignSlots(planned.Files)
	return planned, needed, r.checkSeen(ctx, converted)
}

func (t workTree) folderModes(steps []step) map[string]fs.FileMode {
	modes := map[string]fs.FileMode{}
	for _, s := range steps {
		for _, folder := range snapshot.FoldersAbove(s.name()) {
			if _, known := modes[folder]; known || s.Before.Exists && s.After.Exists {
				continue
			} else if info, err := t.Lstat(folder); err == nil && info.IsDir() && utf8.ValidString(folder) {
				modes[folder] = info.Mode()
			}
		}
	}
	return modes
}

func (r Request) leftOutHere(path string) bool {
	return slices.ContainsFunc(r.Ours.LeftOut, func(left model.LeftOut) bool { return left.Path == path })
}

// checkSeen makes sure that files whose bytes are not those of our snapshot differ only as git converts them.
func (r Request) checkSeen(ctx context.Context, files map[string]snapshot.Entry) error {
	ids, err := r.Store.AsAdded(ctx, r.Place, files)
	if err != nil {
		return err
	}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		if ids[path] != files[path].ID {
			return fmt.Errorf("%s has changes that the merge did not see: it was edited meanwhile, "+
				"is too large, or is marked assume-unchanged or skip-worktree; try again, or commit it", path)
		}
	}
	return nil
}

// checkWay makes sure that nothing stands in the way of writing a file, and returns the folders that must be made.
func (t workTree) checkWay(name string, removed map[string]bool) (missing []string, err error) {
	for _, folder := range snapshot.FoldersAbove(name) {
		info, err := t.Lstat(folder)
		switch {
		case len(missing) > 0 || removed[folder] || errors.Is(err, fs.ErrNotExist):
			missing = append(missing, folder)
		case err != nil:
			return nil, err
		case info.Mode()&fs.ModeSymlink != 0:
			return nil, fmt.Errorf("%s would be written through the link %s", name, folder)
		case !info.IsDir():
			return nil, fmt.Errorf("%s needs a folder where the file %s is", name, folder)
		}
	}
	if info, err := t.Lstat(name); len(missing) > 0 || err != nil || !info.IsDir() {
		return missing, nil
	}
	return nil, fs.WalkDir(t.FS(), name, func(inner string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !removed[inner] {
			err = fmt.Errorf("%s would replace a folder that holds %s", name, inner)
		}
		return err
	})
}
