package index

import (
	"context"
	"sync"
)

// A scan that meets much that is new only skims it, so that sessions are listed
// early, and leaves the full read for afterwards.
const (
	skimFrom = 8 << 20 // bytes in all: less is read about as soon as it is skimmed
	// skimUpTo keeps to sources whose full read replaces the skim in one write.
	skimUpTo      = 16 << 20
	skimsPerWrite = 16
)

// Depth is how much of the stores a caller needs in the index.
type Depth int

// Each depth includes those before it.
const (
	DepthListing Depth = iota // every session, perhaps without its rounds
	DepthRecent               // the rounds of sessions that may still conflict
	DepthHistory              // all
)

// DepthGlance is DepthRecent, except that a huge backlog is only mentioned. Only WaitForIngest takes it.
const DepthGlance Depth = -1

// skimmed are the sources that await their full read.
type skimmed struct {
	mu      sync.Mutex
	waiting map[sourceID]skimmedSource
	total   int // since none was waiting
}

type skimmedSource struct {
	*found
	neededAt Depth
}

func (s *skimmed) add(key sourceKey, source skimmedSource) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.waiting) == 0 {
		s.waiting, s.total = map[sourceID]skimmedSource{}, 0
	}
	s.waiting[key.id()] = source
	s.total++
}

func (s *skimmed) has(key sourceKey) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.waiting[key.id()].found != nil
}

func (s *skimmed) remove(key sourceKey) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if delete(s.waiting, key.id()); len(s.waiting) == 0 {
		s.waiting = nil // a map never shrinks
	}
}

func (s *skimmed) neededAt(depth Depth) (needed []*found) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, source := range s.waiting {
		if source.neededAt <= depth {
			needed = append(needed, source.found)
		}
	}
	return needed
}

func (s *skimmed) progress() (done, total int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return int64(s.total - len(s.waiting)), int64(s.total)
}

// skimAll lists the sessions of new sources in one write, and returns the sources that take a full read.
func (r *Reader) skimAll(ctx context.Context, sources []*found) (unlisted []*found, err error) {
	skims := map[*found]*Skim{}
	for _, f := range sources {
		if skim, exact := r.skim(ctx, f); exact {
			skims[f] = skim
		} else {
			unlisted = append(unlisted, f)
		}
	}
	var batches []*Batch
	for f, skim := range skims {
		s := r.known.lock(f.key())
		defer r.known.unlock(s)
		if s.begun { // the watcher was first, perhaps with less
			unlisted = append(unlisted, f)
			continue
		}
		neededAt := DepthHistory
		if skim.Recent {
			neededAt = DepthRecent
		}
		r.skimmed.add(f.key(), skimmedSource{f, neededAt})
		s.setStamp(f.stamp())
		s.begun, batches = true, append(batches, skim.Batch)
	}
	return unlisted, r.Write(func() (Update, error) { return r.options.Index.Commit(ctx, batches...) })
}

func (r *Reader) skim(ctx context.Context, f *found) (skim *Skim, exact bool) {
	if f.unread == 0 || f.unread > skimUpTo {
		return nil, false
	}
	skim = NewSkim(f.store.agent, f.path)
	progress, failure := r.runAdapter(ctx, f.store, skim.Source, skim, skim.Batch)
	return skim, failure == "" && !progress.More && !skim.Inexact
}

// Skimming reports whether some session is listed without its rounds.
func (r *Reader) Skimming() bool {
	done, total := r.skimmed.progress()
	return done < total
}

// readSkimmed reads in full what a depth needs. Callers take the sources in
// one order, and so share the work.
func (r *Reader) readSkimmed(ctx context.Context, depth Depth) error {
	for level := DepthRecent; level <= depth; level++ {
		if err := latestFirst(r.skimmed.neededAt(level), 1, func(group []*found) error { return r.readEach(ctx, group) }); err != nil {
			return err
		}
	}
	return nil
}
