// Package adaptertest holds what the tests of all adapters share: a store in
// memory, the contract that every adapter must keep, and recorded samples.
package adaptertest

import (
	"cmp"
	"context"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"agentsync/adapters"
	"agentsync/internal/model"
)

// Store does for one adapter what the node's index does. The zero value is empty.
type Store struct {
	sources map[string]*Recorder
}

// Load reads all that an adapter finds.
func Load(adapter adapters.Adapter) *Store {
	store := &Store{}
	store.Refresh(adapter)
	return store
}

// Sources lists the sources below an adapter's roots, sorted.
func Sources(adapter adapters.Adapter) []string {
	found := map[string]bool{}
	for _, root := range adapter.Roots() {
		_ = filepath.WalkDir(root.Path, func(path string, entry fs.DirEntry, err error) error {
			if err != nil {
				return nil // a root need not exist
			}
			depth := strings.Count(strings.TrimPrefix(path, root.Path), string(filepath.Separator))
			if entry.IsDir() && depth >= root.Depth {
				return fs.SkipDir
			}
			if source, ok := adapter.Claim(path); ok && !entry.IsDir() {
				found[source] = true
			}
			return nil
		})
	}
	return slices.Sorted(maps.Keys(found))
}

// Refresh reads what every source has gained, and forgets those that are gone.
func (s *Store) Refresh(adapter adapters.Adapter) {
	sources := Sources(adapter)
	maps.DeleteFunc(s.sources, func(source string, _ *Recorder) bool { return !slices.Contains(sources, source) })
	for _, source := range sources {
		s.Read(adapter, source)
	}
}

// Read reads one source to its end. A failed read leaves only a problem.
func (s *Store) Read(adapter adapters.Adapter, source string) {
	if s.sources == nil {
		s.sources = map[string]*Recorder{}
	}
	for more := true; more; {
		kept := cmp.Or(s.sources[source], &Recorder{})
		next := kept.clone()
		progress, err := adapter.Read(context.Background(), source, kept.cursor, next)
		if err != nil {
			next = kept
		} else {
			next.cursor = progress.Cursor
		}
		next.failure = err
		s.sources[source] = next
		more = err == nil && progress.More
	}
}

// Shown lists each command and path that the sessions were shown beside their entries, once.
func (s *Store) Shown() (all []string) {
	for _, source := range slices.Sorted(maps.Keys(s.sources)) {
		for _, shown := range s.sources[source].Seen {
			all = model.Union(all, append(shown.Paths, strings.TrimSpace(shown.Command))...)
		}
	}
	return slices.DeleteFunc(all, func(item string) bool { return item == "" })
}

// Problems lists what could not be read, each as "file name: reason".
func (s *Store) Problems() []string {
	var all []string
	for _, source := range slices.Sorted(maps.Keys(s.sources)) {
		recorder := s.sources[source]
		for _, reason := range recorder.Problems {
			all = append(all, filepath.Base(source)+": "+reason)
		}
		if recorder.failure != nil {
			all = append(all, filepath.Base(source)+": "+recorder.failure.Error())
		}
	}
	return all
}
