package team

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"

	"agentsync/bus"
	"agentsync/bus/hub"
	"agentsync/bus/protocol"
	"agentsync/bus/seal"
	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/internal/team/sharing"
	"agentsync/internal/text"
	"agentsync/kv"
)

const linkFolder = "link"

// links is the near end: a hub without a port inside this node, and an ssh
// process for each far end, whose node reaches the hub through it.
type links struct {
	mu      sync.Mutex
	hub     *hub.Hub
	running map[string]*Link
}

func (l *links) openHub(env *service.Env) (_ *hub.Hub, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.hub == nil {
		l.running = map[string]*Link{}
		l.hub, err = hub.Start(env.Ctx, hub.Options{Dir: env.Home.File(linkFolder), Log: env.Log})
	}
	return l.hub, err
}

// start starts those of the targets that are not running. The hub must be open.
func (l *links) start(ctx context.Context, targets []api.LinkTarget) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, target := range targets {
		if l.running[target.Host] == nil {
			l.running[target.Host] = StartLink(ctx, target, l.hub.Pipe)
		}
	}
}

func (l *links) stop(host string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if running := l.running[host]; running != nil {
		running.Stop()
		delete(l.running, host)
	}
}

func (l *links) close() {
	for _, status := range l.status() {
		l.stop(status.Host)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.hub != nil {
		l.hub.Close()
		l.hub = nil
	}
}

func (l *links) status() (all []api.LinkStatus) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, running := range l.running {
		all = append(all, running.Status())
	}
	slices.SortFunc(all, func(a, b api.LinkStatus) int { return cmp.Compare(a.Host, b.Host) })
	return all
}

// startLinks starts those that are not running, and returns how this node reaches the hub.
func (s *Service) startLinks(settings sharing.Settings) (dial func(context.Context) (net.Conn, error), err error) {
	if !settings.NearEnd {
		return s.awaitCarrier, nil
	}
	inner, err := s.links.openHub(s.env)
	if err != nil {
		return nil, err
	}
	s.links.start(context.WithoutCancel(s.env.Ctx), settings.Links)
	return func(context.Context) (net.Conn, error) { return inner.Pipe() }, nil
}

func linkMembership(token, nearHost string) (bus.Membership, error) {
	parsed, err := protocol.ParseToken(token)
	name := hostInURL(nearHost) + "-" + text.Hash(string(parsed.Pin))[:6]
	return sharing.MembershipBy(parsed, sharing.LinkScheme+name), err
}

func hostInURL(name string) string {
	return string(slices.DeleteFunc([]byte(name), func(b byte) bool {
		return (b < 'a' || b > 'z') && (b < 'A' || b > 'Z') && (b < '0' || b > '9') && b != '-'
	}))
}

// Link joins another machine to this one over ssh, and shares the caller's project with it.
func (s *Service) Link(c *service.Call, args api.LinkArgs) (_ api.Team, err error) {
	if err := checkPlace(c, api.ShareArgs{Level: args.Level}); err != nil {
		return api.Team{}, err
	}
	s.changeMu.Lock()
	defer s.changeMu.Unlock()
	if settings := s.state.Settings(); settings.Membership != nil && !settings.NearEnd {
		return api.Team{}, fmt.Errorf("this host is a member of %s; have %s join that too, or `agentsync leave` first",
			settings.Membership.Address(), args.Host)
	}
	offer := api.LinkOffer{Host: s.env.Host}
	if c.Place.InGit() {
		share, _ := model.ShareIn(s.state.Standing(), c.Project.ID)
		share = s.deps.Gate.Narrow(share, model.Sources{c.Place.Root})
		repository, _ := s.repositoryOf(c)
		offer.Keys, offer.Origins, offer.Level = repository.Keys, repository.Origins, cmp.Or(args.Level, share.Level)
	}
	invitation, err := s.inviteToLink()
	if err != nil {
		return api.Team{}, err
	}
	if offer.Token, err = s.grant(invitation, hub.DefaultLifetime, seal.Terms{}); err != nil {
		return api.Team{}, err
	}
	s.links.stop(args.Host)
	found, err := LinkOffer(c.Ctx, args.LinkTarget, offer)
	if err == nil {
		err = s.addLink(args.LinkTarget)
	}
	if err != nil {
		return api.Team{}, errors.Join(err, s.change(func(*sharing.Settings) {})) // restores a link that was up
	}
	if c.Place.InGit() {
		err = s.shareProject(c, api.ShareArgs{Level: args.Level})
	}
	if found {
		s.awaitFarEnds(c)
	} else {
		c.Notice("%s shares nothing new: run `agentsync share` in the repository there", args.Host)
	}
	return s.describe(c), err
}

func (s *Service) inviteToLink() (protocol.Invitation, error) {
	inner, err := s.links.openHub(s.env)
	if err != nil {
		return protocol.Invitation{}, err
	}
	return inner.Invite(protocol.InviteRequest{Owner: s.env.Owner})
}

func (s *Service) addLink(target api.LinkTarget) error {
	membership := s.state.Settings().Membership
	if membership == nil {
		invitation, err := s.inviteToLink()
		if err != nil {
			return err
		}
		own, _ := linkMembership(invitation.Token, s.env.Host) // the token is our own
		membership = &own
	}
	return s.change(func(next *sharing.Settings) {
		next.Membership, next.NearEnd, next.BadVariable = membership, true, nil
		next.Links = append(withoutLink(next.Links, target.Host), target)
	})
}

func withoutLink(targets []api.LinkTarget, host string) []api.LinkTarget {
	return model.Filter(targets, func(target api.LinkTarget) bool { return target.Host != host })
}

// awaitFarEnds lets `link` end with the other hosts in view, if they come soon.
func (s *Service) awaitFarEnds(c *service.Call) {
	ctx, cancel := context.WithTimeout(c.Ctx, 2*HubTimeout)
	defer cancel()
	others := len(s.links.status())
	_ = s.env.View.Wait(ctx, func() bool { return len(kv.Hosts.All(s.env.View, c.Project.ID)) > others })
}

// Unlink ends a link at its near end.
func (s *Service) Unlink(c *service.Call, args api.LinkArgs) (api.Team, error) {
	s.changeMu.Lock()
	defer s.changeMu.Unlock()
	before := s.state.Settings().Links
	rest := withoutLink(before, args.Host)
	if len(rest) == len(before) {
		c.Notice("there is no link to %s", args.Host)
		return s.describe(c), nil
	}
	s.links.stop(args.Host)
	err := s.change(func(next *sharing.Settings) { next.Links = rest })
	c.Notice("%s keeps what it has received, and stays one of your own hosts until `agentsync revoke` names it; "+
		"`agentsync leave` there ends its side", args.Host)
	return s.describe(c), err
}
