package team

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go"

	"agentsync/bus"
	"agentsync/bus/protocol"
	"agentsync/internal/api"
	"agentsync/internal/service"
	"agentsync/internal/team/sharing"
)

// Join makes this host a member of a hub, and shares the caller's project there.
func (s *Service) Join(c *service.Call, args api.JoinArgs) (api.Team, error) {
	wish := api.ShareArgs{Level: args.Level, Sealed: args.Sealed}
	membership, err := sharing.MembershipOf(args.Target, args.Login)
	if err = cmp.Or(err, checkPlace(c, wish)); err != nil {
		return api.Team{}, err
	}
	if membership, err = sharing.InDomain(membership, args.Domain); err != nil {
		return api.Team{}, err
	}
	s.changeMu.Lock()
	defer s.changeMu.Unlock()
	if err := s.state.Settings().MayJoin(membership); err != nil {
		return api.Team{}, err
	}
	if membership.Owner, err = s.deps.Bus.Check(c.Ctx, membership); err != nil {
		return api.Team{}, err
	}
	s.dropBlindNotices(c)
	// The wish comes first, or what waits would leave as it was shared before.
	if s.state.IsShared(c.Project.ID) && wish != (api.ShareArgs{}) {
		if err := s.shareProject(c, wish); err != nil {
			return api.Team{}, err
		}
	}
	if err := s.becomeMember(membership); err != nil {
		return api.Team{}, err
	}
	if c.Place.InGit() {
		err = s.shareProject(c, wish)
	} else {
		c.Notice("this is not a repository, so no project was shared: run `agentsync share` in one")
	}
	return s.describe(c), err
}

// checkPlace refuses flags that say how to share, where there is nothing to share.
func checkPlace(c *service.Call, wish api.ShareArgs) error {
	if !c.Place.InGit() && wish != (api.ShareArgs{}) {
		return api.UsageError("--level and --sealed are for the repository that you are in, and this is none; " +
			"run the command in one, or give them to `agentsync share` later")
	}
	return nil
}

func (s *Service) isDeciding() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.deciding
}

// becomeMember saves a membership. If it gives this host another owner, the
// node starts over under that name and the client asks again.
func (s *Service) becomeMember(membership bus.Membership) error {
	err := s.change(func(next *sharing.Settings) {
		next.Membership, next.ShareFirst, next.Variable, next.BadVariable = &membership, "", "", nil
	})
	if err == nil && cmp.Or(membership.Owner, s.env.Owner) != s.env.Owner {
		s.restart()
		return context.Canceled
	}
	return err
}

// shareFirst shares the first repository in which a host works that joined by its environment.
func (s *Service) shareFirst(c *service.Call) {
	if s.state.Settings().ShareFirst == "" || !c.Place.InGit() {
		return
	}
	s.changeMu.Lock()
	defer s.changeMu.Unlock()
	settings := s.state.Settings()
	if settings.ShareFirst == "" {
		return
	}
	c.Project = s.env.ProjectOf(c.Place.Root)
	s.env.Report(s.shareProject(c, api.ShareArgs{Level: settings.ShareFirst}))
	c.Notice("%s is set, so %s is now shared with %s at level %s",
		sharing.JoinVariable, c.Project.Name, settings.Membership.Address(), settings.ShareFirst)
}

// HubStatus asks the hub for its ceiling and for this owner's open invites.
func (s *Service) HubStatus(c *service.Call, none struct{}) (protocol.HubStatus, error) {
	return askHub(c.Ctx, s, protocol.Status, none)
}

func askHub[A, R any](ctx context.Context, s *Service, verb protocol.Verb[A, R], args A) (result R, err error) {
	conn, err := s.ownHub(ctx)
	if err != nil {
		return result, err
	}
	return verb.Call(ctx, conn, s.env.Origin(), args)
}

// ownHub returns the connection to a hub that is `agentsync hub`.
func (s *Service) ownHub(ctx context.Context) (*nats.Conn, error) {
	settings, relay := s.current()
	switch {
	case relay == nil:
		return nil, errors.New("this host neither runs a hub nor has joined one; `agentsync hub` starts one")
	case len(settings.Membership.Pin) == 0:
		return nil, fmt.Errorf("%s is a stock NATS server, whose users are its operator's to manage", settings.Membership.Address())
	}
	relay.Await(ctx, HubTimeout, func(status bus.RelayStatus) bool { return status.Connected })
	return relay.Conn()
}
