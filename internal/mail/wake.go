package mail

import (
	"context"
	"os/exec"
	"slices"
	"time"

	"agentsync/internal/config"
	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/internal/sessions"
	"agentsync/kv"
)

const (
	wakeTimeout = 20 * time.Second
	// reconnectWithin is how long after a node's start the background hooks of the last one may come back.
	reconnectWithin = 5 * time.Second
	reconnectPoll   = 20 * time.Millisecond
)

// shouldWake reports whether an idle session has a message that may start a turn.
func (s *Service) shouldWake(session sessions.Local) bool {
	settings := s.env.Config.Messages
	// This comes first, since it also lets senders know of messages that are held.
	unread := s.deliverable(session, func(m model.Message) bool { return m.Wake || settings.HoldOthers })
	return session.AtPrompt && !session.Waiting && !session.InDialog && slices.ContainsFunc(unread, s.mayWake)
}

func (s *Service) mayWake(m kv.Mail) bool {
	from, trusted := s.env.Config.Messages.WakeFrom, s.fromOwner(m) || m.State == model.Approved
	// One that was taken back has had its turn, and another might be blocked or interrupted in the same way.
	return m.Value.Wake && (from == config.FromAnyone || from == config.FromOwner && trusted) && !s.wasTakenBack(m)
}

func (s *Service) wasTakenBack(m kv.Mail) bool {
	receipt, _ := kv.Receipts.Get(s.env.View, m.Fact.Project, m.Value.ID+"/"+string(model.Delivered))
	return receipt.Value.TakenBack
}

// whyUnwakeable says why a message from this host will not wake one of its live sessions, or is "".
// For one that works, that is once its turn has ended.
func (s *Service) whyUnwakeable(session model.Session) string {
	if session.Remote || !session.Live() {
		return ""
	}
	waker, byCommand := s.wakerOf(session.Ref)
	local, _ := s.deps.Sessions.Get(session.Ref)
	working, failure := session.State == model.StateWorking, s.failureToWake(session.Ref)
	switch {
	case s.env.Config.Messages.WakeFrom == config.FromNobody:
		return `messages.wake_from is "nobody"`
	case session.Waiting:
		return "it is waiting for its person's answer"
	case local.InDialog:
		return "a menu is open in its terminal, and no turn starts until that is closed"
	case failure != nil:
		return failure.Error()
	case byCommand && working && waker.IsOneShot(s.env.Ctx, session.ID):
		return "it is a one-shot run, which ends with its turn"
	case byCommand:
		program := waker.Wake(session.ID, "")[0]
		if _, err := exec.LookPath(program); err != nil {
			return "the program " + program + " was not found"
		}
	case working && local.Wakeable: // its background hook starts only as the turn ends
	case s.isWaking(session.Ref): // the turn that is about to start will pass the message on
	case !s.isAsleep(session.Ref):
		return "no hook of it is waiting to be woken (`agentsync agents` shows which agents can be)"
	}
	return ""
}

// sleeper is a session's background hook.
type sleeper struct{ dismiss context.CancelFunc }

// isAsleep reports whether a session's background hook waits. Just after a start, it gives one time to come back.
func (s *Service) isAsleep(ref string) bool {
	for {
		s.mu.Lock()
		connected := s.sleepers[ref] != nil
		s.mu.Unlock()
		if slept, _ := s.slept.Get(ref); connected || !slept || time.Since(s.started) > reconnectWithin || s.env.Ctx.Err() != nil {
			return connected
		}
		time.Sleep(reconnectPoll)
	}
}

func (s *Service) isWaking(ref string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return time.Since(s.woken[ref].at) < wakeTimeout
}

// Dismiss ends a session's background hook, if one waits.
func (s *Service) Dismiss(ref string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if waiting := s.sleepers[ref]; waiting != nil {
		waiting.dismiss()
	}
}

// Sleep holds a background hook until its session is to be woken, and returns
// what to wake it with. It returns "" if the session ends, the context does, or a
// later hook takes this one's place.
func (s *Service) Sleep(ctx context.Context, c *service.Call, ref string) (words string) {
	ctx, dismiss := context.WithCancel(ctx)
	defer dismiss()
	own := &sleeper{dismiss}
	s.addSleeper(ref, own)
	defer s.removeSleeper(ref, own)
	began := time.Now()
	ends := func() bool {
		session, known := s.deps.Sessions.Get(ref)
		// The hook that says that the session has begun may still be on its way.
		if (!known || session.State == model.StateEnded) && time.Since(began) > time.Second {
			return true
		}
		session, delivery := s.beginWaking(ref)
		if delivery == nil {
			return false
		}
		s.noteAttempt(ref, nil)
		c.OnAck, words = delivery.finish, s.compose(session, delivery)
		return true
	}
	// A menu that closes does not change the view, so it also looks at each tick.
	for ended := false; !ended && ctx.Err() == nil; {
		tick, cancel := context.WithTimeout(ctx, service.Tick)
		ended = s.env.View.Wait(tick, ends) == nil
		cancel()
	}
	return words
}

// beginWaking begins a delivery if a session is to be woken, and otherwise returns nil.
func (s *Service) beginWaking(ref string) (sessions.Local, *Delivery) {
	session, _ := s.deps.Sessions.Get(ref)
	if !s.shouldWake(session) {
		return session, nil
	}
	delivery := s.begin(ref, patientTurn)
	// The delivery before this one may have carried the same message.
	if session, _ = s.deps.Sessions.Get(ref); delivery != nil && !s.shouldWake(session) {
		delivery.finish(false)
		return session, nil
	}
	return session, delivery
}

func (s *Service) addSleeper(ref string, own *sleeper) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if earlier := s.sleepers[ref]; earlier != nil {
		earlier.dismiss()
	}
	s.sleepers[ref] = own
	s.env.Report(s.slept.Set(ref, true))
}

func (s *Service) removeSleeper(ref string, own *sleeper) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.sleepers[ref] == own {
		delete(s.sleepers, ref)
		if s.env.Ctx.Err() == nil { // otherwise it waits for the next node
			s.env.Report(s.slept.Set(ref, false))
		}
	}
}
