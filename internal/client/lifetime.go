package client

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/gofrs/flock"

	"agentsync/internal/api"
	"agentsync/internal/jobs"
	"agentsync/internal/rpc"
)

// StopNode stops the node, if one runs, and waits until it has let go of the store.
func (c Client) StopNode(ctx context.Context) error {
	c.NoStart = true
	if _, err := os.Stat(c.Home.Lock()); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	lock := flock.New(c.Home.Lock())
	defer lock.Close()
	asked := 0 // the pid of the node that was told to stop
	for deadline := time.Now().Add(startTimeout); time.Now().Before(deadline) && ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
		// A node that is starting, or starting over, holds the lock and does not answer yet.
		switch running, err := Call(ctx, c, api.Status, api.None{}); {
		case asked == 0 && err == nil:
			if _, err = Call(ctx, c, api.Stop, api.None{}); err == nil {
				asked = running.PID
			} else if !errors.Is(err, rpc.ErrNoNode) {
				return err
			}
		case asked == 0 && !errors.Is(err, rpc.ErrNoNode):
			return err
		case err == nil && running.PID != asked:
			return nil // a hook has started the next one already
		}
		if free, err := lock.TryLock(); free || err != nil {
			return err
		}
	}
	return fmt.Errorf("the node has not stopped; %s has its process id, and %s its log", c.Home.PID(), c.Home.Log())
}

// Hold starts the node and keeps it running until the context ends. If the
// node is stopped meanwhile, the next call starts another. One that dies is
// started again, since a session that sleeps in a wait makes no call.
func (c Client) Hold(ctx context.Context) {
	for pause := time.Second; ; {
		again, err := Call(ctx, c, api.Hold, api.None{}) // a tool's call reports what is wrong
		if _, died := errors.AsType[lostNode](err); died {
			again = jobs.Sleep(ctx, pause) == nil
			pause = min(2*pause, time.Minute)
		}
		if !again {
			return
		}
	}
}
