package overview

import (
	"context"
	"fmt"
	"slices"
	"time"

	"agentsync/internal/alerts"
	"agentsync/internal/api"
	"agentsync/internal/checkouts"
	"agentsync/internal/landing"
	"agentsync/internal/mail"
	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/internal/sessions"
	"agentsync/internal/tasks"
	"agentsync/internal/team"
	"agentsync/internal/team/sharing"
	"agentsync/kv"
)

// Deps are what the service uses.
type Deps struct {
	Sharing   *sharing.State
	Sessions  *sessions.Service
	Checkouts *checkouts.Service
	Gate      *team.Gate
	Team      *team.Service
	Mail      *mail.Service
	Claims    *tasks.Claims
	Tasks     *tasks.Service
	Landing   *landing.Service
	Trials    *landing.Trials
	Alerts    *alerts.Service
	Mirror    *Mirror
}

// Service has no state of its own.
type Service struct {
	env     *service.Env
	deps    Deps
	started time.Time
}

// New makes the service.
func New(env *service.Env, deps Deps) *Service {
	return &Service{env: env, deps: deps, started: time.Now()}
}

// FirstScreen returns the sessions, conflicts and open tasks of a project, or of all.
func (s *Service) FirstScreen(c *service.Call, args api.ListArgs) (screen api.FirstScreen, err error) {
	screen = api.FirstScreen{
		Project: c.Project.Name, Caller: c.Caller, Conflicts: []model.Conflict{}, Tasks: []api.Task{}, Messages: []api.Mail{},
	}
	projects := []string{c.Project.ID}
	if args.All {
		screen.Project, projects = "", s.env.ActiveProjects()
	}
	for _, project := range projects {
		s.deps.Checkouts.Inspect(c, project, false)
		found, err := s.deps.Alerts.Conflicts(c, project)
		if err != nil {
			return screen, err
		}
		screen.Conflicts = append(screen.Conflicts, found...)
		isOpen := func(task api.Task) bool { return !task.Done }
		screen.Tasks = append(screen.Tasks, model.Filter(s.deps.Tasks.Standing(project), isOpen)...)
		screen.Messages = append(screen.Messages, mail.Report(s.env.View.Unread(project, s.env.Person()))...)
	}
	if !args.All {
		screen.Landing = s.deps.Trials.Verdict(c.Ctx, c.Project.ID)
	}
	screen.Listing, err = s.List(c, args)
	return screen, err
}

// List returns sessions, and tells the caller of those whose words stay on this host.
func (s *Service) List(c *service.Call, args api.ListArgs) (api.Listing, error) {
	listing, err := s.deps.Sessions.List(c, args)
	for _, live := range model.Filter(listing.Sessions, model.Session.Live) {
		if reason := s.deps.Gate.Silenced(live.ProjectID, s.deps.Gate.Visits(live.Ref)); reason != "" && !live.Remote {
			c.Notice("other hosts do not get the title and words of %s: %s", model.ShortRef(live.Ref), reason)
		}
	}
	return listing, err
}

// Preview lists the facts and the code that a share of the caller's project would start with.
func (s *Service) Preview(c *service.Call, args api.ShareArgs) (api.Outgoing, error) {
	outgoing, share, err := s.deps.Team.Preview(c, args, s.deps.Claims.Own(c.Project.ID))
	if err == nil && share.Code && outgoing.InGit {
		outgoing.Checkouts, err = s.deps.Landing.Preview(c, share)
	}
	return outgoing, err
}

