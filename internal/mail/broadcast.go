package mail

import (
	"slices"
	"time"

	"agentsync/internal/model"
	"agentsync/internal/text"
	"agentsync/kv"
)

// stragglers is how long after the hub's return the other hosts may take to come back to it.
const stragglers = 2 * time.Minute

// broadcast is a message to everybody that was sent while the hub was away,
// and so is still owed to the sessions that this host had not heard of.
type broadcast struct {
	Message model.Message
	In      model.Sources
	Reached []string
	Back    time.Time // when the hub was there again
}

func (s *Service) keepBroadcast(project string, message model.Message, in model.Sources, reached []model.Session) error {
	message.ID = text.NewID()
	refs := model.Map(reached, func(session model.Session) string { return session.Ref })
	kept := broadcast{Message: message, In: in, Reached: append([]string{message.From}, refs...)}
	s.broadcastsMu.Lock()
	defer s.broadcastsMu.Unlock()
	owed, _ := s.broadcasts.Get(project)
	return s.broadcasts.Set(project, append(owed, kept))
}

func (s *Service) spreadBroadcasts() {
	if !s.deps.Sharing.Connected() {
		return
	}
	s.broadcastsMu.Lock()
	defer s.broadcastsMu.Unlock()
	for _, project := range s.env.View.Projects() {
		if owed, _ := s.broadcasts.Get(project); len(owed) > 0 {
			s.env.Report(s.spread(project, owed))
		}
	}
}

func (s *Service) spread(project string, owed []broadcast) error {
	now, changed := time.Now(), false
	roster := s.env.View.Roster(project, now)
	var drafts []model.Draft
	for i := range owed {
		b := &owed[i]
		if b.Back.IsZero() {
			b.Back, changed = now, true
		}
		for _, session := range roster {
			if !session.Remote || !session.Live() || session.Started.After(b.Message.Sent) || slices.Contains(b.Reached, session.Ref) {
				continue
			}
			m := b.Message
			m.ID, m.To = text.Hash(m.ID, session.Ref)[:12], session.Ref // the same again after a crash
			drafts, b.Reached = append(drafts, model.From(b.In, kv.Messages.Put(m))...), append(b.Reached, session.Ref)
		}
	}
	open := model.Filter(owed, func(b broadcast) bool { return now.Sub(b.Back) < stragglers })
	if !changed && len(drafts) == 0 && len(open) == len(owed) {
		return nil
	}
	if err := s.env.Bus.Publish(project, drafts...); err != nil {
		return err
	}
	return s.broadcasts.Set(project, open)
}
