package sessions

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"agentsync/internal/api"
	"agentsync/internal/git"
	"agentsync/internal/index"
	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/internal/text"
	"agentsync/kv"
)

// List returns sessions, the live ones first and then the latest, and numbers their rows for the caller.
func (s *Service) List(c *service.Call, args api.ListArgs) (api.Listing, error) {
	listing, err := s.selectSessions(c, args)
	if err != nil {
		return listing, err
	}
	if args.All && !c.IsPerson() {
		s.Show(c, s.RootsBehind(listing.Sessions...)...)
	}
	s.addWaits(listing.Sessions)
	if !args.Unnumbered {
		s.env.Report(s.rows.remember(c, listing.Sessions))
	}
	if err := s.SuggestAgents(c.Ctx, listing.Sessions); err != nil {
		return listing, err
	}
	listing.Problems, err = s.deps.Stores.Reader.Problems(c.Ctx)
	return listing, err
}

func (s *Service) addWaits(listed []model.Session) {
	byProject := map[string]map[string][]string{}
	for i, session := range listed {
		listed[i].WaitsFor = nil // another host may have put anything there
		if !session.Live() {
			continue
		}
		if byProject[session.ProjectID] == nil {
			byProject[session.ProjectID] = s.env.View.WaitsFor(session.ProjectID)
		}
		listed[i].WaitsFor = byProject[session.ProjectID][session.Ref]
		for _, request := range s.RequestsOf(session.Ref) {
			listed[i].WaitsFor = append(slices.Clip(listed[i].WaitsFor), request.String())
		}
	}
}

func (s *Service) selectSessions(c *service.Call, args api.ListArgs) (api.Listing, error) {
	filter := index.Filter{Agent: args.Agent, Roots: []string{}}
	for _, pinned := range s.env.Projects.Roots(c.Project) {
		root, _ := model.Unpin(pinned)
		filter.Roots = append(filter.Roots, root)
	}
	projects, limit := []string{c.Project.ID}, cmp.Or(args.Limit, api.DefaultRows)
	if args.All {
		filter.Roots, projects, limit = nil, s.env.ActiveProjects(), args.Limit
	}
	filter.Limit = max(limit, 0)
	stored, total, err := s.deps.Stores.Index.Sessions(c.Ctx, filter)
	if err != nil {
		return api.Listing{}, err
	}
	ofAgent := func(m model.Session) bool { return args.Agent == "" || m.Agent == args.Agent }
	unread := total - len(stored)
	if !args.All { // a folder may have been another project's at the time
		stored = model.Filter(stored, func(m index.Session) bool { return slices.Contains(s.projectsOf(s.placed(m)), c.Project.ID) })
	}
	// Live sessions come first, so they are read besides the latest.
	for _, live := range s.Where(model.Session.Live) {
		wanted := live.Indexed && model.Intersects(live.Projects, projects) && ofAgent(live.Session)
		if wanted && unread > 0 && !slices.ContainsFunc(stored, func(m index.Session) bool { return m.Ref == live.Ref }) {
			stored = append(stored, index.Session{Session: live.Session})
			unread--
		}
	}
	found := s.WithUnindexed(stored, projects, ofAgent)
	if err := s.checkFilters(c, args, found, projects); err != nil {
		return api.Listing{}, err
	}
	found = slices.DeleteFunc(found, func(m model.Session) bool {
		return args.Active && !m.Live() || args.Host != "" && m.Host != args.Host
	})
	if args.Active || args.Host != "" && args.Host != s.env.Host {
		unread = 0
	}
	slices.SortFunc(found, liveThenLatest)
	listing := api.Listing{Sessions: found, Total: len(found) + unread}
	if limit > 0 && len(found) > limit {
		listing.Sessions = found[:limit]
	}
	return listing, nil
}

func liveThenLatest(a, b model.Session) int {
	rank := func(m model.Session) int {
		if m.Live() {
			return 0
		}
		return 1
	}
	return cmp.Or(cmp.Compare(rank(a), rank(b)), b.Updated.Compare(a.Updated), cmp.Compare(a.Ref, b.Ref))
}

// WithUnindexed describes stored sessions, and adds those of the projects that
// pass a test and are not in the index: other hosts', and ones just begun.
func (s *Service) WithUnindexed(stored []index.Session, projects []string, test func(model.Session) bool) []model.Session {
	all, row := make([]model.Session, len(stored)), map[string]int{}
	for i, m := range stored {
		all[i], row[m.Ref] = s.Describe(m), i
	}
	for _, id := range projects {
		name := s.env.ProjectName(id)
		for _, published := range s.env.View.Roster(id, time.Now()) {
			published.Project = name
			kept, isLocal := s.Get(published.Ref)
			if i, listed := row[published.Ref]; listed {
				reconcile(&all[i], published, kept)
			} else if test(published) && (!isLocal || published.Remote || !kept.Indexed && published.Live()) {
				row[published.Ref] = len(all)
				all = append(all, published)
			}
		}
	}
	return all
}

// reconcile corrects what the index has of a session by what a node has published of it.
func reconcile(listed *model.Session, published model.Session, kept Local) {
	// Whoever mounts an agent's home has the transcript, but not the folder that it names, or another by that name.
	otherFolder := published.Checkout != "" && listed.ProjectID != published.ProjectID && !kept.Hooked
	if published.Remote && (otherFolder || !git.IsFolder(listed.Cwd)) {
		listed.Host, listed.Checkout = published.Host, published.Checkout
		listed.Project, listed.ProjectID = published.Project, published.ProjectID
	}
	if published.Live() { // perhaps only another node sees its process
		listed.State, listed.Waiting = published.State, published.Waiting
	}
}

// checkFilters makes a mistyped name an error, not an empty list.
func (s *Service) checkFilters(c *service.Call, args api.ListArgs, found []model.Session, projects []string) error {
	if args.Limit < 0 {
		return api.Usagef("the limit must be 1 or more, not %d", args.Limit)
	}
	if args.Agent != "" && len(found) == 0 {
		if _, err := s.deps.Stores.AgentNamed(c.Request.Vars, args.Agent); err != nil {
			return err
		}
	}
	hosts := []string{s.env.Host}
	for _, project := range projects {
		for _, host := range kv.Hosts.All(s.env.View, project) {
			hosts = model.Union(hosts, host.Fact.Host)
		}
	}
	if args.Host != "" && !slices.Contains(hosts, args.Host) {
		return fmt.Errorf("unknown host %q; known: %s", args.Host, text.List(hosts, 20))
	}
	return nil
}
