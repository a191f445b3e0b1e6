package hooks

import (
	"time"

	"agentsync/internal/base/model"
)

const (
	// promptGrace is how long a session may rest before its transcript shows that the model had a prompt.
	promptGrace = 3 * time.Second
	// wakeGrace is how long an agent may take to start the turn of a wake-up.
	wakeGrace = 30 * time.Second
	restPoll  = 500 * time.Millisecond
)

// watchCarried takes back the news that was sent at some time, if its session comes to rest with no
// sign that the model had it. A sender then sees the truth without waiting for the next prompt.
func (s *Service) watchCarried(ref string, sent time.Time) {
	active := time.Now()
	for tick := time.Tick(restPoll); ; {
		select {
		case <-s.workers.Ctx.Done():
			return
		case <-tick:
		}
		if session, _ := s.deps.Sessions.Get(ref); session.State == model.StateWorking || session.Waiting {
			active = time.Now()
		}
		if s.settleCarried(ref, sent, time.Since(active)) {
			return
		}
	}
}

// settleCarried reports whether the news has arrived or is taken back, after its session has rested so long.
func (s *Service) settleCarried(ref string, sent time.Time, rested time.Duration) bool {
	s.carriedMu.Lock()
	defer s.carriedMu.Unlock()
	c, _ := s.carried.Get(ref)
	if !c.Sent.Equal(sent) {
		return true
	}
	if rested < promptGrace || c.Payload == "" && rested < wakeGrace {
		return false
	}
	// A turn that seems to rest may yet be dropped, so what the model has now is checked again at the next prompt.
	if _, isLost := s.lostOf(ref, c); isLost {
		s.drop(ref, c)
	}
	return true
}
