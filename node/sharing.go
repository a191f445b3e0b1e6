package node

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"agentsync/bus"
	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/version"
	"agentsync/kv"
)

func init() {
	route(api.Join, (*node).join)
	route(api.Leave, (*node).leave)
	route(api.Share, (*node).share)
	route(api.Unshare, (*node).unshare)
	route(api.Hosts, (*node).hosts)
}

var errNoHub = errors.New("this host has joined no hub; `agentsync join` does that")

func checkLevel(level model.Level) error {
	if level != "" && level.Rank() == 0 {
		return api.Usagef("unknown level %q: use edits, summaries or transcripts", level)
	}
	return nil
}

func (n *node) join(c *call, args api.JoinArgs) (api.Team, error) {
	if err := checkLevel(args.Level); err != nil {
		return api.Team{}, err
	}
	if !strings.Contains(args.Target, "://") {
		return api.Team{}, api.UsageError("that is not a server's URL, such as nats://hub.example:4222")
	}
	s, err := n.enter(c)
	if err != nil {
		return api.Team{}, err
	}
	n.team.changeMu.Lock()
	defer n.team.changeMu.Unlock()
	membership := bus.Membership{URL: args.Target}
	if saved, _ := n.teamNow(); saved.Membership != nil && saved.Membership.Address() != membership.Address() {
		return api.Team{}, fmt.Errorf("this host is a member of %s; `agentsync leave` first", saved.Membership.Address())
	}
	if err := n.bus.Check(c.ctx, membership); err != nil {
		return api.Team{}, err
	}
	if err := n.changeTeam(func(t *teamFileContent) { t.Membership = &membership }); err != nil {
		return api.Team{}, err
	}
	if s.place.InGit() {
		err = n.shareProject(c, s, args.Level)
	} else {
		c.notice("nothing is shared yet: run `agentsync share` in a repository")
	}
	n.flush(c)
	return n.describeTeam(), err
}

func (n *node) share(c *call, args api.ShareArgs) (api.Team, error) {
	if err := checkLevel(args.Level); err != nil {
		return api.Team{}, err
	}
	s, err := n.enter(c)
	if err != nil {
		return api.Team{}, err
	}
	n.team.changeMu.Lock()
	defer n.team.changeMu.Unlock()
	if saved, _ := n.teamNow(); saved.Membership == nil {
		return api.Team{}, errNoHub
	}
	err = n.shareProject(c, s, args.Level)
	n.flush(c)
	return n.describeTeam(), err
}

// shareProject starts from a snapshot: the state as it is, and the notes and
// tasks written again. Earlier events and messages stay here.
func (n *node) shareProject(c *call, s scope, level model.Level) error {
	if s.Keys.Named == "" && len(s.Keys.Remotes)+len(s.Keys.Roots) == 0 {
		c.notice("%s has no remote and no commit, so other hosts know it only by its path; `git config agentsync.project NAME` names it", s.Name)
	}
	n.inspect(c, s.ID, true, s.place.Root)
	share, shared := n.shareOf(s.ID)
	if !shared {
		share = model.Share{Project: s.ID, After: n.bus.Seq(), Shared: time.Now().UTC()}
		for _, session := range n.localSessions(model.Session.Live) {
			share.Live = append(share.Live, session.Ref)
		}
	}
	before := share.Level
	share.Keys, share.Level = s.Keys, cmp.Or(level, share.Level, model.LevelSummaries)
	err := n.changeTeam(func(t *teamFileContent) {
		t.Shares = append(slices.DeleteFunc(t.Shares, func(other model.Share) bool { return other.Project == s.ID }), share)
	})
	if err != nil || before.Rank() >= model.LevelSummaries.Rank() {
		return err
	}
	return n.bus.Publish(c.ctx, s.ID, slices.Concat(
		kv.Tasks.Restate(n.view, s.ID), kv.Bindings.Restate(n.view, s.ID), kv.Notes.Restate(n.view, s.ID), kv.Takeovers.Restate(n.view, s.ID))...)
}

