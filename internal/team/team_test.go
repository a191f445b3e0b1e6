package team_test

import (
	"context"
	"errors"
	"net"
	"os"
	"testing"
	"time"

	"agentsync/bus"
	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/self"
	"agentsync/internal/team/sharing"
	"agentsync/internal/testkit/servicetest"
	"agentsync/internal/testkit/testbed"
	"agentsync/kv"
)

func awaitMutes(t *testing.T, m *servicetest.Host, count int) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	servicetest.Check(t, m.View.Wait(ctx, func() bool { return len(kv.Mutes.All(m.View, m.Project)) == count }))
}

func TestWhatHoldsLeavesOnSharingAndIsWithdrawnOnUnsharing(t *testing.T) {
	t.Parallel()
	url := testbed.StockNATS(t)
	ann := servicetest.NewOnNATS(t, "ann")
	bob := ann.CloneOnNATS("bob")
	servicetest.Check(t, errors.Join(ann.Team.Start(), bob.Team.Start()))
	ann.Publish(kv.Mutes.Put(model.Mute{Target: "spike"}))
	_, err := ann.Team.Share(ann.Call(), api.ShareArgs{})
	servicetest.WantError(t, err, "has joined no hub")

	for _, m := range []*servicetest.Host{ann, bob} {
		joined := servicetest.Must(m.Team.Join(m.Call(), api.JoinArgs{Target: url}))
		servicetest.Want(t, joined.Shares[0].Level, model.LevelSummaries)
	}
	awaitMutes(t, bob, 1)
	servicetest.Want(t, servicetest.Must(sharing.Load(ann.Home)).Shares[0].Project, ann.Project)
	_, err = ann.Team.Join(ann.Call(), api.JoinArgs{Target: "nats://127.0.0.1:1"})
	servicetest.WantError(t, err, "`agentsync leave` first")

	servicetest.Must(ann.Team.Unshare(ann.Call(), api.None{}))
	awaitMutes(t, bob, 0)
	servicetest.Want(t, ann.Sharing.Shares(), nil)
}

func TestDamagedSettingsAreNamedAndTakenAsNone(t *testing.T) {
	t.Parallel()
	home := self.HomeAt(t.TempDir())
	servicetest.Check(t, os.WriteFile(home.File(sharing.File), []byte(`{"shares": [{"project": "p"}], "membership": 7}`), 0o600))
	settings, err := sharing.Load(home)
	servicetest.Want(t, errors.Is(err, sharing.ErrDamaged), true)
	servicetest.Want(t, settings.Shares, nil)
}

func TestAHubThatHasBeenAwayForMinutesIsABlindSpot(t *testing.T) {
	t.Parallel()
	closed, err := net.Listen("tcp", "127.0.0.1:0")
	servicetest.Check(t, errors.Join(err, closed.Close()))
	h, url := servicetest.NewOnNATS(t, "ann"), "nats://"+closed.Addr().String()
	settings := sharing.Settings{Membership: &bus.Membership{URL: url}, Shares: []model.Share{{Project: h.Project, Level: model.LevelEdits}}}
	h.Sharing.Set(settings, nil)
	servicetest.Check(t, h.Team.Start())
	h.Team.WaitForHub(h.Call())
	servicetest.Want(t, h.Team.BlindSpots(h.Project), nil)

	servicetest.Check(t, h.Ground.Memo.SetFor("hub contact "+url, time.Now().Add(-5*time.Minute), time.Hour))
	spots := h.Team.BlindSpots(h.Project)
	servicetest.Want(t, len(spots), 1)
	testbed.WantText(t, spots[0].Text, "no connection to the hub for 5m")
}
