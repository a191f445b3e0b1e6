package hooks

import (
	"time"

	"agentsync/adapters"
	"agentsync/internal/index"
	"agentsync/internal/jobs"
	"agentsync/internal/model"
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
	for jobs.Sleep(s.workers.Ctx, restPoll) == nil {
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
	if isWakeUp := c.Payload == "" && c.Retraction == ""; rested < promptGrace || isWakeUp && rested < wakeGrace {
		return false
	}
	// A turn that seems to rest may yet be dropped, so what the model has now is checked again at the next prompt.
	if _, isLost := s.lostOf(ref, c); isLost {
		s.drop(ref, c)
	}
	return true
}

// followTurns does by a transcript what hooks otherwise do, for an agent that may drop any part of a
// turn. It may have no hooks, or they may have found no node. The caller holds carriedMu.
func (s *Service) followTurns(ref string, entries []index.Entry) {
	session, _ := s.deps.Sessions.Get(ref)
	if !session.Live() {
		return
	}
	reader, ok := s.deps.Sessions.AgentOf(ref).Adapter.(adapters.ContextReader)
	if !ok {
		return
	}
	for _, entry := range entries {
		c, _ := s.carried.Get(ref)
		isLater := !c.Sent.IsZero() && entry.Time.After(c.Added)
		switch {
		case entry.Kind == model.EntryPrompt && isLater:
			if _, isLost := s.lostOf(ref, c); isLost || c.Payload == "" { // a hook's own prompt is recorded after it
				s.drop(ref, c)
			}
		case entry.Kind == model.EntryTurnEnd && isLater && entry.Stop != nil: // its watch may have ended with an earlier node
			s.workers.Go(func() { s.watchCarried(ref, c.Sent) })
		case entry.Kind == model.EntryInjected && !session.Informed:
			if shown := s.deps.Mail.FirstSeenIn(session, entry); len(shown) > 0 {
				s.carryShown(ref, c, shown, entry.Time, reader.TranscriptOf(session.ID))
			}
		}
	}
}

// carryShown keeps messages in doubt that only a transcript has shown. The caller holds carriedMu.
func (s *Service) carryShown(ref string, c carried, ids []string, at time.Time, transcript string) {
	if transcript == "" {
		return
	}
	if c.Sent.IsZero() {
		c.news = s.newsFromNow(ref)
		c.Sent, c.Retraction, c.Transcript = at, adapters.RetractsTurn, transcript
		s.workers.Go(func() { s.watchCarried(ref, at) })
	}
	c.Messages, c.Added = model.Union(c.Messages, ids...), at
	s.env.Report(s.carried.Set(ref, c))
}