// Glance counts for a status line: for one session if it is known, and otherwise for the project.
func (s *Service) Glance(c *service.Call, args api.RefArgs) (counts api.Counts, err error) {
	project, ref := c.Project.ID, c.Caller
	roster := s.env.View.Roster(project, time.Now())
	if i := slices.IndexFunc(roster, func(m model.Session) bool { return m.ID == args.Ref || m.Ref == args.Ref }); i >= 0 {
		ref = roster[i].Ref
	}
	for _, session := range roster {
		if session.Live() && session.Ref != ref {
			counts.Peers++
		}
		if session.Ref == ref || ref == "" && session.Live() && !session.Remote {
			counts.Unread += len(s.env.View.Unread(project, session.Ref))
		}
	}
	counts.ForUser = len(s.env.View.Unread(project, s.env.Person()))
	if ref == "" {
		counts.Unread += counts.ForUser
	}
	s.deps.Checkouts.Inspect(c, project, false)
	found, err := s.deps.Alerts.Conflicts(c, project)
	for _, conflict := range found {
		if !conflict.Muted && (ref == "" || slices.Contains(conflict.Sessions, ref)) {
			counts.Conflicts++
		}
	}
	return counts, err
}

// Sync brings the bus up to date for a client that will read it.
func (s *Service) Sync(c *service.Call, args api.SyncArgs) (api.Scope, error) {
	scope := api.Scope{
		Project: c.Project.ID, Writer: s.env.Writer, Caller: c.Caller, Names: map[string]string{}, Keepers: map[string]model.Keepers{},
		Owners: s.env.Owners,
	}
	for _, project := range s.env.Projects.All() {
		scope.Names[project.ID] = project.Name
	}
	projects, asked := []string{c.Project.ID}, []string{c.Place.Root}
	isSealedOther := func(project string) bool { return project != c.Project.ID && s.deps.Sharing.IsSealed(project) }
	if args.All && c.Caller != "" && slices.ContainsFunc(s.env.View.Projects(), isSealedOther) {
		c.Notice("this is %s alone, since another project is sealed; a session that names that one then shares no words outside it", c.Project.Name)
	} else if args.All {
		scope.Project, projects, asked = "", s.env.ActiveProjects(), nil
	}
	for _, project := range projects {
		s.deps.Checkouts.Inspect(c, project, args.Sweep, asked...)
		scope.Keepers[project] = s.env.View.Keepers(project)
	}
	if slices.Contains(args.Topics, api.TopicConflict) {
		s.deps.Alerts.NoticeGaps(c)
	}
	var err error
	scope.Positions, err = s.deps.Mirror.Sync(scope.Project, args.Topics)
	scope.Hidden = s.deps.Gate.HiddenFrom(c, c.Project.ID)
	return scope, err
}

// Roster gives the refs of the project's recent sessions, on every host.
func (s *Service) Roster(c *service.Call, _ api.None) (refs []string, _ error) {
	kv.Sessions.Each(s.env.View, c.Project.ID, func(item kv.Item[model.Session]) { refs = append(refs, item.Value.Ref) })
	return refs, nil
}

// Watch returns the project's revision, once it differs from the one given.
func (s *Service) Watch(c *service.Call, known api.Revision) (revision api.Revision, err error) {
	differs := func() bool {
		revision = s.revisionOf(c.Project.ID)
		return revision != known
	}
	for c.Ctx.Err() == nil {
		// No fact announces a trial, a new project or the loss of the hub.
		ctx, cancel := context.WithTimeout(c.Ctx, service.Tick)
		err := s.env.View.Wait(ctx, differs)
		cancel()
		if err == nil {
			return revision, nil
		}
	}
	return revision, c.Ctx.Err()
}

// revisionOf holds the time of the node's start, since the view counts from there.
func (s *Service) revisionOf(project string) api.Revision {
	hasTable := func(spec *model.KindSpec) bool { return spec.Table != model.NoTable }
	count := s.env.View.Revision(project, model.KindsWhere(hasTable)...)
	for _, other := range s.env.View.Projects() {
		count += s.env.View.Revision(other,
			model.KindSession, model.KindMessage, model.KindReceipt, model.KindBreakage, model.KindResolution)
	}
	isStale := !s.deps.Team.StaleSince(project).IsZero()
	trials := s.deps.Trials.Revision()
	return api.Revision(fmt.Sprint(s.started.UnixNano(), count, trials, len(s.env.Projects.All()), isStale))
}
