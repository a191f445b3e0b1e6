package mail

import (
	"context"
	"fmt"
	"time"

	"agentsync/adapters"
	"agentsync/internal/model"
	"agentsync/internal/sessions"
	"agentsync/internal/text"
)

const wakeRetry = time.Minute

// attempt is a try to wake a session.
type attempt struct {
	at      time.Time
	failure error
}

// wakeByCommands starts a turn in the idle sessions of agents that have a command for it.
func (s *Service) wakeByCommands() {
	for _, session := range s.deps.Sessions.Where(model.Session.Live) {
		shouldWake := s.shouldWake(session)
		if !shouldWake && s.failureToWake(session.Ref) != nil { // the session has moved on, so the next try may succeed
			s.allowWaking(session.Ref)
		}
		s.forecast(session)
		if waker, ok := s.wakerOf(session.Ref); ok && shouldWake && s.mayTryWaking(session.Ref) {
			s.workers.Go(func() { s.wakeByCommand(session.Ref, waker) })
		}
	}
}

func (s *Service) wakerOf(ref string) (adapters.Waker, bool) {
	waker, ok := s.deps.Sessions.AgentOf(ref).Adapter.(adapters.Waker)
	return waker, ok
}

func (s *Service) wakeByCommand(ref string, waker adapters.Waker) {
	s.deps.Sessions.AwaitTerminal(s.workers.Ctx, ref) // or the turn might run where nobody sees it
	session, delivery := s.beginWaking(ref)
	if delivery == nil {
		s.allowWaking(ref)
		return
	}
	var words string
	err := s.startTurn(session, waker, func() string {
		words = s.compose(session, delivery)
		return words
	})
	delivery.finish(err == nil && words != "")
	if err != nil {
		s.noteAttempt(ref, err)
		s.forecast(session)
	} else if words != "" {
		s.allowWaking(ref)
	}
}

// startTurn returns an error in words for the sender.
func (s *Service) startTurn(session sessions.Local, waker adapters.Waker, compose func() string) error {
	ctx, cancel := context.WithTimeout(s.workers.Ctx, wakeTimeout)
	defer cancel()
	if session.Interrupted {
		if err := waker.StartTurn(ctx, session.ID, compose); err != nil {
			return fmt.Errorf("its person interrupted its last turn, and %s", text.Line(err.Error(), 200))
		}
		return nil
	}
	words := compose()
	if words == "" {
		return nil
	}
	output, err := s.deps.Sessions.AgentCommand(ctx, session.Ref, waker.Wake(session.ID, words)).CombinedOutput()
	if err != nil {
		err = fmt.Errorf("the command that wakes it failed: %w: %s", err, text.Line(string(output), 200))
		s.env.Report(fmt.Errorf("wake %s: %w", session.Ref, err))
	}
	return err
}

func (s *Service) mayTryWaking(ref string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(s.woken[ref].at) < wakeRetry {
		return false
	}
	s.woken[ref] = attempt{at: time.Now()}
	return true
}

func (s *Service) allowWaking(ref string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.woken, ref)
}

func (s *Service) noteAttempt(ref string, failure error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.woken[ref] = attempt{time.Now(), failure}
}

// failureToWake returns why the last attempt failed, until it is time for another.
func (s *Service) failureToWake(ref string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if last := s.woken[ref]; time.Since(last.at) < wakeRetry {
		return last.failure
	}
	return nil
}
