package index

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"agentsync/internal/model"
)

// found is a source as a walk saw it.
type found struct {
	store *store
	path  string
	fileSet
	unread int64 // its size, if it has never been read
}

func (f *found) key() sourceKey { return sourceKey{f.store.agent, f.path} }

// walk is one pass over folders of the stores.
type walk struct {
	sources   map[sourceID]*found
	sideFiles map[sourceID]bool // those met, since roots may overlap
	folders   []folder
	missing   []string // roots that do not exist yet
	unlisted  map[string]model.Problem
}

type folder struct {
	path     string
	modified time.Time
	entries  int
}

func newWalk() *walk {
	return &walk{sources: map[sourceID]*found{}, sideFiles: map[sourceID]bool{}, unlisted: map[string]model.Problem{}}
}

func (w *walk) visit(s *store, path string, depth int) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrPermission):
		w.unlisted[path] = model.Problem{Agent: s.agent, Path: path, Reason: errors.Unwrap(err).Error()}
	case err != nil:
	case !info.IsDir():
		w.claim(s, path, info)
	case depth > 0:
		entries, err := os.ReadDir(path)
		w.folders = append(w.folders, folder{path, info.ModTime(), len(entries)})
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			w.unlisted[path] = model.Problem{Agent: s.agent, Path: path, Reason: "cannot list the folder: " + errors.Unwrap(err).Error()}
		}
		for _, entry := range entries {
			child := filepath.Join(path, entry.Name())
			if _, claimed := s.Claim(child); claimed || depth > 1 && !entry.Type().IsRegular() {
				w.visit(s, child, depth-1)
			}
		}
	}
}

func (w *walk) claim(s *store, path string, info fs.FileInfo) {
	main, claimed := s.Claim(path)
	if !claimed {
		return
	}
	id := sourceKey{s.agent, main}.id()
	if w.sources[id] == nil {
		w.sources[id] = &found{store: s, path: main}
	}
	f := w.sources[id]
	switch file := (sourceKey{s.agent, path}).id(); {
	case path == main && !slices.Contains(f.files, main):
		f.add(path, info)
	case path != main && !w.sideFiles[file]:
		w.sideFiles[file] = true
		f.add(path, info)
	}
}

// scan lists all that the stores held when it was called.
func (r *Reader) scan(ctx context.Context) error {
	select {
	case r.scanning <- struct{}{}:
		defer func() { <-r.scanning }()
	case <-ctx.Done():
		return ctx.Err()
	}
	r.scanDue.Store(false)
	known := r.known.ids() // before the walk, which may miss a newer one
	w := r.walkStores()
	// A file made between listing its folder and watching it would be missed.
	if r.watcher.follow(w.folders, w.missing) {
		w = r.walkStores()
	}
	r.live.reset(w, r.allStores())
	r.storesMu.Lock()
	r.unlisted = w.unlisted
	r.storesMu.Unlock()
	// New places are read before old ones are dropped, so a moved session never vanishes.
	err := errors.Join(r.readAll(ctx, w), r.dropDeleted(ctx, known, w))
	if err != nil {
		r.scanDue.Store(true)
	}
	return err
}

func (r *Reader) walkStores() *walk {
	w := newWalk()
	for _, s := range r.allStores() {
		for _, root := range s.roots {
			switch info, err := os.Stat(root.Path); {
			case errors.Is(err, fs.ErrNotExist):
				w.missing = append(w.missing, root.Path)
				continue
			case err == nil && !info.IsDir():
				beside, _ := os.ReadDir(filepath.Dir(root.Path)) // they are only counted
				w.folders = append(w.folders, folder{filepath.Dir(root.Path), info.ModTime(), len(beside)})
			}
			w.visit(s, root.Path, root.Depth)
		}
	}
	slices.SortFunc(w.folders, func(a, b folder) int { return b.modified.Compare(a.modified) })
	return w
}

// readAll reads or skims the sources that changed.
func (r *Reader) readAll(ctx context.Context, w *walk) error {
	var changed []*found
	var unread int64
	for _, f := range w.sources {
		if !r.known.has(f.key()) {
			f.unread = f.size
		}
		if !r.unchanged(f) {
			changed, unread = append(changed, f), unread+f.unread
		}
	}
	r.done.Store(0)
	r.total.Store(int64(len(changed)))
	defer r.total.Store(0)
	r.backlog.Store(unread)
	defer r.backlog.Store(0)
	skimming, groupSize := unread >= skimFrom, 1
	if skimming {
		groupSize = skimsPerWrite
	}
	return latestFirst(changed, groupSize, func(group []*found) (err error) {
		defer r.countDone(group)
		if skimming {
			group, err = r.skimAll(ctx, group)
		}
		return cmp.Or(err, r.readEach(ctx, group))
	})
}

func (r *Reader) countDone(sources []*found) {
	for _, f := range sources {
		r.done.Add(1)
		r.backlog.Add(-f.unread)
	}
}

func (r *Reader) readEach(ctx context.Context, sources []*found) error {
	for _, f := range sources {
		if err := r.read(ctx, f.store, f.path, f.files); err != nil {
			return err
		}
	}
	return nil
}

// latestFirst works through sources on several cores, in groups that a large one ends.
func latestFirst(sources []*found, groupSize int, work func([]*found) error) error {
	slices.SortFunc(sources, func(a, b *found) int { return cmp.Or(cmp.Compare(b.modified, a.modified), cmp.Compare(a.path, b.path)) })
	var workers errgroup.Group
	workers.SetLimit(min(runtime.GOMAXPROCS(0)+1, 4))
	first, size := 0, int64(0)
	for next := 1; next <= len(sources); next++ {
		size += sources[next-1].unread
		if next-first == groupSize || size >= skimUpTo || next == len(sources) {
			group := sources[first:next]
			workers.Go(func() error { return work(group) })
			first, size = next, 0
		}
	}
	return workers.Wait()
}
