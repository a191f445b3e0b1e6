package overview

import (
	"cmp"
	"slices"
	"time"

	"agentsync/internal/api"
	"agentsync/internal/git"
	"agentsync/internal/mail"
	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/kv"
)

// Attention says what waits for the person, in every project.
func (s *Service) Attention(c *service.Call, _ api.None) (api.Desk, error) {
	desk := api.Desk{Person: s.env.Person(), Current: c.Project.ID, StaleSince: s.deps.Team.StaleSince(c.Project.ID)}
	for _, project := range s.env.Projects.All() {
		here := slices.IndexFunc(project.Dirs, git.IsFolder)
		if here < 0 {
			continue
		}
		desk.Projects = append(desk.Projects, api.KnownProject{ID: project.ID, Name: project.Name, Dir: project.Dirs[here]})
		broken, err := s.brokenWork(c, project.ID)
		if err != nil {
			return desk, err
		}
		desk.Needs = slices.Concat(desk.Needs, s.messages(project.ID), broken)
	}
	stopped, err := s.stoppedSessions(c, desk.Projects)
	desk.Needs = append(desk.Needs, stopped...)
	order := []api.NeedKind{api.NeedPermission, api.NeedQuestion, api.NeedMessage, api.NeedApproval, api.NeedLimit, api.NeedBroken}
	slices.SortStableFunc(desk.Needs, func(a, b api.Need) int {
		return cmp.Or(slices.Index(order, a.Kind)-slices.Index(order, b.Kind), a.Since.Compare(b.Since), cmp.Compare(a.Project, b.Project))
	})
	slices.SortFunc(desk.Projects, func(a, b api.KnownProject) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Dir, b.Dir))
	})
	return desk, err
}

// stoppedSessions are the person's own, on any host, but for those whose work another has taken over.
func (s *Service) stoppedSessions(c *service.Call, projects []api.KnownProject) (needs []api.Need, err error) {
	var stopped []model.Session
	now := time.Now()
	for _, project := range projects {
		successors := s.env.Successors(project.ID)
		for _, session := range s.env.View.Roster(project.ID, now) {
			isStopped := session.Waiting || session.Limited(now) && successors[session.Ref] == ""
			isListed := func(other model.Session) bool { return other.Ref == session.Ref } // it may work in several projects
			if isStopped && session.Owner == s.env.Owner && !slices.ContainsFunc(stopped, isListed) {
				session.ProjectID = project.ID
				stopped = append(stopped, session)
			}
		}
	}
	err = s.deps.Sessions.SuggestAgents(c.Ctx, stopped)
	for _, session := range stopped {
		need := api.Need{Kind: api.NeedLimit, Project: session.ProjectID, Since: session.Updated, Session: &session}
		if session.Waiting {
			need.Kind = api.NeedPermission
		}
		requests := s.deps.Sessions.RequestsOf(session.Ref)
		if len(requests) == 0 {
			needs = append(needs, need)
		}
		for _, request := range requests {
			need.Kind, need.Since, need.Request = api.NeedPermission, request.Since, &request
			if request.Question != "" {
				need.Kind = api.NeedQuestion
			}
			needs = append(needs, need)
		}
	}
	return needs, err
}

func (s *Service) messages(project string) (needs []api.Need) {
	for _, m := range mail.Report(s.env.View.Unread(project, s.env.Person())) {
		needs = append(needs, api.Need{Kind: api.NeedMessage, Project: project, Since: m.Sent, Message: &m})
	}
	for _, m := range s.deps.Mail.Held(project) {
		needs = append(needs, api.Need{Kind: api.NeedApproval, Project: project, Since: m.Sent, Message: &m})
	}
	return needs
}

// brokenWork is the person's work that fails the check.
func (s *Service) brokenWork(c *service.Call, project string) (needs []api.Need, err error) {
	if len(kv.Breakages.All(s.env.View, project)) == 0 {
		return nil, nil // which spares most projects an analysis
	}
	found, err := s.deps.Alerts.Conflicts(c, project)
	for _, conflict := range found {
		isOwn := conflict.Sides[0].Owner == s.env.Owner || conflict.Sides[1].Owner == s.env.Owner
		if conflict.Kind == model.ConflictBroken && !conflict.Muted && isOwn {
			needs = append(needs, api.Need{Kind: api.NeedBroken, Project: project, Conflict: &conflict})
		}
	}
	return needs, err
}
