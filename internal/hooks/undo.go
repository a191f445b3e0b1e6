package hooks

import (
	"slices"
	"strings"
	"time"

	"agentsync/internal/alerts"
	"agentsync/internal/index"
	"agentsync/internal/model"
)

// news is what it takes to undo the answers that a session was given since some time. Without Sent, there are none.
type news struct {
	Sent    time.Time
	Markers int // how often model.Marker is in them

	// What the session knew before.
	Told      alerts.Told
	Blind     map[string]bool
	Unchecked []string

	Messages, Resolutions, Notices []string
}

func (s *Service) newsFromNow(ref string) news {
	n := news{Sent: time.Now()}
	n.Told, _ = s.told.Get(listener{ref: ref})
	n.Blind, _ = s.toldBlind.Get(ref)
	n.Unchecked, _ = s.unchecked.Get(listener{ref: ref})
	return n
}

func (n *news) add(b *bulletin) {
	n.Markers += strings.Count(b.text(), model.Marker)
	n.Messages = model.Union(n.Messages, b.delivery.Messages()...)
	n.Resolutions = model.Union(n.Resolutions, b.resolutions...)
	n.Notices = model.Union(n.Notices, b.notices...)
}

func (n *news) isAfter(entry index.Entry) bool {
	return !entry.Time.IsZero() && entry.Time.Before(n.Sent.Truncate(time.Millisecond))
}

// isAnsweredBy reports whether an entry shows that the model has run since.
func (n *news) isAnsweredBy(entry index.Entry) bool {
	byModel := []model.EntryKind{model.EntryReply, model.EntryEdit, model.EntryCommand, model.EntryRead, model.EntrySearch}
	return !n.isAfter(entry) && slices.Contains(byModel, entry.Kind)
}

func (s *Service) undo(ref string, n news) {
	s.env.Report(s.deps.Mail.TakeBack(n.Messages...))
	s.env.Report(s.told.Set(listener{ref: ref}, n.Told))
	s.env.Report(s.toldBlind.Set(ref, n.Blind))
	s.env.Report(s.unchecked.Set(listener{ref: ref}, n.Unchecked))
	untold, _ := s.untold.Get(ref)
	s.env.Report(s.untold.Set(ref, model.Union(untold, n.Notices...)))
	for _, id := range n.Resolutions {
		s.env.Report(s.heard.Set(heardKey{ref, id}, false))
	}
}
