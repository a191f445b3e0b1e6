// Package jobs runs slow work, such as git and symbol analysis, a few pieces at
// a time. Work that somebody waits for goes first, and a waiter can give up
// without undoing it.
package jobs

import (
	"context"
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
)

type priority int

const (
	background priority = iota
	awaited
	urgent // its waiter has a deadline, as a hook does
)

// slots says how many jobs may be running when one of a priority starts. The
// lower ones leave room, so that a hook's job does not queue behind slow work,
// and work that nobody waits for leaves a small machine a core.
var slots = [...]int{background: min(2, max(1, runtime.NumCPU()-1)), awaited: 4, urgent: 6}

// Pool runs jobs until it is closed.
type Pool struct {
	report  func(error)
	workers sync.WaitGroup

	mu      sync.Mutex
	queue   []*Job
	running int
	closed  bool
}

// NewPool makes a pool that gives the errors and panics of its jobs to report.
func NewPool(report func(error)) *Pool { return &Pool{report: report} }

// Close waits for the running jobs. The others never run, and their waiters return.
func (p *Pool) Close() {
	p.mu.Lock()
	p.closed = true
	for _, j := range p.queue {
		close(j.next.done)
		j.next = nil
	}
	p.queue = nil
	p.mu.Unlock()
	p.workers.Wait()
}

// Job is work that is repeated on request, one run at a time.
type Job struct {
	pool *Pool
	work func() error

	// These are guarded by the pool's lock.
	next    *Run
	running bool
}

// Run is one run of a job. All who ask before it starts share it.
type Run struct {
	job      *Job
	done     chan struct{}
	priority priority // guarded by the pool's lock
}

// NewJob makes a job, and does not run it.
func (p *Pool) NewJob(work func() error) *Job { return &Job{pool: p, work: work} }

// Request returns a run that starts after this call.
func (j *Job) Request() *Run {
	p := j.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	if j.next != nil {
		return j.next
	}
	run := &Run{job: j, done: make(chan struct{})}
	if p.closed {
		close(run.done)
		return run
	}
	j.next = run
	p.queue = append(p.queue, j)
	p.dispatch()
	return run
}

// Await returns when the runs are over, or with the context's error.
func (p *Pool) Await(ctx context.Context, runs ...*Run) error {
	wanted := awaited
	if _, hasDeadline := ctx.Deadline(); hasDeadline {
		wanted = urgent
	}
	p.mu.Lock()
	for _, run := range runs {
		run.priority = max(run.priority, wanted)
	}
	p.dispatch()
	p.mu.Unlock()
	for _, run := range runs {
		select {
		case <-run.done:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// Do runs work once for a caller, unless the caller has given up by the time
// there is room. It reports whether the result came in time.
func Do[T any](ctx context.Context, p *Pool, work func() T) (result T, inTime bool) {
	results := make(chan T, 1)
	job := p.NewJob(func() error {
		if ctx.Err() == nil {
			results <- work()
		}
		return nil
	})
	_ = p.Await(ctx, job.Request()) // the channel tells whether there is a result
	select {
	case result = <-results:
		return result, true
	default:
		return result, false
	}
}

// dispatch starts the queued jobs that there is room for. The caller holds mu.
func (p *Pool) dispatch() {
	for {
		best := -1
		for i, j := range p.queue {
			fits := !j.running && p.running < slots[j.next.priority]
			if fits && (best < 0 || j.next.priority > p.queue[best].next.priority) {
				best = i
			}
		}
		if best < 0 {
			return
		}
		j := p.queue[best]
		run := j.next
		p.queue = slices.Delete(p.queue, best, best+1)
		j.next, j.running = nil, true
		p.running++
		p.workers.Go(func() { p.execute(run) })
	}
}

func (p *Pool) execute(run *Run) {
	defer func() {
		if fault := recover(); fault != nil {
			p.report(fmt.Errorf("a job panicked: %v\n%s", fault, debug.Stack()))
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		run.job.running = false
		p.running--
		close(run.done)
		p.dispatch()
	}()
	p.report(run.job.work())
}
