package team

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"agentsync/bus"
	"agentsync/bus/seal"
	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/internal/text"
)

func (s *Service) keyring() *seal.Keyring { return s.deps.Bus.Keyring() }

// accessTo returns what this host can do in a shared project, or nil if that is not sealed.
func (s *Service) accessTo(project string) *seal.Access {
	if relay := s.Relay(); relay != nil {
		return relay.Rosters().Projects[project]
	}
	return nil
}

// willBeSealed reports whether a share is sealed by the person's wish, or already on the hub.
func (s *Service) willBeSealed(share model.Share, args api.ShareArgs) bool {
	relay := s.Relay()
	isWanted := share.Sealed || args.Sealed || args.Roster != ""
	return isWanted || s.keyring().Sealed(share.Project) || s.state.MayBeSealed(share) ||
		relay != nil && relay.IsSealed(share)
}

// chooseRoster notes in the keyring what the person has asked for.
func (s *Service) chooseRoster(share model.Share, args api.ShareArgs) error {
	switch {
	case args.OwnLevel != "" && s.keyring().Limited():
		return errors.New("this host came by a token for one project, so it has no key for --own-level")
	case args.Roster == api.NewRoster:
		return s.keyring().Refound(seal.Entry{Project: share.Project, Keys: share.Keys})
	case args.Roster != "":
		return s.keyring().Trust(share.Project, args.Roster)
	case args.Sealed:
		return errors.Join(s.state.PinSeal(share), s.keyring().Seal(share.Project))
	}
	return nil
}

// followSeals withdraws what this host has sent in plain text of a project that
// another has since sealed. The relay has already stopped sending so. The caller holds changeMu.
func (s *Service) followSeals(ctx context.Context) (failures error) {
	for _, share := range s.state.Standing() {
		if !share.Sealed && s.keyring().Sealed(share.Project) {
			former := share
			share.Sealed = true
			failures = errors.Join(failures, s.begin(ctx, former, share, api.ShareArgs{}))
		}
	}
	return failures
}

// lockedOut says why this host can neither read nor write a sealed project, or is "".
func (s *Service) lockedOut(project model.Project) string {
	access := s.accessTo(project.ID)
	switch {
	case access == nil || access.Admitted():
		return ""
	case access.Roster == nil:
		return fmt.Sprintf("%s is sealed, and this host has no roster for it from the hub, "+
			"so it sends and reads nothing of it", project.Name)
	}
	members := s.hostsOf(access.Roster)
	if len(members) == 0 {
		return fmt.Sprintf("%s is sealed and all its members have left, so this host sends and reads nothing of it; "+
			"`agentsync share --roster new` starts over with the notes and tasks that it holds", project.Name)
	}
	state := "is not admitted"
	if access.Roster.Expelled(s.env.Origin()) {
		state = "was expelled"
	}
	return fmt.Sprintf("%s is sealed and this host %s, so it sends and reads nothing of it; "+
		"%s can admit it with `agentsync share --admit %s`, and must then see the fingerprint %s",
		project.Name, state, text.List(namesOf(members), 5), s.env.Origin(), s.fingerprint(access))
}

// hostsOf lists a roster's hosts, without those that have departed and are yet to be removed.
func (s *Service) hostsOf(roster *seal.Roster) []seal.Member {
	if relay := s.Relay(); relay != nil {
		return slices.DeleteFunc(roster.Hosts(), relay.HasDeparted)
	}
	return roster.Hosts()
}

func (s *Service) fingerprint(access *seal.Access) string {
	return seal.Fingerprint(access.Roster.ID(), s.keyring().Identity().Member())
}

func namesOf(hosts []seal.Member) []string {
	return model.Map(hosts, func(host seal.Member) string { return host.Name() })
}

// rosterOf returns the roster of the caller's project, if this host may change it.
func (s *Service) rosterOf(c *service.Call) (*seal.Roster, error) {
	access := s.accessTo(c.Project.ID)
	switch {
	case !s.state.IsShared(c.Project.ID) || access == nil:
		return nil, fmt.Errorf("%s is not sealed here; `agentsync share --sealed` seals it", c.Project.Name)
	case !access.Admitted():
		c.Notices = nil
		return nil, errors.New(s.lockedOut(c.Project))
	}
	return access.Roster, nil
}

