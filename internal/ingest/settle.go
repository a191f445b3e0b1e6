package ingest

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"sync"
	"time"
)

// barrier finds out when the watcher has dealt with all that came before, by
// making a file of its own and waiting to hear of it. That takes one ordered
// queue for all watches, which Linux alone has.
type barrier struct {
	dir   string
	urged chan struct{} // someone waits, so the watcher must not rest

	waitingMu sync.Mutex
	count     int
	waiting   map[string]chan struct{}
}

// pass reports whether the watcher caught up.
func (b *barrier) pass(ctx context.Context) bool {
	b.waitingMu.Lock()
	b.count++
	path, heard := filepath.Join(b.dir, strconv.Itoa(b.count)), make(chan struct{})
	b.waiting[path] = heard
	b.waitingMu.Unlock()
	defer b.release(path)
	if os.WriteFile(path, nil, 0o600) != nil {
		return false
	}
	_ = os.Remove(path)
	select {
	case b.urged <- struct{}{}:
	default:
	}
	timeout := time.NewTimer(time.Second)
	defer timeout.Stop()
	select {
	case <-heard:
		return true
	case <-timeout.C:
	case <-ctx.Done():
	}
	return false
}

func (b *barrier) release(path string) {
	b.waitingMu.Lock()
	defer b.waitingMu.Unlock()
	if heard := b.waiting[path]; heard != nil {
		close(heard)
		delete(b.waiting, path)
	}
}

// Settle returns once the index has, to a depth, all that the stores held when it was called.
func (r *Reader) Settle(ctx context.Context, depth Depth) error {
	if err := r.list(ctx); err != nil {
		return err
	}
	return r.readSkimmed(ctx, depth)
}

// list settles to the depth Listing. While every folder is watched, that does not take a scan.
func (r *Reader) list(ctx context.Context) error {
	// A check that begins after a call has come serves it too, so a crowd shares one.
	asked := r.checksBegun.Load()
	r.checkMu.Lock()
	if r.lastPassed > asked {
		r.checkMu.Unlock()
		return nil
	}
	check := r.checksBegun.Add(1)
	current := runtime.GOOS == "linux" && r.watcher.seesAll() && r.barrier.pass(ctx) && !r.scanDue.Load() && !r.watcher.appeared()
	if current && len(r.scanning) == 0 {
		r.lastPassed = check
	}
	r.checkMu.Unlock()
	if !current {
		return r.scan(ctx)
	}
	select {
	case r.scanning <- struct{}{}: // a scan under way may hold what is new
		<-r.scanning
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
