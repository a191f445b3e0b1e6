package hooks

import (
	"cmp"
	"context"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"agentsync/adapters"
	"agentsync/internal/alerts"
	"agentsync/internal/checkouts"
	"agentsync/internal/config"
	"agentsync/internal/git"
	"agentsync/internal/mail"
	"agentsync/internal/model"
	"agentsync/internal/sessions"
)

// beforeTool tests a proposed edit or command. Agents show added context only
// after the tool has run, so the one way to speak first is to refuse.
func (s *Service) beforeTool(ctx context.Context, h *hook) adapters.HookAnswer {
	reader, found, complete := s.foresee(ctx, h)
	defer s.watchCheck(h, complete, len(found) > 0)
	hazard, warning := s.findHazards(ctx, h)
	if len(found) == 0 && warning == "" {
		return adapters.HookAnswer{}
	}
	// Without a turn the answer is given all the same, and nothing is recorded of it.
	delivery := s.deps.Mail.Deliver(h.Call, h.session.Ref, mail.HookTurn)
	if warning != "" {
		policy := s.env.Config.Conflicts.Git
		s.spendPass(h, hazard)
		if s.stops(h, policy, hazard, delivery) {
			return adapters.HookAnswer{Refusal: alerts.HazardRefusal(warning, policy == config.Block)}
		}
		if h.CanInform && (policy == config.Warn || !h.CanRefuse) {
			return adapters.HookAnswer{Context: warning}
		}
	}
	return s.answerEdit(h, reader, found, delivery)
}

func (s *Service) answerEdit(h *hook, reader alerts.Reader, found []model.Conflict, delivery *mail.Delivery) adapters.HookAnswer {
	told, _ := s.told.Get(h.listener())
	var stopping, news []model.Conflict
	blocked := false
	for _, conflict := range found {
		policy := s.env.Config.Conflicts.Policy(conflict.Kind)
		repeated := slices.ContainsFunc(news, func(c model.Conflict) bool { return c.ID == conflict.ID })
		switch {
		case s.stops(h, policy, reasonOf(conflict), delivery):
			stopping = append(stopping, conflict)
			blocked = blocked || policy == config.Block
		case !repeated && told.IsNews(conflict, time.Time{}):
			news = append(news, conflict)
		}
	}
	switch {
	case len(stopping) > 0:
		delivery.OnSuccess(func() { s.markTold(h.listener(), stopping, nil) })
		return adapters.HookAnswer{Refusal: reader.Refusal(stopping, blocked)}
	case len(news) > 0 && h.CanInform && delivery != nil:
		delivery.OnSuccess(func() { s.markTold(h.listener(), news, nil) })
		answer := adapters.HookAnswer{Context: reader.Conflicts(news)}
		if reader.ShowsUser {
			answer.ForUser = reader.ForUser(news)
		}
		return answer
	}
	return adapters.HookAnswer{}
}

// foresee returns the conflicts that the proposed edits would cause or deepen, the gravest first.
func (s *Service) foresee(ctx context.Context, h *hook) (reader alerts.Reader, found []model.Conflict, complete bool) {
	complete = true
	for _, edit := range h.Edits {
		edit = checkouts.ResolveLinks(edit)
		c := s.checkoutHolding(h.session, edit.Path)
		if c == nil {
			continue
		}
		caused, inTime := s.deps.Alerts.Foresee(ctx, c, h.session.Ref, edit)
		complete = complete && inTime
		caused = model.Filter(caused, func(conflict model.Conflict) bool {
			return s.isAudible(conflict) && (!conflict.Quiet || conflict.Kind == model.ConflictClaim)
		})
		if len(caused) > 0 {
			found = append(found, caused...)
			reader = s.reader(ctx, h.session.Session, c.Project, s.deps.Alerts.World(c.Project))
			reader.Before, reader.ShowsUser = true, h.CanShow && h.Thread.Subagent == ""
		}
	}
	slices.SortStableFunc(found, func(a, b model.Conflict) int { return cmp.Compare(b.Kind.Rank(), a.Kind.Rank()) })
	return reader, found, complete
}

// checkoutHolding also finds a checkout in which the session has not worked yet.
func (s *Service) checkoutHolding(session sessions.Local, path string) *checkouts.Checkout {
	if place := git.Locate(filepath.Dir(path)); place.InGit() {
		return s.deps.Checkouts.At(place.Root)
	}
	root, _ := git.RootHolding(session.Roots, path)
	return s.deps.Checkouts.At(root)
}

func (h *hook) parseHazards() []Hazard {
	return Hazards(runtime.GOOS, h.Command, h.commandDir(), func(dir, name string) string {
		line, _ := git.Runner{Dir: dir}.Find(h.Ctx, "config", "alias."+name) // then the command cannot find it either
		return line
	})
}
