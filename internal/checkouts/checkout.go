package checkouts

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"agentsync/internal/git"
	"agentsync/internal/jobs"
	"agentsync/internal/model"
	"agentsync/kv"
)

// Checkout is a work tree that the node follows.
type Checkout struct {
	*Tracker
	ID, Project string
	Place       git.Place

	stop   context.CancelFunc
	loaded sync.Once
	// A refresh looks at HEAD and the files known to be changed. A sweep also asks
	// git for others, and is a job of its own so that a refresh need not wait for that.
	refresh, sweep *jobs.Job
	// neededSweep is the last sweep that was asked for because files may have changed unseen.
	neededSweep atomic.Pointer[jobs.Run]
	// owedSweep runs while a large work tree waits for a pause in its commands.
	owedSweep *time.Timer
	lastSweep atomic.Pointer[span]
	notice    atomic.Value

	// unsent holds what a failed publish left; only publish touches it.
	unsent []model.Draft
}

type span struct {
	end  time.Time
	took time.Duration
}

// burstPause is how long after a command a large work tree waits for another, before it is swept.
const burstPause = time.Second

func (s *Service) newCheckout(project string, place git.Place) *Checkout {
	id := s.env.CheckoutID(place.Root)
	ctx, stop := context.WithCancel(s.workers.Ctx)
	c := &Checkout{Tracker: s.shared.New(place, id), ID: id, Project: project, Place: place, stop: stop}
	c.refresh = s.env.Jobs.NewJob(func() error { return s.look(ctx, c, false) })
	c.sweep = s.env.Jobs.NewJob(func() error { return s.look(ctx, c, true) })
	published, _ := kv.Checkouts.Get(s.env.View, project, id)
	c.Recall(published.Value)
	c.lastSweep.Store(&span{end: time.Now()})
	c.owedSweep = time.AfterFunc(burstPause, c.needSweep)
	c.owedSweep.Stop()
	c.needSweep()
	return c
}

// Notice says why the checkout is not followed in full, or is "".
func (c *Checkout) Notice() string {
	notice, _ := c.notice.Load().(string)
	return notice
}

func (c *Checkout) needSweep() { c.neededSweep.Store(c.sweep.Request()) }

// sweepAfterCommand makes one sweep of a burst of commands, where a sweep is slow.
func (c *Checkout) sweepAfterCommand() {
	if c.Place.IsLarge() {
		c.owedSweep.Reset(burstPause)
	} else {
		c.needSweep()
	}
}

// maySweep reports whether there is time for a sweep that nothing in particular calls for.
// Those take a fiftieth of a core in all, however large the work trees and however many are at work.
func (c *Checkout) maySweep(atWork int) bool {
	last := c.lastSweep.Load()
	return time.Since(last.end) > max(2*time.Second, 50*last.took*time.Duration(max(atWork, 1)))
}

func (s *Service) look(ctx context.Context, c *Checkout, sweep bool) error {
	if ctx.Err() != nil {
		return nil
	}
	c.loaded.Do(func() { s.loadLedger(c) })
	live := func(ref string) bool {
		published, _ := kv.Sessions.Get(s.env.View, c.Project, ref)
		return published.Value.Live()
	}
	c.NoteWaits(s.isWaiting)
	began := time.Now()
	err := c.Refresh(ctx, sweep, live, func(report Report) error { return s.publish(c, report) })
	if sweep {
		c.lastSweep.Store(&span{time.Now(), time.Since(began)})
	}
	if err == nil || ctx.Err() != nil {
		return nil
	}
	c.notice.Store(c.FailureNotice(err))
	return err
}

func (s *Service) publish(c *Checkout, report Report) error {
	c.notice.Store(report.Notice)
	if s.At(c.Place.Root) != c {
		return nil
	}
	changes := slices.Concat(c.unsent, model.Map(report.Changed, kv.Changes.Put))
	current := model.SetOf(report.Changed, func(change model.Change) string { return change.Path })
	if report.First {
		for _, item := range s.publishedChanges(c.Project, c.ID) {
			if !current[item.Value.Path] {
				report.Gone = append(report.Gone, item.Value)
			}
		}
	}
	changes = append(changes, model.Map(report.Gone, kv.Changes.Withdraw)...)
	// The checkout goes first, so that nobody judges new changes by an old HEAD.
	drafts := append([]model.Draft{kv.Checkouts.Put(report.Checkout)}, changes...)
	drafts = append(drafts, model.Map(report.Events, model.NewDraft)...)
	c.unsent = nil
	err := s.env.Bus.Publish(c.Project, model.From(model.Sources{c.Place.Root}, drafts...)...)
	if err != nil {
		c.unsent = changes
	}
	return err
}
