package mail

import (
	"context"
	"slices"
	"time"

	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/internal/sessions"
	"agentsync/kv"
)

// forecastTimeout is how long a sender waits to hear whether a message wakes.
const forecastTimeout = 2 * time.Second

// outlook says when a recipient will see a message, as far as this host can tell.
func (s *Service) outlook(m model.Message, recipient model.Session) api.Outlook {
	local, _ := s.deps.Sessions.Get(recipient.Ref)
	switch {
	case !model.IsSession(recipient.Ref):
		return api.OutlookPerson
	case s.isReplaced(recipient):
		return api.OutlookReplaced
	case recipient.State == model.StateEnded:
		return api.OutlookEnded
	case recipient.State == model.StateOffline, recipient.Remote && s.isCutOff(recipient.ProjectID):
		return api.OutlookOffline
	case recipient.Waiting && !recipient.Unhooked:
		return api.OutlookWaiting
	case m.Wake && !recipient.Remote && local.AtPrompt && s.whyUnwakeable(recipient) == "":
		return api.OutlookWoken
	case recipient.State == model.StateWorking && !recipient.Unhooked:
		return api.OutlookWorking
	case recipient.Unhooked:
		return api.OutlookUnhooked
	}
	return api.OutlookIdle
}

func (s *Service) isCutOff(project string) bool {
	return s.deps.Sharing.IsShared(project) && !s.deps.Sharing.Connected()
}

// forecast lets senders know whether their messages will wake a session. Only its own host can tell,
// and those on that host need word only of a failure.
func (s *Service) forecast(session sessions.Local) {
	for _, m := range s.deliverable(session, func(m model.Message) bool { return m.Wake }) {
		project := m.Fact.Project
		isTold := s.hasReceipt(project, m.Value.ID, model.Wakes) || s.hasReceipt(project, m.Value.ID, model.Sleeps)
		if isTold || m.Own && s.failureToWake(session.Ref) == nil {
			continue
		}
		receipt := model.Receipt{Message: m.Value.ID, State: model.Sleeps}
		if s.mayWake(m) && s.whyUnwakeable(session.Session) == "" {
			if _, byCommand := s.wakerOf(session.Ref); byCommand && session.Interrupted {
				continue // only the attempt will show
			}
			receipt.State = model.Wakes
		}
		s.env.Report(s.env.Bus.Publish(project, kv.Receipts.Put(receipt)))
	}
}

func (s *Service) hasReceipt(project, id string, state model.Delivery) bool {
	_, written := kv.Receipts.Get(s.env.View, project, id+"/"+string(state))
	return written
}

// checkTerminals corrects the outlook of the messages that were to wake a session whose terminal has just left it.
func (s *Service) checkTerminals(ctx context.Context, sent []api.Mail) {
	for i, m := range sent {
		if m.Outlook != api.OutlookWoken {
			continue
		}
		s.deps.Sessions.AwaitTerminal(ctx, m.To)
		if recipient, _ := s.deps.Sessions.Get(m.To); !recipient.Live() {
			sent[i].Outlook = s.outlook(m.Message, recipient.Session)
		}
	}
}

// checkAttempts corrects the outlook of the messages for which this host has failed to start a turn, and says why.
func (s *Service) checkAttempts(c *service.Call, project string, sent []api.Mail) {
	ctx, cancel := context.WithTimeout(c.Ctx, forecastTimeout)
	defer cancel()
	for i, m := range sent {
		if _, byCommand := s.wakerOf(m.To); !byCommand || m.Outlook != api.OutlookWoken {
			continue
		}
		has := func(state model.Delivery) bool { return s.hasReceipt(project, m.ID, state) }
		// Without word, the outlook stays.
		_ = s.env.View.Wait(ctx, func() bool { return has(model.Sleeps) || has(model.Delivered) || has(model.Seen) })
		if failure := s.failureToWake(m.To); failure != nil {
			recipient, _ := s.deps.Sessions.Get(m.To)
			sent[i].Outlook = s.outlook(m.Message, recipient.Session)
			c.Notice("%s did not wake, since %s", m.To, failure)
		}
	}
}

// hearForecasts corrects the outlook of the messages that are to wake other hosts' sessions.
func (s *Service) hearForecasts(ctx context.Context, recipients []model.Session, sent []api.Mail) {
	ctx, cancel := context.WithTimeout(ctx, forecastTimeout)
	defer cancel()
	for i, recipient := range recipients {
		m := &sent[i]
		isLive := slices.Contains([]api.Outlook{api.OutlookIdle, api.OutlookWorking, api.OutlookWaiting, api.OutlookUnhooked}, m.Outlook)
		if !m.Wake || !recipient.Remote || !isLive {
			continue
		}
		has := func(state model.Delivery) bool { return s.hasReceipt(recipient.ProjectID, m.ID, state) }
		_ = s.env.View.Wait(ctx, func() bool { // without word, the outlook stays
			return has(model.Held) || has(model.Wakes) || has(model.Sleeps) || has(model.Delivered) || has(model.Seen)
		})
		switch {
		case has(model.Held):
			m.State, m.Outlook = model.Held, api.OutlookHeld
		case recipient.State == model.StateIdle && (has(model.Wakes) || has(model.Delivered) || has(model.Seen)):
			m.Outlook = api.OutlookWoken
		}
	}
}

// WhyUnwakeable says why a message will not wake a session of this host once its turn has ended, or is "".
func (s *Service) WhyUnwakeable(ref string) string {
	session, _ := s.deps.Sessions.Get(ref)
	if !session.Live() {
		return "it is not running"
	}
	if session.Waiting { // some agents do not report the person's answer, so this may be the very call that asks
		session.State, session.Waiting = model.StateWorking, false
	}
	return s.whyUnwakeable(session.Session)
}
