package team

import (
	"cmp"
	"context"
	"errors"
	"net"
	"slices"
	"time"

	"agentsync/internal/api"
	"agentsync/internal/git"
	"agentsync/internal/index"
	"agentsync/internal/model"
	"agentsync/internal/service"
)

// This is the far end of a link: the node that ssh reaches.

// carrierTimeout is how long a connection waits for the relay to take it.
const carrierTimeout = 10 * time.Second

// AcceptLink joins the hub at the near end, and reports whether the offered project is here.
func (s *Service) AcceptLink(c *service.Call, offer api.LinkOffer) (found bool, err error) {
	membership, err := linkMembership(offer.Token, offer.Host)
	if err = errors.Join(err, s.deps.Stores.WaitForIngest(c, index.DepthRecent)); err != nil {
		return false, err
	}
	s.changeMu.Lock()
	defer s.changeMu.Unlock()
	if err := s.state.Settings().MayJoin(membership); err != nil {
		return false, err
	}
	if err := s.becomeMember(membership); err != nil {
		return false, err
	}
	for _, project := range s.env.Projects.All() {
		checkouts := checkoutsOf(s.env.Run, project.ID)
		// The person has consented to one repository, and not to all that are grouped with it.
		isOffered := func(here checkout) bool {
			return model.Intersects(here.Origins, offer.Origins) ||
				here.Keys.Matches(offer.Keys) && (offer.Keys.Named != "" || len(here.Keys.Remotes)+len(offer.Keys.Remotes) == 0)
		}
		if i := slices.IndexFunc(checkouts, isOffered); i >= 0 {
			c.Project, c.Place = project, git.Locate(checkouts[i].root)
			return true, s.shareProject(c, api.ShareArgs{Level: cmp.Or(offer.Level, model.LevelSummaries)})
		}
	}
	return false, nil
}

// CheckFarEnd says why this host cannot take a link's connection, if it cannot.
func (s *Service) CheckFarEnd() error {
	if settings := s.state.Settings(); !settings.IsLinked() || settings.NearEnd {
		return errors.New("this host has left the link; run `agentsync link` again")
	}
	return nil
}

// carrier is a client's connection, lent to the relay until it closes it.
type carrier struct {
	net.Conn
	returned context.CancelFunc
}

func (c *carrier) Close() error {
	c.returned()
	return c.Conn.Close()
}

// Carry lends the relay the connection of `agentsync link --carry`, and returns when it is done with it.
func (s *Service) Carry(conn net.Conn) {
	lent, returned := context.WithCancel(context.Background())
	defer returned()
	select {
	case s.carriers <- &carrier{conn, returned}:
	case <-time.After(carrierTimeout):
		return
	case <-s.env.Ctx.Done():
		return
	}
	select {
	case <-lent.Done():
	case <-s.env.Ctx.Done():
		s.sayGoodbye() // while the connection is still there
	}
}

func (s *Service) awaitCarrier(ctx context.Context) (net.Conn, error) {
	select {
	case conn := <-s.carriers:
		return conn, nil
	case <-time.After(HubTimeout):
		return nil, errors.New("the host that made the link is not connected")
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
