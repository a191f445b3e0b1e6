package jobs

import (
	"context"
	"sync"
	"time"
)

// Signal is ready to use as its zero value.
type Signal struct {
	nextMu sync.Mutex
	next   chan struct{}
}

// Next returns a channel that the next Raise closes. Take it before looking
// at the condition, so that no change is missed.
func (s *Signal) Next() <-chan struct{} {
	s.nextMu.Lock()
	defer s.nextMu.Unlock()
	if s.next == nil {
		s.next = make(chan struct{})
	}
	return s.next
}

// Wait returns once a condition holds, or with the context's error. It tests the
// condition at once, and again after each Raise.
func (s *Signal) Wait(ctx context.Context, holds func() bool) error {
	for {
		raised := s.Next()
		if holds() {
			return nil
		}
		select {
		case <-raised:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Raise wakes all who wait.
func (s *Signal) Raise() {
	s.nextMu.Lock()
	defer s.nextMu.Unlock()
	if s.next != nil {
		close(s.next)
		s.next = nil
	}
}

// Sleep waits for a while. If the context ends first, it returns the context's error.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
