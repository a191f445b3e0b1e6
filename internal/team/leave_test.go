package team_test

import (
	"strings"
	"testing"

	"agentsync/internal/api"
	"agentsync/internal/team/sharing"
	"agentsync/internal/testkit/servicetest"
	"agentsync/internal/testkit/testbed"
)

func TestWhatRemainsAfterLeaving(t *testing.T) {
	t.Parallel()
	for _, row := range []struct {
		name      string
		share     api.ShareArgs
		hubIsAway bool
		notice    string
		farewells int
	}{
		{name: "nothing of a plain share", notice: "the team loses all that this host shared"},
		{name: "of a sealed one, the seal", share: sealed, notice: "the team loses all that this host shared"},
		{name: "the login, until a hub that is away has heard", hubIsAway: true, farewells: 1,
			notice: "the hub has yet to hear that this host has left"},
	} {
		t.Run(row.name, func(t *testing.T) {
			c := newCircle(t, row.share)
			ann := c.ann
			if row.hubIsAway {
				c.hub.Close()
				testbed.Eventually(t, "the connection to end", func() bool { return !ann.Sharing.Connected() })
			}
			call := ann.Call()
			servicetest.Want(t, servicetest.Must(ann.Team.Leave(call, api.None{})).Unheard, row.hubIsAway)
			servicetest.WantText(t, strings.Join(call.Notices, "\n"), row.notice)
			servicetest.Want(t, ann.Sharing.IsSealed(ann.Project), row.share.Sealed)
			saved := servicetest.Must(sharing.Load(ann.Home))
			servicetest.Want(t, len(saved.Farewells), row.farewells)
			saved.Farewells = nil
			servicetest.Want(t, saved, sharing.Settings{Left: true})

			again := ann.Call()
			servicetest.Must(ann.Team.Leave(again, api.None{}))
			servicetest.Want(t, again.Notices, []string{"this host has joined no hub"})
		})
	}
}
