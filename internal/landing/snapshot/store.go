// Package snapshot keeps checkouts' work as git commits in a repository of
// agentsync's own, and diffs, merges, packs and unpacks them there.
//
// That repository borrows the checkouts' objects as alternates. Of their
// settings it follows only those that run no program.
package snapshot

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"agentsync/internal/git"
	"agentsync/internal/model"
	"agentsync/internal/readonly"
	"agentsync/internal/text"
)

// Store is an open handle on one project's snapshots. Several goroutines and processes may use a store at once.
type Store struct {
	dir     string
	inUse   *flock.Flock // held shared, which keeps Trim away
	objects *git.Objects
	sha256  bool
}

// Open opens the store in dir, makes it if need be, and lets it see the objects of some checkouts.
func Open(ctx context.Context, dir string, places ...git.Place) (*Store, error) {
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return nil, err
	}
	s := &Store{dir: dir, inUse: flock.New(dir + ".lock")}
	s.objects = s.git().ObjectsUntil(ctx)
	if _, err := s.inUse.TryRLockContext(ctx, 10*time.Millisecond); err != nil {
		return nil, err
	}
	places = model.Filter(places, git.Place.InGit)
	if err := s.prepare(ctx, places); err != nil {
		s.Close()
		return nil, fmt.Errorf("open the snapshots in %s: %w", dir, err)
	}
	return s, nil
}

// Close releases the handle.
func (s *Store) Close() {
	s.objects.Close()
	_ = s.inUse.Unlock()
}

// path names a file of the store's git directory.
func (s *Store) path(names ...string) string {
	return filepath.Join(s.dir, ".git", filepath.Join(names...))
}

func (s *Store) prepare(ctx context.Context, places []git.Place) error {
	if !readonly.Exists(s.dir) && len(places) > 0 {
		format, err := places[0].Git(ctx, "rev-parse", "--show-object-format")
		if err != nil {
			return err
		}
		files := fileSet{}
		files.addRepository(".", strings.TrimSpace(format) == "sha256", nil)
		if err := files.create(s.dir); err != nil {
			return err
		}
	}
	config, err := os.ReadFile(s.path("config"))
	if err != nil {
		return err
	}
	if s.sha256 = bytes.Contains(config, []byte("sha256")); len(places) == 0 {
		return nil
	}
	return s.borrowFrom(ctx, places)
}

// borrowFrom adds checkouts' object folders to the alternates, and drops those that are gone.
func (s *Store) borrowFrom(ctx context.Context, places []git.Place) error {
	editing := flock.New(s.path("alternates.flock"))
	if _, err := editing.TryLockContext(ctx, time.Millisecond); err != nil {
		return err
	}
	defer editing.Close()
	file := s.path("objects", "info", "alternates")
	known, err := readOptional(file)
	if err != nil {
		return err
	}
	folders := strings.FieldsFunc(string(known), func(r rune) bool { return r == '\n' })
	for _, place := range places {
		folders = model.Union(folders, filepath.Join(place.CommonDir, "objects"))
	}
	folders = slices.DeleteFunc(folders, func(folder string) bool { return !readonly.Exists(folder) })
	if err := replaceFile(file, []byte(strings.Join(folders, "\n")+"\n")); err != nil {
		return err
	}
	switch ends, err := s.endsOfHistory(folders); {
	case err != nil:
		return err
	case len(ends) == 0:
		return os.RemoveAll(s.path("shallow"))
	default:
		return replaceFile(s.path("shallow"), []byte(strings.Join(ends, "\n")+"\n"))
	}
}

// endsOfHistory lists the commits at which a shallow clone ends, unless another clone has their parents.
func (s *Store) endsOfHistory(objectDirs []string) (ends []string, err error) {
	for _, dir := range objectDirs {
		shallow, err := readOptional(filepath.Join(filepath.Dir(dir), "shallow"))
		if err != nil {
			return nil, err
		}
		for _, id := range strings.Fields(string(shallow)) {
			object, err := s.objects.Read(id)
			if err != nil {
				return nil, err
			}
			if whole, err := s.Has(parseCommit(object.Content).parents...); err != nil {
				return nil, err
			} else if !whole {
				ends = model.Union(ends, id)
			}
		}
	}
	return ends, nil
}

// Remember keeps a result for as long as the store lasts.
func (s *Store) Remember(key string, value any) {
	if encoded, err := json.Marshal(value); err == nil {
		_ = replaceFile(s.path("memo", text.Hash(key)), encoded) // it can be worked out again
	}
}

// Recall reads what Remember kept, and reports whether there was anything.
func (s *Store) Recall(key string, value any) bool {
	encoded, err := os.ReadFile(s.path("memo", text.Hash(key)))
	return err == nil && json.Unmarshal(encoded, value) == nil
}

// Forget drops what Remember kept.
func (s *Store) Forget(key string) error { return os.RemoveAll(s.path("memo", text.Hash(key))) }

// tempDir makes a folder inside the store, where a killed process's leftovers count towards the bounds.
func (s *Store) tempDir() (string, error) { return os.MkdirTemp(s.path(), "tmp-") }