func (n *node) unshare(c *call, _ api.None) (api.Team, error) {
	s, err := n.enter(c)
	if err != nil {
		return api.Team{}, err
	}
	n.team.changeMu.Lock()
	defer n.team.changeMu.Unlock()
	if _, shared := n.shareOf(s.ID); !shared {
		c.notice("%s is not shared", s.Name)
		return n.describeTeam(), nil
	}
	if err := n.withdraw(c, s.ID); err != nil {
		return api.Team{}, err
	}
	if !n.flush(c) {
		c.notice("the hub is away: nothing more leaves, and the withdrawal is sent when it is back")
	}
	c.notice("other hosts drop what this host shared; a stock NATS server keeps events for 3 days, messages for 30, and notes and tasks until its operator purges them")
	return n.describeTeam(), nil
}

func (n *node) withdraw(c *call, projects ...string) error {
	var failures error
	for _, project := range projects {
		failures = errors.Join(failures, n.bus.Publish(c.ctx, project, model.Draft{Kind: model.KindWithdrawal}))
	}
	failures = errors.Join(failures, n.changeTeam(func(t *teamFileContent) {
		for i := range t.Shares {
			t.Shares[i].Withdrawn = t.Shares[i].Withdrawn || slices.Contains(projects, t.Shares[i].Project)
		}
	}))
	for _, project := range projects {
		failures = errors.Join(failures, n.bus.DropOthers(c.ctx, project),
			n.bus.Publish(c.ctx, project, kv.Hosts.Withdraw(model.Host{}), kv.ProjectKeys.Withdraw(model.ProjectKeys{})))
	}
	return failures
}

func (n *node) leave(c *call, _ api.None) (api.Team, error) {
	n.team.changeMu.Lock()
	defer n.team.changeMu.Unlock()
	saved, _ := n.teamNow()
	if saved.Membership == nil {
		c.notice("this host has joined no hub")
		return n.describeTeam(), nil
	}
	var projects []string
	for _, share := range saved.Shares {
		projects = append(projects, share.Project)
	}
	if err := n.withdraw(c, projects...); err != nil {
		return api.Team{}, err
	}
	if !n.flush(c) && len(projects) > 0 {
		c.notice("the hub is away, so what this host shared was not withdrawn; its sessions and changes expire there within 7 days")
	}
	err := n.changeTeam(func(t *teamFileContent) { *t = teamFileContent{} })
	return n.describeTeam(), err
}

func (n *node) hosts(c *call, _ api.None) (api.Team, error) {
	n.flush(c)
	return n.describeTeam(), nil
}

func (n *node) describeTeam() api.Team {
	saved, relay := n.teamNow()
	now := time.Now()
	result := api.Team{Shares: []api.SharedProject{}, Hosts: []api.TeamHost{{
		Name: n.host, Owner: n.owner, Origin: n.bus.Origin(), Version: version.Current, Online: true, Self: true, LastSeen: now.UTC(), Projects: []string{},
	}}}
	if relay != nil {
		status := relay.Status()
		result.Hub, result.Connected, result.Failure, result.Skipped = saved.Membership.Address(), status.Connected, status.Failure, status.Skipped
	}
	for _, share := range saved.Shares {
		if share.Withdrawn {
			continue
		}
		project, _ := n.projects.ByID(share.Project)
		result.Shares = append(result.Shares, api.SharedProject{Project: project.Name, Level: share.Level})
		for _, item := range kv.Hosts.All(n.view, share.Project) {
			i := slices.IndexFunc(result.Hosts, func(host api.TeamHost) bool { return host.Origin == item.Fact.Origin })
			if i < 0 {
				i, result.Hosts = len(result.Hosts), append(result.Hosts, api.TeamHost{Origin: item.Fact.Origin})
			}
			host := &result.Hosts[i]
			if host.Projects = model.Union(host.Projects, project.Name); item.Fact.Received.After(host.LastSeen) {
				host.Name, host.Owner, host.Version = item.Fact.Host, item.Fact.Owner, item.Value.Version
				host.Online, host.LastSeen = kv.IsOnline(item, now), item.Fact.Received.UTC()
			}
		}
	}
	slices.SortFunc(result.Hosts[1:], func(a, b api.TeamHost) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Origin, b.Origin))
	})
	return result
}
