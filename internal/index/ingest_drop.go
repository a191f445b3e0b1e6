package index

import (
	"context"
	"maps"
	"path/filepath"
	"slices"

	"agentsync/internal/safewrite"
)

// dropDeleted removes the sources that the walk did not meet, and those of
// agents that are no longer read. One in a folder that cannot be listed stays.
func (r *Reader) dropDeleted(ctx context.Context, known []sourceID, w *walk) error {
	missed, err := r.unmet(ctx, known, w)
	if err != nil {
		return err
	}
	stores, unlisted := r.allStores(), slices.Collect(maps.Keys(w.unlisted))
	var gone []string
	for _, s := range missed {
		holds := func(dir string) bool { return safewrite.Within(dir, s.path) }
		if slices.ContainsFunc(unlisted, holds) {
			continue
		}
		// A source without a path holds what hooks told, or what a task keeps.
		if filepath.IsAbs(s.path) || !slices.ContainsFunc(stores, func(in *store) bool { return in.agent == s.agent }) {
			refs, err := r.drop(ctx, s)
			if err != nil {
				return err
			}
			gone = append(gone, refs...)
		}
	}
	return r.rereadForks(ctx, gone, w)
}

// unmet asks the index for the keys of the known sources that a walk did not meet.
func (r *Reader) unmet(ctx context.Context, known []sourceID, w *walk) (keys []sourceKey, err error) {
	wanted := map[sourceID]bool{}
	for _, id := range known {
		if w.sources[id] == nil {
			wanted[id] = true
		}
	}
	if len(wanted) == 0 {
		return nil, nil
	}
	err = r.options.Index.EachSource(ctx, func(s Source) {
		if key := (sourceKey{s.Agent, s.Path}); wanted[key.id()] {
			keys = append(keys, key)
			delete(wanted, key.id())
		}
	})
	if err != nil {
		return nil, err
	}
	for id := range wanted {
		r.known.removeUnread(id)
	}
	return keys, nil
}

// drop returns the refs of the sessions that went with the source.
func (r *Reader) drop(ctx context.Context, key sourceKey) (gone []string, err error) {
	s := r.known.lock(key)
	defer r.known.unlock(s)
	err = r.Write(func() (Update, error) {
		update, err := r.options.Index.RemoveSource(ctx, s.agent, s.path)
		gone = update.Gone
		return update, err
	})
	if err != nil {
		return nil, err
	}
	r.skimmed.remove(key)
	r.known.remove(s)
	return gone, nil
}

// rereadForks reads again the forks of deleted sessions, whose copies are now all that is left of those.
func (r *Reader) rereadForks(ctx context.Context, parents []string, w *walk) error {
	if len(parents) == 0 {
		return nil
	}
	forks, err := r.options.Index.forkSources(ctx, parents)
	if err != nil {
		return err
	}
	var again []*found
	for _, fork := range forks {
		if f := w.sources[fork.id()]; f != nil {
			if err := r.forgetCursor(ctx, f.key()); err != nil {
				return err
			}
			again = append(again, f)
		}
	}
	return r.readEach(ctx, again)
}

func (r *Reader) forgetCursor(ctx context.Context, key sourceKey) error {
	s := r.known.lock(key)
	defer r.known.unlock(s)
	s.setStamp("")
	return r.Write(func() (Update, error) {
		return r.options.Index.Commit(ctx, NewBatch(Source{Agent: s.agent, Path: s.path}))
	})
}
