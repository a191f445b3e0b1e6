package snapshot

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agentsync/internal/git"
)

// Filtered returns the first of some paths that goes through a filter by the attributes of any of some commits, or "".
// The filter that spared names does not count.
func (m *Merger) Filtered(ctx context.Context, paths []string, spared string, commits ...string) (string, error) {
	asked := ""
	for _, commit := range commits {
		view, err := m.viewOf(ctx, commit)
		if err != nil {
			return "", err
		} else if view.Dir == asked {
			continue
		}
		attributes, err := view.Attributes(ctx, paths, conversions...)
		if err != nil {
			return "", err
		}
		for _, path := range paths {
			if isFiltered(attributes[path]) && (spared == "" || attributes[path]["filter"] != spared) {
				return path, nil
			}
		}
		asked = view.Dir
	}
	return "", nil
}

// Export writes below dir the files that some changes lead to, as git would write them on merging that commit.
func (m *Merger) Export(ctx context.Context, commit string, changes []Change, dir string) error {
	view, err := m.viewOf(ctx, commit)
	if err != nil {
		return err
	}
	files := map[string]Entry{}
	for _, change := range changes {
		files[change.Path] = change.After
	}
	view, remove, err := m.store.withIndex(ctx, view, files)
	if err != nil {
		return err
	}
	defer remove()
	return view.Run(ctx, "checkout-index", "--all", "--prefix="+dir+"/")
}

// Checkout is what CheckOut has written.
type Checkout struct {
	// Files has the tracked files, those of submodules too, by their paths.
	Files map[string]Entry
	// Repositories lists the .git folders, and Empty the submodules whose commits are not on this host.
	Repositories, Empty []string
	// Pointers lists the files in Git LFS whose content is not on this host.
	Pointers []string

	root string
}

// Overlook has git call some files unchanged, whatever they hold. The next CheckOut restores them all the same.
func (c Checkout) Overlook(ctx context.Context, names []string) error {
	if len(names) == 0 {
		return nil
	}
	return isolated(c.root).With(strings.Join(names, "\x00")).Run(ctx, "update-index", "--assume-unchanged", "-z", "--stdin")
}

// CheckOut makes dir a work tree of a commit, with its submodules and with refs,
// which has lines of an id and a name. Other files stay. Nobody else may be using dir.
func (s *Store) CheckOut(ctx context.Context, settings Settings, dir, commit, refs string) (Checkout, error) {
	files := maps.Clone(settings.info)
	files[".git/packed-refs"] = []byte(refs)
	if shallow, err := readOptional(s.path("shallow")); err != nil {
		return Checkout{}, err
	} else if shallow != nil {
		files[".git/shallow"] = shallow
	}
	w := checkoutWriter{store: s, settings: settings, Checkout: Checkout{root: dir, Files: map[string]Entry{}}}
	err := w.write(ctx, ".", commit, files, s.path("objects"))
	return w.Checkout, err
}

type checkoutWriter struct {
	Checkout
	store    *Store
	settings Settings
}

// write fills the work tree, or the submodule at prefix.
func (w *checkoutWriter) write(ctx context.Context, prefix, commit string, files fileSet, objectDirs ...string) error {
	dir := filepath.Join(w.root, prefix)
	settings := slices.DeleteFunc(w.settings.list(), func(setting git.Setting) bool { return setting.Value == driverStub })
	if prefix == "." && w.settings.usesLFS() { // Git LFS looks for content beside each folder of objects that is borrowed
		settings, objectDirs = append(settings, lfsSettings(dir)...), append(objectDirs, filepath.Join(w.settings.place.CommonDir, "objects"))
	}
	files.addRepository(".", w.store.sha256, append(settings, git.Setting{Key: "submodule.active", Value: "."}), objectDirs...)
	if err := renewRepository(dir, files); err != nil {
		return err
	}
	if prefix != "." {
		if found, err := hasCommits(ctx, dir, commit); err != nil {
			return err
		} else if !found {
			w.Empty = append(w.Empty, prefix)
			return errors.Join(RemoveAll(dir), os.Mkdir(dir, 0o777))
		}
	}
	if err := os.WriteFile(filepath.Join(dir, ".git", "HEAD"), []byte(commit+"\n"), 0o600); err != nil {
		return err
	}
	if err := isolated(dir).Run(ctx, "read-tree", "--reset", "-u", "--no-recurse-submodules", commit); err != nil {
		_ = os.Remove(filepath.Join(dir, ".git", "index")) // in case that is what is damaged
		return err
	}
	pointers, err := pointersIn(ctx, dir)
	if err != nil {
		return err
	}
	for _, name := range pointers {
		w.Pointers = append(w.Pointers, path.Join(prefix, name))
		// Git then writes the file again next time, when its content may have come.
		_ = os.Chtimes(filepath.Join(dir, name), time.Time{}, time.Unix(1, 0))
	}
	w.Repositories = append(w.Repositories, path.Join(prefix, ".git"))
	entries, err := listIndex(ctx, isolated(dir))
	if err != nil {
		return err
	}
	for name, entry := range entries {
		name = path.Join(prefix, name)
		if w.Files[name] = entry; entry.Mode != ModeSubmodule {
			continue
		}
		objects, err := submoduleObjects(ctx, w.settings.place, name)
		if err == nil {
			err = w.write(ctx, name, entry.ID, fileSet{}, objects...)
		}
		if err != nil {
			return fmt.Errorf("the submodule %s: %w", name, err)
		}
	}
	return nil
}

// renewRepository replaces the repository in dir, which a check may have changed or
// been killed in. Only the index is kept, so that files which stay the same are not written again.
func renewRepository(dir string, files fileSet) error {
	if info, err := os.Lstat(dir); err == nil && !info.IsDir() {
		_ = os.Remove(dir) // MkdirAll says if that failed
	}
	index := filepath.Join(dir, ".git", "index")
	indexed, _ := os.Stat(index)
	if content, err := os.ReadFile(index); err == nil {
		files[".git/index"] = content
	}
	if err := errors.Join(RemoveAll(filepath.Join(dir, ".git")), os.MkdirAll(dir, 0o700)); err != nil {
		return err
	}
	if err := files.writeTo(dir); err != nil || files[".git/index"] == nil {
		return err
	}
	// Git compares the index's time with the files' to see which may have changed unnoticed.
	return os.Chtimes(index, indexed.ModTime(), indexed.ModTime())
}
