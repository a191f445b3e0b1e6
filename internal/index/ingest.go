package index

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"agentsync/adapters"
	"agentsync/adapters/registry"
	"agentsync/internal/model"
	"agentsync/internal/safewrite"
)

// ReaderOptions configure a Reader.
type ReaderOptions struct {
	Index *Index
	Guard *safewrite.Guard
	Log   *slog.Logger
	Poll  bool // do not watch
	// GOOS is the system whose watcher's limits apply; empty for the running one.
	GOOS string
	// Own is the product's folder. What an agent attaches from there protects nothing.
	Own string
	// Scratch is an empty folder of the reader's own.
	Scratch string
	// Updated is told of each change to the index, one at a time and in order.
	Updated func(Update)
}

// Reader reads stores into the index. It is safe for concurrent use, and a
// long first read does not hold up the read of another source.
type Reader struct {
	options  ReaderOptions
	watcher  *watcher
	barrier  *barrier
	scanDue  atomic.Bool   // the watcher alone would miss something
	scanning chan struct{} // held during a scan
	commitMu sync.Mutex    // held while Updated runs, so whoever holds a lock that it takes must not read a store
	done     atomic.Int64  // sources of the current scan
	total    atomic.Int64
	backlog  atomic.Int64 // bytes in the sources that it has yet to read
	known    *known
	skimmed  skimmed
	live     live

	checksBegun atomic.Uint64 // by Settle
	checkMu     sync.Mutex
	lastPassed  uint64

	storesMu sync.Mutex
	stores   []*store
	unlisted map[string]model.Problem // folders that the last scan could not list

	placed sync.Map // by agent and folder
}

type store struct {
	adapters.Adapter
	agent string
	roots []adapters.Root
}

// NewReader makes a reader that goes on from what the index has.
func NewReader(ctx context.Context, options ReaderOptions) (*Reader, error) {
	sources := newKnown()
	err := options.Index.EachSource(ctx, func(stored Source) {
		s := sources.lock(sourceKey{stored.Agent, stored.Path})
		defer sources.unlock(s)
		if stored.Failure == "" {
			s.setStamp(stored.Stamp)
		}
	})
	if err != nil {
		return nil, err
	}
	folders, err := options.Index.AttachmentFolders(ctx)
	if err != nil {
		return nil, err
	}
	for _, dir := range folders {
		options.Guard.ProtectFolder(dir)
	}
	r := &Reader{options: options, scanning: make(chan struct{}, 1), known: sources}
	r.live.sources, r.live.folders = map[sourceKey]liveSource{}, map[string]time.Time{}
	r.watcher = newWatcher(limitsOf(cmp.Or(options.GOOS, runtime.GOOS)), options.Poll, options.Scratch, options.Log)
	r.barrier = &barrier{dir: options.Scratch, urged: make(chan struct{}, 1)}
	return r, nil
}

// Add takes in those of the agents whose stores are new, and reports whether any
// was. It replaces the others by the adapters in use, which may have learnt from hooks.
func (r *Reader) Add(all []registry.Agent) (added bool) {
	r.storesMu.Lock()
	defer r.storesMu.Unlock()
	for i, agent := range all {
		candidate := &store{Adapter: agent.Adapter, agent: agent.Name, roots: agent.Roots()}
		if at := slices.IndexFunc(r.stores, func(s *store) bool {
			return s.agent == candidate.agent && slices.Equal(s.roots, candidate.roots)
		}); at >= 0 {
			all[i].Adapter = r.stores[at].Adapter
			continue
		}
		for _, root := range candidate.roots {
			r.options.Guard.Protect(root.Path)
		}
		r.stores, added = append(r.stores, candidate), true
		r.scanDue.Store(true)
	}
	return added
}

// Agents lists the agents in use. One with several stores appears once for each.
func (r *Reader) Agents() []registry.Agent {
	agentOf := func(s *store) registry.Agent { return registry.Agent{Adapter: s.Adapter, Name: s.agent} }
	return model.Map(r.allStores(), agentOf)
}

func (r *Reader) allStores() []*store {
	r.storesMu.Lock()
	defer r.storesMu.Unlock()
	return slices.Clip(r.stores)
}

// Progress words how far the reading has come, or is "" if it has caught up.
func (r *Reader) Progress() string {
	done, total := r.done.Load(), r.total.Load()
	if done >= total {
		done, total = r.skimmed.progress()
	}
	if done >= total {
		return ""
	}
	return fmt.Sprintf("reading the agents' stores: %d of %d files", done, total)
}

// Backlog is the size of the new sources that stand before DepthRecent.
func (r *Reader) Backlog() int64 {
	size := r.backlog.Load()
	for _, f := range r.skimmed.neededAt(DepthRecent) {
		size += f.unread
	}
	return size
}

// Polling says why stores are polled and not watched, or is "" if they are watched.
func (r *Reader) Polling() string { return r.watcher.trouble() }

// Watches counts the folders that are watched, and those beyond the budget.
func (r *Reader) Watches() (watched, unwatched int) {
	r.watcher.mu.Lock()
	defer r.watcher.mu.Unlock()
	return len(r.watcher.watched), r.watcher.beyond
}

// Problems lists what could not be read.
func (r *Reader) Problems(ctx context.Context) ([]model.Problem, error) {
	problems, err := r.options.Index.Problems(ctx)
	r.storesMu.Lock()
	defer r.storesMu.Unlock()
	return model.NonNil(slices.AppendSeq(problems, maps.Values(r.unlisted))), err
}

// Write runs a write to the index, and passes its update on in order with all others.
func (r *Reader) Write(write func() (Update, error)) error {
	r.commitMu.Lock()
	defer r.commitMu.Unlock()
	update, err := write()
	if err == nil && len(update.Sessions)+len(update.Gone)+len(update.Shown) > 0 {
		r.options.Updated(update)
	}
	return err
}
