package snapshot

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"agentsync/internal/model"
	"agentsync/internal/text"
)

// MaxStoreSize is how much one project's store may grow before it is begun again.
const MaxStoreSize = 256 << 20

// MaxStoreAge is how long a store is used before it is begun again.
var MaxStoreAge = model.Kept(model.Recent)

// transient is in the name of a folder that is being made or erased.
const transient = ".tmp-"

// keptPack starts the names of the files that Trim carries into the next store.
const keptPack = "kept"

// Trim begins the store in dir again if it has outgrown its bounds and is not in
// use. All that it holds can be made again, but for the commits to keep.
func Trim(ctx context.Context, dir string, now time.Time, keep ...string) error {
	created, err := os.Stat(filepath.Join(dir, ".git", "config"))
	if err != nil || now.Sub(created.ModTime()) < MaxStoreAge && growth(dir) <= MaxStoreSize {
		return nil
	}
	inUse := flock.New(dir + ".lock")
	defer inUse.Close()
	if free, err := inUse.TryLock(); !free {
		return err
	}
	if len(keep) == 0 {
		return Erase(dir)
	}
	next := dir + transient + text.NewID()
	defer os.RemoveAll(next)
	packErr := (&Store{dir: dir}).copyTo(ctx, &Store{dir: next}, keep)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err := Erase(dir); err != nil || packErr != nil {
		return errors.Join(err, packErr)
	}
	return os.Rename(next, dir)
}

// copyTo makes a new store with those objects of some commits that no checkout has.
func (s *Store) copyTo(ctx context.Context, next *Store, commits []string) error {
	files := fileSet{}
	files.addRepository(".", false, nil)
	for _, name := range []string{"config", "objects/info/alternates", "shallow"} {
		if content, err := readOptional(s.path(name)); err != nil {
			return err
		} else if content != nil {
			files[".git/"+name] = content
		}
	}
	if err := files.create(next.dir); err != nil {
		return err
	}
	// Their history is left out: only their files are of use, and most of it is in the checkouts.
	list := append([]string{"rev-list", "--objects", "--no-walk", "--ignore-missing", "--missing=allow-any"}, commits...)
	objects, err := s.git().Output(ctx, list...)
	if err != nil {
		return err
	}
	return s.git().With(objects).Run(ctx, "pack-objects", "--quiet", "--local", next.path("objects", "pack", keptPack))
}

// growth is the space that a store has taken since it was begun.
func growth(dir string) (size int64) {
	const block = 4096
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || strings.HasPrefix(entry.Name(), keptPack+"-") {
			return nil
		}
		if info, err := entry.Info(); err == nil {
			size += max(info.Size(), block)
		}
		return nil
	})
	return size
}

// Erase removes the store in dir at once. Work that is under way in it fails.
func Erase(dir string) error {
	// Renaming first keeps a writer from leaving half a store behind.
	doomed := dir + transient + text.NewID()
	if err := os.Rename(dir, doomed); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return RemoveAll(doomed)
}

// RemoveAll also removes read-only folders, such as those of a Go module cache that a check has made.
func RemoveAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // RemoveAll says if that did not help
		}
		return nil
	})
	return os.RemoveAll(dir)
}

// RemoveLeftovers removes from a folder what an Erase or Open that was killed has left there.
func RemoveLeftovers(parent string, now time.Time) (failures error) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		info, err := entry.Info()
		if err == nil && strings.Contains(entry.Name(), transient) && now.Sub(info.ModTime()) > time.Hour {
			failures = errors.Join(failures, RemoveAll(filepath.Join(parent, entry.Name())))
		}
	}
	return failures
}
