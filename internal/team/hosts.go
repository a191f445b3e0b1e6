package team

import (
	"cmp"
	"slices"
	"time"

	"agentsync/bus/hub"
	"agentsync/bus/protocol"
	"agentsync/bus/seal"
	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/self"
	"agentsync/internal/service"
	"agentsync/kv"
)

// Hosts describes this host's team.
func (s *Service) Hosts(c *service.Call, _ api.None) (api.Team, error) {
	c.Notices = nil // the result itself says if the hub is away
	team := s.describe(c)
	if s.state.IsShared(c.Project.ID) && s.state.IsSealed(c.Project.ID) {
		s.remindOfRoster(c)
	}
	var cards []seal.Card
	if relay := s.Relay(); relay != nil && team.Connected {
		team.Hosts = s.addAdmitted(c, team.Hosts)
		var err error
		if cards, err = relay.Cards(c.Ctx); err != nil {
			c.Notice("the hub did not list the hosts' keys: %v", err)
		}
	}
	for _, card := range cards {
		if err := card.CheckVersion(); err != nil {
			c.Notice("%v", err)
		}
	}
	team.Hosts = s.addMembers(c, team.Hosts, cards)
	return team, nil
}

func (s *Service) addAdmitted(c *service.Call, seen []api.TeamHost) []api.TeamHost {
	conn, err := s.ownHub(c.Ctx)
	if err != nil {
		return seen // a stock server has no list of members
	}
	members, err := protocol.Members.Call(c.Ctx, conn, s.env.Origin(), struct{}{})
	if err != nil {
		c.Notice("the hub did not list its members: %v", err)
		return seen
	}
	return withMembers(seen, members)
}

// withMembers goes by the hub's list, which knows at once who is connected or revoked.
func withMembers(seen []api.TeamHost, members []protocol.Member) []api.TeamHost {
	hosts := seen[:1:1]
	for _, member := range members {
		host := api.HostOf(member)
		i := slices.IndexFunc(seen, func(other api.TeamHost) bool { return other.Origin == host.Origin })
		if i > 0 {
			host.Projects, host.Level, host.Code = seen[i].Projects, seen[i].Level, seen[i].Code
		}
		if i != 0 {
			hosts = append(hosts, host)
		}
	}
	return hosts
}

// describe gives the hub a moment to take what is new, and lists this host first.
func (s *Service) describe(c *service.Call) api.Team {
	s.flush(c.Ctx)
	settings, relay := s.current()
	self := api.TeamHost{
		Name: s.env.Host, Owner: s.env.Owner, Origin: s.env.Origin(), Version: self.Version,
		Online: true, Self: true, LastSeen: time.Now().UTC(), Projects: []string{},
	}
	team := api.Team{Shares: []api.SharedProject{}, Links: s.links.status(), Hosts: []api.TeamHost{self}}
	team.BlindSpots = s.BlindSpots(c.Project.ID)
	for _, farewell := range settings.Farewells {
		team.Unheard = team.Unheard || !hub.HasPin(s.env.Home.File(hub.Folder), farewell.Hub.Pin)
	}
	if settings.Membership != nil { // there is no relay for a moment after each change
		team.Hub = settings.Membership.Address()
	}
	if relay != nil {
		status := relay.Status()
		team.Connected = status.Connected
		team.Failure, team.Skipped, team.MaxLevel = status.Failure, status.Skipped, status.Ceiling
		if !status.Flushed {
			var err error
			team.Waiting, err = relay.Waiting(c.Ctx)
			s.env.Report(err)
		}
	}
	for _, share := range s.state.Standing() {
		project, _ := s.env.Projects.ByID(share.Project)
		described := s.describeShare(project, s.deps.Gate.Narrow(share, model.Sources{c.Place.Root}), team.MaxLevel)
		described.Here = project.ID == c.Project.ID
		team.Shares = append(team.Shares, described)
		team.Hosts = s.addPresent(team.Hosts, project, described.Here)
		if described.Here {
			team.Hosts[0].Level, team.Hosts[0].Code = described.Level, described.Code
		}
	}
	slices.SortFunc(team.Hosts[1:], func(a, b api.TeamHost) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Origin, b.Origin))
	})
	return team
}

func (s *Service) describeShare(project model.Project, asked model.Share, ceiling model.Level) api.SharedProject {
	share := asked.Capped(ceiling)
	described := api.SharedProject{Project: project.Name, Level: share.Level, Code: share.Code}
	described.Capped = share.Widest().Level != asked.Widest().Level || share.Code != asked.Code
	if share.Widest().Level != share.Level {
		described.OwnLevel = share.OwnLevel
	}
	if relay := s.Relay(); relay != nil && described.OwnLevel != "" && relay.Rosters().Own.Admitted() {
		others := model.Filter(s.hostsOf(relay.Rosters().Own.Roster), func(host seal.Member) bool {
			return host.ID() != s.env.Origin() && host.Only == ""
		})
		described.OwnHosts = namesOf(others)
	}
	access := s.accessTo(project.ID)
	described.Sealed, described.Admitted = access != nil, access.Admitted()
	if access != nil && access.Roster != nil {
		described.Roster, described.Fingerprint = access.Roster.ID(), s.fingerprint(access)
		described.Members = namesOf(s.hostsOf(access.Roster))
		described.Invites = len(access.Roster.Members()) - len(access.Roster.Hosts())
	}
	return described
}

func (s *Service) addPresent(hosts []api.TeamHost, project model.Project, isCallers bool) []api.TeamHost {
	for _, item := range kv.Hosts.All(s.env.View, project.ID) {
		i := slices.IndexFunc(hosts, func(host api.TeamHost) bool { return host.Origin == item.Fact.Origin })
		if i < 0 {
			i = len(hosts)
			hosts = append(hosts, api.TeamHost{Origin: item.Fact.Origin})
		}
		host := &hosts[i]
		host.Projects = model.Union(host.Projects, project.Name)
		if isCallers && item.Value.Level.Rank() > 0 {
			host.Level, host.Code = item.Value.Level, item.Value.Code
		}
		if item.Fact.Received.After(host.LastSeen) {
			host.Name, host.Owner, host.Version = item.Fact.Host, item.Fact.Owner, item.Value.Version
			host.Online, host.LastSeen = kv.IsOnline(item, time.Now()), item.Fact.Received.UTC()
		}
	}
	return hosts
}
