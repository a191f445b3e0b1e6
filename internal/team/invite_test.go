package team_test

import (
	"path/filepath"
	"testing"

	"agentsync/bus/protocol"
	"agentsync/internal/api"
	"agentsync/internal/service"
	"agentsync/internal/testkit/servicetest"
	"agentsync/internal/testkit/testbed"
)

// inVault is a call from a new repository, which is the same project on every host.
func inVault(h *servicetest.Host) *service.Call {
	dir := filepath.Join(h.Machine.Home, "vault")
	h.Git(h.Machine.Home, "init", "--quiet", dir)
	h.Git(dir, "config", "agentsync.project", "vault")
	return h.CallFrom(dir, "")
}

// Ann makes the token in the sealed shop, and then seals the vault.
func TestWhatATokenLetsItsHolderDo(t *testing.T) {
	t.Parallel()
	const cannotInvite = "reusable invite cannot invite"
	for _, row := range []struct {
		name                 string
		args                 api.InviteArgs
		opensVault           bool
		toOwnLevel, toInvite string // the refusals
	}{
		{"one for a single host: all that ann can", api.InviteArgs{}, true, "", ""},
		{"a reusable one: work in its project", api.InviteArgs{InviteRequest: reusable}, false,
			"token for one project", cannotInvite},
		{"or in all, if it says so", api.InviteArgs{InviteRequest: reusable, AllProjects: true}, true,
			"", cannotInvite},
	} {
		t.Run(row.name, func(t *testing.T) {
			c := newCircle(t, sealed)
			box := c.invited(row.args)
			c.awaitMembers(box, c.ann, box)

			servicetest.Must(c.ann.Team.Share(inVault(c.ann), sealed))
			vault := inVault(box)
			servicetest.Must(box.Team.Share(vault, api.ShareArgs{}))
			testbed.Eventually(t, "the vault's roster", func() bool {
				access := box.Team.Relay().Rosters().Projects[vault.Project.ID]
				return access != nil && access.Roster != nil && access.Admitted() == row.opensVault
			})
			wantRefusal(t, errorOf(box.Team.Share(box.Call(), api.ShareArgs{OwnLevel: transcripts})), row.toOwnLevel)
			wantRefusal(t, errorOf(box.Team.Invite(box.Call(), api.InviteArgs{})), row.toInvite)
		})
	}
}

// A host of ann's has come by her reusable token.
func TestWhatEndsAnInvite(t *testing.T) {
	t.Parallel()
	type host = *servicetest.Host
	openInvites := func(h host) []protocol.OpenInvite {
		return servicetest.Must(h.Team.HubStatus(h.Call(), struct{}{})).Invites
	}
	cancel := func(c circle, by host) error {
		return errorOf(by.Team.CancelInvite(by.Call(), protocol.CancelRequest{ID: openInvites(c.ann)[0].ID}))
	}
	for _, row := range []struct {
		name             string
		do               func(c circle, box host) error
		isOpen, boxStays bool
		refusal          string
	}{
		{name: "cancelling it, and its hosts stay", boxStays: true,
			do: func(c circle, _ host) error { return cancel(c, c.ann) }},
		{name: "revoking a host that came by it", do: func(c circle, box host) error {
			return errorOf(c.ann.Team.Revoke(c.ann.Call(), protocol.RevokeRequest{Name: box.Origin()}))
		}},
		{name: "not that such a host leaves", isOpen: true,
			do: func(_ circle, box host) error { return errorOf(box.Team.Leave(box.Call(), api.None{})) }},
		{name: "nor another person's wish", isOpen: true, boxStays: true, refusal: "names 0 open invites",
			do: func(c circle, _ host) error { return cancel(c, c.outsider("bob")) }},
	} {
		t.Run(row.name, func(t *testing.T) {
			c := newCircle(t, sealed)
			box := c.invited(api.InviteArgs{InviteRequest: reusable})
			c.awaitMembers(c.ann, c.ann, box)
			wantRefusal(t, row.do(c, box), row.refusal)
			if row.boxStays {
				c.awaitMembers(c.ann, c.ann, box)
			} else {
				c.awaitMembers(c.ann, c.ann)
			}
			servicetest.Want(t, len(openInvites(c.ann)) == 1, row.isOpen)
			testbed.Eventually(t, "the roster to agree with the hub", func() bool {
				share := servicetest.Must(c.ann.Team.Hosts(c.ann.Call(), api.None{})).Shares[0]
				return (share.Invites == 1) == row.isOpen
			})
		})
	}
}

func TestWhereNobodyCanBeInvited(t *testing.T) {
	t.Parallel()
	ann := servicetest.NewOnNATS(t, "ann")
	invite := func() error { return errorOf(ann.Team.Invite(ann.Call(), api.InviteArgs{})) }
	servicetest.WantError(t, invite(), "`agentsync hub` starts one")
	servicetest.Must(ann.Team.Join(outside(ann), api.JoinArgs{Target: testbed.StockNATS(t)}))
	servicetest.WantError(t, invite(), "its operator's to manage")
}
