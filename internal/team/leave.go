package team

import (
	"bytes"
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"agentsync/bus"
	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/internal/team/sharing"
)

// farewellPause is the time between tries to reach a hub that was away when this host left.
const farewellPause = 3 * time.Second

// Leave withdraws all that this host shared, and ends its membership and its place on every roster.
func (s *Service) Leave(c *service.Call, _ api.None) (api.Team, error) {
	s.changeMu.Lock()
	defer s.changeMu.Unlock()
	settings := s.state.Settings()
	if settings.Membership == nil {
		c.Notice("this host has joined no hub")
		return s.describe(c), nil
	}
	projects := model.Map(settings.Shares, func(share model.Share) string { return share.Project })
	if err := s.withdraw(c.Ctx, projects...); err != nil {
		return api.Team{}, err
	}
	if !s.flush(c.Ctx) && len(projects) > 0 {
		c.Notice("the hub is away, so what this host shared was not withdrawn; " +
			"its sessions and changes expire there within 7 days")
	} else if len(projects) > 0 {
		c.Notice("the team loses all that this host shared, with its notes and tasks")
	}
	message, err := s.keyring().Leave()
	if err != nil {
		return api.Team{}, err
	}
	farewell, owed := bus.Farewell{Hub: *settings.Membership, Message: message}, slices.Clone(settings.Farewells)
	// A link cannot be dialled from here. The keyring repeats the farewell if the link is made again.
	if s.Relay().SayFarewell(c.Ctx, farewell) != nil && !settings.IsLinked() {
		owed = append(owed, farewell)
		c.Notice("the hub has yet to hear that this host has left; the node tells it, and nothing else, once it is back")
	}
	left := sharing.Settings{Left: true, Farewells: owed}
	if err := s.change(func(next *sharing.Settings) { *next = left }); err != nil {
		return api.Team{}, err
	}
	s.links.close()
	if settings.Owner() != "" { // the owner goes back to the local name
		c.OnAck = func(bool) { s.restart() }
	}
	if settings.NearEnd {
		return s.describe(c), os.RemoveAll(s.env.Home.File(linkFolder))
	}
	return s.describe(c), nil
}

// sayFarewells tries each hub that has yet to hear that this host has left.
func (s *Service) sayFarewells(ctx context.Context) (failures error) {
	for _, farewell := range s.state.Settings().Farewells {
		if s.deps.Bus.SayFarewell(ctx, farewell) != nil {
			continue // it is still away
		}
		s.changeMu.Lock()
		failures = errors.Join(failures, s.change(func(next *sharing.Settings) {
			next.Farewells = slices.DeleteFunc(slices.Clone(next.Farewells), func(other bus.Farewell) bool {
				return bytes.Equal(other.Message, farewell.Message)
			})
		}))
		s.changeMu.Unlock()
	}
	return failures
}