// pick finds one host by its name, its owner's, or the start of its id.
func pick(hosts []seal.Member, name string) (host seal.Member, found bool, err error) {
	const shortestID = 6
	// An id comes first, since a host chooses its own name, and could take another's id for it.
	named := model.Filter(hosts, func(m seal.Member) bool { return len(name) >= shortestID && strings.HasPrefix(m.ID(), name) })
	if len(named) == 0 && !text.IsHash(name) {
		named = model.Filter(hosts, func(m seal.Member) bool { return m.Host == name || m.Owner == name })
	}
	switch len(named) {
	case 0:
		return host, false, nil
	case 1:
		return named[0], true, nil
	}
	candidates := model.Map(named, func(m seal.Member) string { return m.ID() + " for " + m.Name() })
	return host, false, fmt.Errorf("several hosts go by %q; give an id: %s", name, text.List(candidates, 20))
}

// Admit describes a host, and with the fingerprint that the person has seen, lets it read the caller's project.
func (s *Service) Admit(c *service.Call, args api.RosterArgs) (api.RosterChange, error) {
	roster, err := s.rosterOf(c)
	if err != nil {
		return api.RosterChange{}, err
	}
	cards, err := s.Relay().Cards(c.Ctx)
	if err != nil {
		return api.RosterChange{}, err
	}
	hosts := model.Map(cards, func(card seal.Card) seal.Member { return card.Member })
	host, found, err := pick(hosts, args.Host)
	if err != nil {
		return api.RosterChange{}, err
	} else if !found {
		return api.RosterChange{}, fmt.Errorf("no host goes by %q: it must have connected in the last 7 days, "+
			"and not have left (`agentsync hosts`)", args.Host)
	}
	isHost := func(member seal.Member) bool { return member.Key == host.Key }
	if err := cards[slices.IndexFunc(hosts, isHost)].CheckVersion(); err != nil {
		return api.RosterChange{}, err
	}
	change := s.changeOf(c, roster, host)
	if change.Done = slices.ContainsFunc(s.hostsOf(roster), isHost); change.Done || args.Fingerprint == "" {
		return change, nil
	}
	return s.changeRoster(c, change, args, func() error { return s.keyring().Admit(c.Project.ID, host) },
		func(view *seal.View) bool {
			team := view.Team(c.Project.ID)
			return team.Writable() && team.Includes(host.Key)
		})
}

// Expel describes a member, and with its fingerprint, starts a key that it does not get.
// In a project that is not sealed, it ends a host's being one of this person's own.
func (s *Service) Expel(c *service.Call, args api.RosterArgs) (api.RosterChange, error) {
	roster, err := s.rosterOf(c)
	rosterIn := func(view *seal.View) *seal.Access { return view.Projects[c.Project.ID] }
	if relay := s.Relay(); relay != nil && s.accessTo(c.Project.ID) == nil && relay.Rosters().Own.Admitted() {
		roster, err = relay.Rosters().Own.Roster, nil
		rosterIn = func(view *seal.View) *seal.Access { return view.Own }
	}
	if err != nil {
		return api.RosterChange{}, err
	}
	host, found, err := pick(roster.Hosts(), args.Host)
	switch {
	case err != nil:
		return api.RosterChange{}, err
	case !found:
		return api.RosterChange{}, fmt.Errorf("no member goes by %q; the members are %s",
			args.Host, text.List(namesOf(roster.Hosts()), 20))
	case host.ID() == s.env.Origin():
		return api.RosterChange{}, errors.New("a host cannot expel itself, since it would know the new key; do it on another member")
	}
	change := s.changeOf(c, roster, host)
	change.Expel, change.Own = true, s.accessTo(c.Project.ID) == nil
	if args.Fingerprint == "" {
		return change, nil
	}
	if own := s.Relay().Rosters().Own; own.Admitted() && own.Roster.Has(host.Key) {
		c.Notice("%s is no longer one of your own hosts, and loses each sealed project that it had as one", host.Name())
	}
	return s.changeRoster(c, change, args, func() error { return s.keyring().Expel(c.Project.ID, host.ID()) },
		func(view *seal.View) bool {
			access := rosterIn(view)
			return access != nil && access.Roster != nil && !access.Roster.Has(host.Key)
		})
}

