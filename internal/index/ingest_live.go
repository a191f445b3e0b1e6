package index

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"agentsync/adapters"
	"agentsync/internal/model"
)

// mostLive bounds the sources, and the folders, that a hook looks at.
const mostLive = 48

// live holds the parts of the stores that changed lately, and so are likely to change next.
type live struct {
	mu      sync.Mutex
	sources map[sourceKey]liveSource
	folders map[string]time.Time // when each was last seen to have changed
	// listMu is held from seeing a folder's change until its new files are read.
	listMu sync.Mutex
}

type liveSource struct {
	store    *store
	modified time.Time
}

// reset starts from a scan. It keeps the stores' roots, in which a new project's folder appears.
func (l *live) reset(w *walk, stores []*store) {
	l.mu.Lock()
	l.folders = map[string]time.Time{}
	l.mu.Unlock()
	for i, f := range w.folders {
		isRoot := slices.ContainsFunc(stores, func(s *store) bool { return s.hasRoot(f.path) })
		if i < mostLive || isRoot {
			l.addFolder(f.path, f.modified)
		}
	}
	for _, f := range w.sources {
		l.addSource(f.store, f.path, time.Unix(0, f.modified))
	}
}

func (s *store) hasRoot(path string) bool {
	return slices.ContainsFunc(s.roots, func(root adapters.Root) bool { return root.Path == path })
}

// addFolder notes a folder that was listed when its time was modified.
func (l *live) addFolder(path string, modified time.Time) {
	if time.Since(modified).Abs() < clockTick {
		modified = modified.Add(-clockTick) // a further change might leave it that time, so it is listed again
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.folders[path] = modified
}

func (l *live) addSource(in *store, path string, modified time.Time) {
	if time.Since(modified) > model.Quiet {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.sources[sourceKey{in.agent, path}] = liveSource{in, modified}
	if len(l.sources) > mostLive {
		keys := slices.Collect(maps.Keys(l.sources))
		delete(l.sources, slices.MinFunc(keys, func(a, b sourceKey) int { return l.sources[a].modified.Compare(l.sources[b].modified) }))
	}
}

func (l *live) drop(key sourceKey) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.sources, key)
}

func (l *live) current() (map[sourceKey]liveSource, map[string]time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	maps.DeleteFunc(l.sources, func(_ sourceKey, s liveSource) bool { return time.Since(s.modified) > model.Quiet })
	return maps.Clone(l.sources), maps.Clone(l.folders)
}

// readLive reads what the live sources have gained, and what is new in the live folders.
func (r *Reader) readLive(ctx context.Context) (failures error) {
	r.live.listMu.Lock()
	defer r.live.listMu.Unlock()
	sources, folders := r.live.current()
	for key, s := range sources {
		failures = errors.Join(failures, r.read(ctx, s.store, key.path, nil))
	}
	for dir, seen := range folders {
		if info, err := os.Stat(dir); err == nil && !info.ModTime().Equal(seen) {
			r.live.addFolder(dir, info.ModTime())
			failures = errors.Join(failures, r.ReadFiles(ctx, r.filesSince(dir, seen)...))
		}
	}
	return failures
}

// filesSince lists a folder's files that are no known source, and all below its folders that have changed.
func (r *Reader) filesSince(dir string, since time.Time) (files []string) {
	entries, _ := os.ReadDir(dir) // the next scan reports a failure
	stores := r.allStores()
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		isRead := func(in *store) bool { return r.known.isRead(sourceKey{in.agent, path}) }
		if entry.IsDir() {
			if info, err := entry.Info(); err == nil && !info.ModTime().Before(since) {
				files = append(files, r.enter(path)...)
			}
		} else if !slices.ContainsFunc(stores, isRead) {
			files = append(files, path)
		}
	}
	return files
}
