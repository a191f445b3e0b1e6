package ui

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"agentsync/internal/api"
	"agentsync/internal/client"
	"agentsync/internal/jobs"
	"agentsync/internal/model"
)

const retryPause = time.Second

// feeds follows each project that a page has asked for, until it is closed.
type feeds struct {
	ctx     context.Context
	stop    context.CancelFunc
	workers sync.WaitGroup

	byProjectMu sync.Mutex
	byProject   map[string]*feed
}

func newFeeds(ctx context.Context) *feeds {
	f := &feeds{byProject: map[string]*feed{}}
	f.ctx, f.stop = context.WithCancel(ctx)
	return f
}

func (f *feeds) close() {
	f.byProjectMu.Lock()
	defer f.byProjectMu.Unlock()
	f.stop()
	f.workers.Wait()
}

// of returns the feed of a client's project, which must exist.
func (f *feeds) of(c client.Client) *feed {
	f.byProjectMu.Lock()
	defer f.byProjectMu.Unlock()
	if f.byProject[c.Project] == nil {
		c.Notice = nil
		started := &feed{client: c}
		f.byProject[c.Project] = started
		f.keepDoing(started.followEvents)
		f.keepDoing(started.followState)
	}
	return f.byProject[c.Project]
}

// keepDoing runs follow again whenever it ends, as it does when the node is away.
func (f *feeds) keepDoing(follow func(context.Context)) {
	f.workers.Go(func() {
		for f.ctx.Err() == nil {
			follow(f.ctx)
			_ = jobs.Sleep(f.ctx, retryPause)
		}
	})
}

// feed tells when a project changes, and holds its events, so that a page
// need not read days of them from the bus at every change.
type feed struct {
	client  client.Client
	changed jobs.Signal

	mu       sync.Mutex
	events   []*client.Event // never changed in place, so a reader needs no copy
	caughtUp bool
	failure  error
}

func (f *feed) update(change func()) {
	f.mu.Lock()
	change()
	f.mu.Unlock()
	f.changed.Raise()
}

func (f *feed) followState(ctx context.Context) {
	var revision api.Revision
	for err := error(nil); err == nil; f.changed.Raise() {
		revision, err = client.Call(ctx, f.client, api.Watch, revision)
	}
}

func (f *feed) followEvents(ctx context.Context) {
	var events []*client.Event
	following := false
	publish := func() {
		following = true
		f.update(func() { f.events, f.caughtUp, f.failure = events, true, nil })
	}
	err := f.client.Tail(ctx, client.TailOptions{Since: model.Recent, Follow: true, CaughtUp: publish}, func(event client.Event) error {
		// Copying the rest is dear, so the expired go a batch at a time.
		const batch = 10_000
		if events = append(events, &event); following {
			if len(events)%batch == 0 {
				events = slices.DeleteFunc(slices.Clone(events), func(e *client.Event) bool { return time.Since(e.Time) > model.Recent })
			}
			publish()
		}
		return nil
	})
	f.update(func() { f.failure = err })
}

// history waits until the past has been read, and returns the events so far.
func (f *feed) history(ctx context.Context) (events []*client.Event, failure error) {
	err := f.changed.Wait(ctx, func() bool {
		f.mu.Lock()
		defer f.mu.Unlock()
		events, failure = f.events, f.failure
		return f.caughtUp || failure != nil
	})
	return events, cmp.Or(err, failure)
}
