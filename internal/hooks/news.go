package hooks

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agentsync/adapters"
	"agentsync/internal/alerts"
	"agentsync/internal/api"
	"agentsync/internal/mail"
	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/internal/sessions"
)

// newsTimeout is how long news that goes by another route than a hook waits for the conflicts.
const newsTimeout = time.Second

// bulletin gathers what one answer tells a session.
type bulletin struct {
	ctx       context.Context // bounds the wait for git
	session   sessions.Local
	snapshots map[string]*alerts.Snapshot // by project
	current   bool                        // no snapshot is out of date
	showsUser bool
	delivery  *mail.Delivery

	forModel, forUser []string
	resolutions       []string // the ids of those that it tells
	notices           []string // the lines that cannot be worked out again once they are told
}

// newBulletin reads a session's projects before its delivery begins, so that no other delivery waits for that.
func (s *Service) newBulletin(ctx context.Context, session sessions.Local) *bulletin {
	b := &bulletin{ctx: ctx, session: session, snapshots: map[string]*alerts.Snapshot{}, current: true}
	for _, project := range session.Projects {
		snapshot, current := s.deps.Alerts.Of(ctx, project, session)
		b.snapshots[project] = snapshot
		b.current = b.current && current
	}
	return b
}

func (b *bulletin) text() string { return strings.Join(b.forModel, "\n") }

func (s *Service) hookNews(ctx context.Context, h *hook) adapters.HookAnswer {
	// To speak as a turn ends is to prolong it, which only a message is worth.
	if h.Phase == adapters.PhaseStop && (h.Thread.Subagent != "" || !s.deps.Mail.HasNews(h.session)) {
		return adapters.HookAnswer{}
	}
	if h.Thread.Subagent == "" && s.steers(h) {
		return adapters.HookAnswer{}
	}
	b := s.newBulletin(ctx, h.session)
	b.showsUser, b.delivery = h.CanShow, s.deps.Mail.Deliver(h.Call, h.session.Ref, mail.HookTurn)
	switch {
	case b.delivery == nil:
	case h.Thread.Subagent != "": // a subagent hears only of its own edit; its session hears of everything
		b.showsUser = false
		s.addAlerts(b, h.listener(), h.edited)
	case h.Scripted && s.deps.Mail.Shows(h.session.Ref, h.Output): // the next hook will know whether the script printed it
	case h.Phase == adapters.PhaseAfterTool && s.deps.Mail.IsPrinting(h.session.Ref): // that command's own hook will know
	case h.Phase == adapters.PhaseStart:
		b.forModel = s.greeting(h.session.Session, b.delivery)
		if h.Retraction != adapters.RetractsUnrecorded { // otherwise the first prompt carries the news
			s.addOpeningNews(b)
		}
	case h.Phase == adapters.PhasePrompt, h.Retraction == adapters.RetractsTurn:
		s.addCarriedNews(b, h)
	default:
		s.addNews(b)
	}
	return adapters.HookAnswer{Context: b.text(), ForUser: strings.Join(b.forUser, "\n")}
}

// edited reports whether the hook's tool call changed a conflict's file.
func (h *hook) edited(conflict model.Conflict) bool {
	return slices.ContainsFunc(h.Edits, func(edit model.Edit) bool {
		return strings.HasSuffix(filepath.ToSlash(edit.Path), "/"+conflict.Path)
	})
}

// News goes along with the result of an MCP tool, for a session whose hooks pass none on.
func (s *Service) News(c *service.Call, _ api.None) (string, error) {
	session, known := s.deps.Sessions.Get(s.deps.Sessions.Identify(c))
	if !known || session.Informed {
		return "", nil
	}
	ctx, cancel := context.WithTimeout(c.Ctx, newsTimeout)
	defer cancel()
	b := s.newBulletin(ctx, session)
	b.delivery = s.deps.Mail.DeliverResult(c, session.Ref, mail.HookTurn)
	if b.delivery != nil {
		s.addNews(b)
		b.delivery.Expect(b.text())
	}
	return b.text(), nil
}

// Compose words all that a session has yet to hear, for a wake-up.
func (s *Service) Compose(session sessions.Local, delivery *mail.Delivery) string {
	ctx, cancel := context.WithTimeout(s.workers.Ctx, newsTimeout)
	defer cancel()
	b := s.newBulletin(ctx, session)
	b.delivery = delivery
	s.addCarriedNews(b, nil)
	return b.text()
}

func (s *Service) addNews(b *bulletin) {
	s.addAlerts(b, listener{ref: b.session.Ref}, func(model.Conflict) bool { return true })
	s.addResolutions(b)
	s.addNotices(b)
	b.forModel = append(b.forModel, s.blindSpots(b.session, b.delivery)...)
	if messages := s.deps.Mail.News(b.session, b.delivery); messages != "" {
		b.forModel = append(b.forModel, messages)
	}
}

// addNotices tells of the claims that the session has lost.
func (s *Service) addNotices(b *bulletin) {
	ref := b.session.Ref
	if b.notices, _ = s.untold.Get(ref); len(b.notices) > 0 {
		b.delivery.OnSuccess(func() { s.env.Report(s.untold.Set(ref, nil)) })
	}
	for _, project := range b.session.Projects {
		if lost, release := s.deps.Claims.Lost(project, ref); len(lost) > 0 {
			b.notices = model.Union(b.notices, lost...)
			b.delivery.OnSuccess(release)
		}
	}
	b.forModel = append(b.forModel, b.notices...)
}

// greeting says who else is here. An agent that runs two sets of hooks starts
// a session twice, and is greeted once.
func (s *Service) greeting(session model.Session, delivery *mail.Delivery) (lines []string) {
	if greeted, _ := s.greeted.Get(session.Ref); time.Since(greeted).Abs() < time.Second || session.ProjectID == "" {
		return nil
	}
	now := time.Now()
	reader := s.readerAmong(s.env.Roster(session.ProjectID, now), session)
	others := model.Filter(s.env.View.Roster(session.ProjectID, now), func(m model.Session) bool { return m.Live() && m.Ref != session.Ref })
	for _, line := range []string{reader.Company(others), s.deps.Handoff.OfferTask(session)} {
		if line != "" {
			lines = append(lines, line)
		}
	}
	if len(lines) > 0 {
		delivery.OnSuccess(func() { s.env.Report(s.greeted.Set(session.Ref, time.Now())) })
	}
	return lines
}
