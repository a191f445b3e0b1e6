package index

import (
	"context"
	"errors"
	"os"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"

	"agentsync/internal/model"
)

const (
	lookInterval  = 500 * time.Millisecond // for stores that do not exist yet
	pollInterval  = time.Second
	scanInterval  = time.Minute      // for folders beyond the watcher's budget
	auditInterval = 30 * time.Minute // in case a watcher that sees all has missed something
)

// Run follows the stores until the context ends, and passes failures of the
// index to report.
func (r *Reader) Run(ctx context.Context, report func(error)) {
	rescan := make(chan struct{}, 1)
	var loops sync.WaitGroup
	if notify := r.watcher.notify; notify != nil {
		defer notify.Close()
		loops.Go(func() { r.followEvents(ctx, notify, rescan, report) })
	}
	defer r.barrier.close()
	defer loops.Wait()
	look := time.NewTicker(lookInterval)
	defer look.Stop()
	for {
		began := time.Now()
		report(r.scan(ctx))
		look.Reset(lookInterval) // so that a list that waited for the skim is answered before the full read begins
		// However large the stores, polling takes a small share of a core.
		ended, rest := time.Now(), min(20*time.Since(began), 10*time.Second)
		for due := false; !due; {
			select {
			case <-ctx.Done():
				return
			case <-rescan:
				due = true
			case <-look.C:
				report(r.readSkimmed(ctx, DepthHistory))
				if r.Polling() == "" && !r.watcher.seesAll() {
					report(r.readLive(ctx))
				}
				idle := time.Since(ended)
				due = idle > auditInterval || idle > scanInterval && !r.watcher.seesAll() ||
					r.scanDue.Load() && idle > rest || r.Polling() != "" && idle > max(pollInterval, rest) || r.watcher.appeared()
			}
		}
	}
}

func (r *Reader) followEvents(ctx context.Context, notify *fsnotify.Watcher, rescan chan<- struct{}, report func(error)) {
	askForScan := func() {
		r.scanDue.Store(true)
		nudge(rescan)
	}
	for {
		var events []fsnotify.Event
		select {
		case <-ctx.Done():
			return
		case <-notify.Errors: // events were lost
			askForScan()
		case event := <-notify.Events:
			for events = append(events, event); len(notify.Events) > 0; {
				events = append(events, <-notify.Events)
			}
		}
		began := time.Now()
		files, removed := r.sortEvents(events)
		if err := r.ReadFiles(ctx, files...); err != nil || removed {
			report(err)
			askForScan()
		}
		for _, event := range events {
			r.barrier.hear(event)
		}
		// A store that is written without pause gets half a core at most.
		if took := time.Since(began); took > 20*time.Millisecond {
			select {
			case <-ctx.Done():
			case <-r.barrier.urged:
			case <-time.After(min(took, time.Second)):
			}
		}
	}
}

// sortEvents returns the files to read, and whether a source or a folder went.
func (r *Reader) sortEvents(events []fsnotify.Event) (files []string, removed bool) {
	for _, event := range events {
		if event.Has(fsnotify.Remove) || event.Has(fsnotify.Rename) {
			removed = r.watcher.forget(event.Name) || r.isDeletedSource(event.Name) || removed
		}
		if files = model.Union(files, event.Name); event.Has(fsnotify.Create) {
			files = append(files, r.enter(event.Name)...)
		}
	}
	return files, removed
}

func (r *Reader) isDeletedSource(path string) bool {
	for _, s := range r.allStores() {
		if r.known.has(sourceKey{s.agent, path}) {
			_, err := os.Stat(path)
			return errors.Is(err, os.ErrNotExist)
		}
	}
	return false
}

// enter watches a new folder and those in it, and returns the files that they have already.
func (r *Reader) enter(path string) (files []string) {
	for _, s := range r.allStores() {
		depth, inside := s.depthLeft(path)
		for again := inside && depth > 0; again; {
			w := newWalk()
			w.visit(s, path, depth)
			again = false
			for _, f := range w.folders {
				again = r.watcher.add(f) || again
				r.live.addFolder(f.path, f.modified)
			}
			for _, source := range w.sources {
				files = append(files, source.files...)
			}
		}
	}
	return files
}
