package team

import (
	"cmp"
	"context"
	"errors"
	"time"

	"agentsync/bus/hub"
	"agentsync/bus/protocol"
	"agentsync/bus/seal"
	"agentsync/internal/api"
	"agentsync/internal/service"
)

// Invite asks the hub for an invitation, as this host. A reusable one is for the caller's project alone,
// unless it is asked for all: it tends to be kept where many can read it.
func (s *Service) Invite(c *service.Call, args api.InviteArgs) (protocol.Invitation, error) {
	if s.state.Settings().IsLinked() {
		return protocol.Invitation{}, errors.New("a link has no port to invite anyone to; " +
			"`agentsync link` adds a further host")
	}
	forOne := args.Reusable && !args.AllProjects
	if forOne && !c.Place.InGit() {
		return protocol.Invitation{}, api.UsageError("a reusable token is for one project: " +
			"run this in its repository, or add --all-projects")
	}
	invitation, err := askHub(c.Ctx, s, protocol.Invite, args.InviteRequest)
	if err != nil {
		return invitation, err
	}
	terms := seal.Terms{Reusable: args.Reusable}
	if forOne {
		terms.Only, invitation.Project = c.Project.ID, c.Project.Name
	}
	if invitation.Token, err = s.grant(invitation, args.Lifetime, terms); err != nil {
		return invitation, err
	}
	return invitation, s.awaitRosters(c.Ctx)
}

// grant returns an invitation's token, with the key by which its holder becomes one of this person's own hosts.
func (s *Service) grant(invitation protocol.Invitation, lifetime time.Duration, terms seal.Terms) (string, error) {
	token, err := protocol.ParseToken(invitation.Token)
	if err != nil {
		return "", err
	}
	terms.Token, terms.Expires = invitation.ID, time.Now().Add(cmp.Or(lifetime, hub.DefaultLifetime)).UTC()
	terms.Aliases = map[string][]string{}
	for _, share := range s.state.Settings().Shares {
		for _, consent := range s.refreshed(share).Consents {
			terms.Aliases[share.Project] = append(terms.Aliases[share.Project], consent.Origins...)
		}
	}
	token.Grant, err = s.keyring().Invite(terms)
	return token.Encode(), err
}

// CancelInvite asks the hub to end one open invite, as this host.
func (s *Service) CancelInvite(c *service.Call, request protocol.CancelRequest) (protocol.OpenInvite, error) {
	cancelled, err := askHub(c.Ctx, s, protocol.Cancel, request)
	if err == nil {
		s.awaitRemovals(c.Ctx)
	}
	return cancelled, err
}

// Revoke asks the hub to shut a host or an owner out, as this host.
func (s *Service) Revoke(c *service.Call, request protocol.RevokeRequest) (protocol.Revoked, error) {
	revoked, err := askHub(c.Ctx, s, protocol.Revoke, request)
	if err == nil {
		s.awaitRemovals(c.Ctx)
	}
	return revoked, err
}

// awaitRemovals lets a command end with the new keys in place. If that fails, the hub has the
// departure all the same, and the relay acts on it before it sends.
func (s *Service) awaitRemovals(ctx context.Context) {
	if relay := s.Relay(); relay != nil && relay.RefreshDepartures(ctx) == nil {
		s.env.Report(s.awaitRosters(ctx))
	}
}
