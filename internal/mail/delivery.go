package mail

import (
	"errors"
	"time"

	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/kv"
)

// How long a delivery waits for its turn.
const (
	// HookTurn is for a hook, which must not hold its agent up.
	HookTurn = 50 * time.Millisecond
	// patientTurn outlasts a client that neither acknowledges nor hangs up.
	patientTurn = 20 * time.Second
)

// turn keeps deliveries to one session from overtaking each other: parallel
// tool calls run hooks at once, and each would tell the same news.
type turn struct {
	held  chan struct{}
	users int // guarded by Service.mu
}

// Delivery is one answer on its way to a session. A nil one does nothing.
type Delivery struct {
	effects  []func()
	expected []string
	messages []model.Message // the unread ones in it
	release  func()
}

// OnSuccess adds what is to be recorded once the session has the answer.
func (d *Delivery) OnSuccess(effect func()) {
	if d != nil {
		d.effects = append(d.effects, effect)
	}
}

// Messages returns the ids of the unread messages in it.
func (d *Delivery) Messages() []string {
	if d == nil {
		return nil
	}
	return model.Map(d.messages, func(m model.Message) string { return m.ID })
}

// include makes mail part of a delivery.
func (s *Service) include(d *Delivery, mail []kv.Mail) {
	if d == nil {
		return
	}
	for _, m := range model.Filter(mail, isUnread) {
		d.messages = append(d.messages, m.Value)
		s.deps.Sessions.Visit(m.Value.To, s.deps.Sessions.RootsIn(m.Fact.Project, m.Fact.In)...)
	}
	d.OnSuccess(func() { s.env.Report(s.mark(mail, model.Delivered)) })
}

// finish records the effects if the answer was passed on, and lets the next delivery begin.
func (d *Delivery) finish(passedOn bool) {
	defer d.release()
	if passedOn {
		d.record()
	}
}

func (d *Delivery) record() {
	for _, effect := range d.effects {
		effect()
	}
}

// Deliver makes a call's answer a delivery to a session, which ends when the
// client acknowledges it or goes. It returns nil if another does not end in time.
func (s *Service) Deliver(c *service.Call, ref string, timeout time.Duration) *Delivery {
	delivery := s.begin(ref, timeout)
	if delivery != nil {
		c.OnAck = delivery.finish
	}
	return delivery
}

func (s *Service) begin(ref string, timeout time.Duration) *Delivery {
	session, _ := s.deps.Sessions.Get(ref)
	for _, former := range session.Replaces { // its watch may be too late for this delivery
		s.takeBackIfEnded(former)
	}
	s.mu.Lock()
	if s.turns[ref] == nil {
		s.turns[ref] = &turn{held: make(chan struct{}, 1)}
	}
	t := s.turns[ref]
	t.users++
	s.mu.Unlock()
	leave := func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		t.users--
		if t.users == 0 {
			delete(s.turns, ref)
		}
	}
	select {
	case t.held <- struct{}{}:
		return &Delivery{release: func() {
			<-t.held
			leave()
		}}
	case <-time.After(timeout):
		leave()
		return nil
	}
}

// HandOver has a call's result count as the delivery of a message, and returns the message for it.
func (s *Service) HandOver(c *service.Call, m kv.Mail) api.Mail {
	delivery := s.DeliverResult(c, m.Value.To, patientTurn)
	s.include(delivery, []kv.Mail{m})
	delivery.expectMessages()
	return reportTo(c, []kv.Mail{m})[0]
}

// TakeBack makes messages unread again that turn out not to have reached their session's model.
func (s *Service) TakeBack(ids ...string) (failures error) {
	if len(ids) == 0 {
		return nil
	}
	for _, project := range s.env.View.Projects() {
		var drafts []model.Draft
		for _, id := range ids {
			for _, state := range []model.Delivery{model.Delivered, model.Seen} {
				if s.hasReceipt(project, id, state) {
					drafts = append(drafts, kv.Receipts.Put(model.Receipt{Message: id, State: state, TakenBack: true}))
				}
			}
		}
		if len(drafts) > 0 {
			failures = errors.Join(failures, s.env.Bus.Publish(project, drafts...))
		}
	}
	return failures
}

// Announces reports whether a message has reached its recipient, or will wake it by itself.
func (s *Service) Announces(m kv.Mail) bool { return isRead(m) || s.mayWake(m) }
