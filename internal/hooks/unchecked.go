package hooks

import (
	"slices"
	"time"

	"agentsync/conflicts"
	"agentsync/internal/alerts"
	"agentsync/internal/checkouts"
	"agentsync/internal/model"
	"agentsync/internal/self"
)

// watchCheck remembers the edits that go ahead unchecked: because the check was
// cut short, or because what it found does not reach the agent.
func (s *Service) watchCheck(h *hook, complete, found bool) {
	late := time.Now().After(h.deadline)
	if !complete && !late { // a hook that gets no answer counts itself
		self.NoteMissed(s.env.Home)
	}
	if finish := h.OnAck; !complete || found && late {
		s.noteUnchecked(h)
	} else if found && finish != nil {
		h.OnAck = func(passedOn bool) {
			if !passedOn {
				s.noteUnchecked(h)
			}
			finish(passedOn)
		}
	}
}

func (s *Service) noteUnchecked(h *hook) {
	paths, _ := s.unchecked.Get(h.listener())
	for _, edit := range h.Edits {
		path := checkouts.ResolveLinks(edit).Path
		if c := s.checkoutHolding(h.session, path); c != nil {
			inside, _ := c.Place.Rel(path)
			paths = model.Union(paths, inside)
		}
	}
	s.env.Report(s.unchecked.Set(h.listener(), paths))
}

// addUnchecked says which unchecked edits some news is about. It adds the claims that
// they crossed, which the news may lack: told before, or hidden by a graver conflict.
func (s *Service) addUnchecked(b *bulletin, to listener, reader alerts.Reader, world conflicts.World, news []model.Conflict) {
	var late []string
	var hidden []model.Conflict
	paths, _ := s.unchecked.Get(to)
	for _, path := range paths {
		for _, crossed := range model.Filter(s.deps.Alerts.Trespasses(b.ctx, world, to.ref, path), s.isAudible) {
			if !slices.ContainsFunc(news, func(c model.Conflict) bool { return c.ID == crossed.ID && c.Kind == crossed.Kind }) {
				hidden = append(hidden, crossed)
			}
		}
		if slices.ContainsFunc(slices.Concat(news, hidden), func(c model.Conflict) bool { return c.Path == path }) {
			late = append(late, path)
		}
	}
	if len(late) == 0 {
		return
	}
	b.forModel = append(b.forModel, reader.Unchecked(late))
	if len(hidden) > 0 {
		b.forModel = append(b.forModel, reader.Conflicts(hidden))
	}
	rest := model.Filter(paths, func(path string) bool { return !slices.Contains(late, path) })
	b.delivery.OnSuccess(func() { s.env.Report(s.unchecked.Set(to, rest)) })
}
