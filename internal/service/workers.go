package service

import (
	"context"
	"sync"
	"time"

	"agentsync/internal/jobs"
	"agentsync/kv"
)

// Workers are the goroutines of one service.
type Workers struct {
	// Ctx ends when the workers are closed, or the run ends.
	Ctx    context.Context
	cancel context.CancelFunc

	mu      sync.Mutex // keeps a start from crossing Close
	running sync.WaitGroup
}

// NewWorkers makes an empty group.
func NewWorkers(ctx context.Context) *Workers {
	w := &Workers{}
	w.Ctx, w.cancel = context.WithCancel(ctx)
	return w
}

// Go runs work in the background. Once the workers are told to stop, it starts nothing.
func (w *Workers) Go(work func()) (started bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.Ctx.Err() != nil {
		return false
	}
	w.running.Go(work)
	return true
}

// Every runs work at an interval, with the count of its runs from 1.
func (w *Workers) Every(interval time.Duration, work func(count int)) {
	w.Go(func() {
		ticker := time.NewTicker(interval)
		defer ticker.Stop()
		for count := 1; ; count++ {
			select {
			case <-w.Ctx.Done():
				return
			case <-ticker.C:
				work(count)
			}
		}
	})
}

// OnChange runs work now and a lag after each change to the view, so that a burst makes one run.
func (w *Workers) OnChange(view *kv.View, lag time.Duration, work func()) {
	w.Go(func() {
		first := true
		_ = view.Wait(w.Ctx, func() bool { // only the context ends it
			if !first {
				_ = jobs.Sleep(w.Ctx, lag)
			}
			first = false
			if w.Ctx.Err() == nil {
				work()
			}
			return false
		})
	})
}

// Rest keeps repeated work to a small share of a core, by sleeping many times as long as its last run took.
func (w *Workers) Rest(began time.Time) {
	_ = jobs.Sleep(w.Ctx, min(20*time.Since(began), 5*time.Second))
}

// Within runs work in the background, and waits for it only until the context ends.
func (w *Workers) Within(ctx context.Context, work func()) {
	done := make(chan struct{})
	started := w.Go(func() {
		defer close(done)
		work()
	})
	if !started {
		return
	}
	select {
	case <-done:
	case <-ctx.Done():
	}
}

// Close stops the workers and waits for them.
func (w *Workers) Close() {
	w.mu.Lock()
	w.cancel()
	w.mu.Unlock()
	w.running.Wait()
}