func (s *Service) changeOf(c *service.Call, roster *seal.Roster, host seal.Member) api.RosterChange {
	return api.RosterChange{
		Project: c.Project.Name, Host: host.Host, Owner: host.Owner, Origin: host.ID(),
		Fingerprint: seal.Fingerprint(roster.ID(), host),
	}
}

// changeRoster saves a wish, and gives the hub a moment to confirm it. If the hub is away, the wish waits.
func (s *Service) changeRoster(
	c *service.Call, change api.RosterChange, args api.RosterArgs, wish func() error, holds func(*seal.View) bool,
) (api.RosterChange, error) {
	if args.Fingerprint != change.Fingerprint {
		return change, fmt.Errorf("the fingerprint of %s has changed since it was shown; nothing was done", args.Host)
	}
	if err := wish(); err != nil {
		return change, err
	}
	relay := s.Relay()
	if relay == nil {
		return change, nil
	}
	if err := relay.Reconcile(); err != nil {
		return change, err
	}
	relay.Await(c.Ctx, rosterTimeout, func(status bus.RelayStatus) bool {
		return status.Current && holds(relay.Rosters()) || status.Failure != "" || len(status.Stalled) > 0
	})
	change.Done = holds(relay.Rosters())
	return change, nil
}

// rosterTimeout is how long a command waits for the hub to confirm a change to a roster.
const rosterTimeout = 15 * time.Second

// awaitRosters waits until the hub has what this host has to write in rosters, unless it is away.
func (s *Service) awaitRosters(ctx context.Context) error {
	relay := s.Relay()
	if relay == nil {
		return nil
	}
	err := relay.Reconcile()
	relay.Await(ctx, rosterTimeout, func(status bus.RelayStatus) bool { return status.Current || status.Failure != "" })
	return err
}

// addMembers says of each host whether it can read the caller's project, if that is sealed.
func (s *Service) addMembers(c *service.Call, hosts []api.TeamHost, cards []seal.Card) []api.TeamHost {
	access := s.accessTo(c.Project.ID)
	if access == nil || access.Roster == nil {
		return hosts
	}
	include := func(host api.TeamHost) {
		if !slices.ContainsFunc(hosts, func(other api.TeamHost) bool { return other.Origin == host.Origin }) {
			host.Projects = []string{}
			hosts = append(hosts, host)
		}
	}
	for _, card := range cards {
		include(api.TeamHost{Name: card.Host, Owner: card.Owner, Origin: card.ID(), Version: card.Version})
	}
	members := map[string]bool{}
	for _, member := range s.hostsOf(access.Roster) {
		members[member.ID()] = true
		include(api.TeamHost{Name: member.Host, Owner: member.Owner, Origin: member.ID()})
	}
	for i, host := range hosts {
		switch {
		case members[host.Origin]:
			hosts[i].Access = api.AccessMember
		case access.Roster.Expelled(host.Origin):
			hosts[i].Access = api.AccessExpelled
		default:
			hosts[i].Access = api.AccessNone
		}
	}
	return hosts
}

// remindOfRoster asks for the roster's file until a new clone would get it, from the remote's target.
func (s *Service) remindOfRoster(c *service.Call) {
	target, err := c.Place.Target(c.Ctx)
	if err != nil { // then no clone gets anything
		return
	}
	if found, err := c.Place.HasFile(c.Ctx, cmp.Or(target.Remote, target.Ref), seal.RosterFile); found || err != nil {
		return
	}
	if s.state.HasCommittedRoster(c.Place) {
		c.Notice("%s is committed, but a new clone lacks it until it is on %s and pushed", seal.RosterFile, target.Branch)
	} else {
		c.Notice("%s", seal.RosterReminder)
	}
}
