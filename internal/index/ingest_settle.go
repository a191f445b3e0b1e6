package index

import (
	"context"
	"errors"
)

// Settle returns once the index has, to a depth, all that the stores held when it was called.
func (r *Reader) Settle(ctx context.Context, depth Depth) error {
	if err := r.list(ctx); err != nil {
		return err
	}
	return r.readSkimmed(ctx, depth)
}

// list settles to DepthListing. While every folder is watched, that does not take a scan.
func (r *Reader) list(ctx context.Context) error {
	// A check that begins after a call has come serves it too, so a crowd shares one.
	asked := r.checksBegun.Load()
	r.checkMu.Lock()
	if r.lastPassed > asked {
		r.checkMu.Unlock()
		return nil
	}
	check := r.checksBegun.Add(1)
	current := r.hasBarrier() && r.barrier.pass(ctx) && !r.scanDue.Load() && !r.watcher.appeared()
	if current && len(r.scanning) == 0 {
		r.lastPassed = check
	}
	r.checkMu.Unlock()
	if !current {
		return r.scan(ctx)
	}
	return r.awaitScan(ctx)
}

func (r *Reader) hasBarrier() bool { return r.watcher.ordered && r.watcher.seesAll() }

// awaitScan waits for a scan under way, which may hold what is new.
func (r *Reader) awaitScan(ctx context.Context) error {
	select {
	case r.scanning <- struct{}{}:
		<-r.scanning
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// SettleLive is Settle to DepthRecent for a hook, which has no time for a scan.
// Where that would take one, it looks only at the sessions and folders that
// changed lately, and leaves the rest to the watcher.
func (r *Reader) SettleLive(ctx context.Context) error {
	if r.hasBarrier() || r.Polling() != "" || r.scanDue.Load() || r.watcher.appeared() {
		return r.Settle(ctx, DepthRecent)
	}
	if err := r.awaitScan(ctx); err != nil {
		return err
	}
	return errors.Join(r.readLive(ctx), r.readSkimmed(ctx, DepthRecent))
}
