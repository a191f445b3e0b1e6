package index

import (
	"context"
	"fmt"
	"time"

	"agentsync/internal/service"
)

// hugeBacklog is more of the stores than a first screen waits for.
const hugeBacklog = 256 << 20

// WaitForIngest returns once the index has what the caller's stores held when
// it was called. The reading belongs to the node, so that a client who gives up
// does not undo it.
func (s *Stores) WaitForIngest(c *service.Call, depth Depth) (err error) {
	s.AgentsOf(c.Request.Vars)
	if depth == DepthGlance {
		err = s.waitBriefly(c)
	} else {
		err = s.Reader.Settle(s.env.Ctx, depth)
	}
	if err != nil {
		return fmt.Errorf("read the agents' stores: %w", err)
	}
	if polling := s.Reader.Polling(); polling != "" && !s.env.Config.Node.Poll {
		c.Notice("polling the agents' stores, since they cannot be watched: %s", polling)
	}
	return nil
}

func (s *Stores) waitBriefly(c *service.Call) error {
	read := make(chan error, 1)
	if !s.workers.Go(func() { read <- s.Reader.Settle(s.env.Ctx, DepthRecent) }) {
		return context.Canceled
	}
	for {
		select {
		case err := <-read:
			return err
		case <-time.After(80 * time.Millisecond):
			if s.Reader.Backlog() > hugeBacklog {
				c.Notice("still %s, the latest first, so sessions may be missing; `agentsync list` waits for all", s.Reader.Progress())
				return nil
			}
		}
	}
}
