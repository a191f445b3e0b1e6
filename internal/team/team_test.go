package team_test

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"os"
	"testing"
	"time"

	"agentsync/bus"
	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/self"
	"agentsync/internal/team"
	"agentsync/internal/testkit/servicetest"
	"agentsync/internal/testkit/testbed"
	"agentsync/kv"
)

// member is a host whose team service runs on a real bus.
type member struct {
	*servicetest.Host
	team *team.Service
}

func newMember(t *testing.T, h *servicetest.Host) member {
	local := servicetest.Must(bus.Open(t.Context(), bus.Options{
		Dir: h.Home.File("bus"), KeyFile: h.Home.File("host.key"), Host: h.Host, Owner: h.Owner,
		Guard: h.Guard, Log: h.Log,
	}))
	t.Cleanup(local.Close)
	h.Bus, h.Writer, h.View = local, local.Writer(), kv.NewView(local.Writer())
	servicetest.Check(t, local.Load(t.Context(), h.View.Apply))
	s := team.New(h.Env, servicetest.Must(team.Load(h.Home)), team.Deps{Bus: local, Sessions: h.Sessions, Checkouts: h.Checkouts})
	servicetest.Check(t, s.Start(team.Callbacks{
		Prepare:   func(model.Share) {},
		Changed:   func(context.Context, string) error { return nil },
		OwnClaims: h.Claims.WithOwn,
	}))
	t.Cleanup(s.Close)
	return member{h, s}
}

func (m member) awaitMutes(t *testing.T, count int) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	servicetest.Check(t, m.View.Wait(ctx, func() bool { return len(kv.Mutes.All(m.View, m.Project)) == count }))
}

func TestWhatHoldsLeavesOnSharingAndIsWithdrawnOnUnsharing(t *testing.T) {
	t.Parallel()
	url := testbed.StockNATS(t)
	first := servicetest.New(t, "ann")
	second := first.Teammate("bob", model.LevelEdits)
	ann, bob := newMember(t, first), newMember(t, second)
	ann.Publish(kv.Mutes.Put(model.Mute{Target: "spike"}))
	_, err := ann.team.Share(ann.Call(), api.ShareArgs{})
	servicetest.WantError(t, err, "has joined no hub")

	for _, m := range []member{ann, bob} {
		joined := servicetest.Must(m.team.Join(m.Call(), api.JoinArgs{Target: url}))
		servicetest.Want(t, joined.Shares[0].Level, model.LevelSummaries)
	}
	bob.awaitMutes(t, 1)
	servicetest.Want(t, servicetest.Must(team.Load(ann.Home)).Shares[0].Project, ann.Project)
	_, err = ann.team.Join(ann.Call(), api.JoinArgs{Target: "nats://127.0.0.1:1"})
	servicetest.WantError(t, err, "`agentsync leave` first")

	servicetest.Must(ann.team.Unshare(ann.Call(), api.None{}))
	bob.awaitMutes(t, 0)
	servicetest.Want(t, ann.team.Shares(), nil)
}

func TestDamagedSettingsAreNamedAndTakenAsNone(t *testing.T) {
	t.Parallel()
	home := self.HomeAt(t.TempDir())
	servicetest.Check(t, os.WriteFile(home.File(team.File), []byte(`{"shares": [{"project": "p"}], "membership": 7}`), 0o600))
	settings, err := team.Load(home)
	servicetest.Want(t, errors.Is(err, team.ErrDamaged), true)
	servicetest.Want(t, settings.Shares, nil)
}

func TestAHubThatHasBeenAwayForMinutesIsABlindSpot(t *testing.T) {
	t.Parallel()
	closed, err := net.Listen("tcp", "127.0.0.1:0")
	servicetest.Check(t, errors.Join(err, closed.Close()))
	h, url := servicetest.New(t, "ann"), "nats://"+closed.Addr().String()
	settings := team.Settings{Membership: &bus.Membership{URL: url}, Shares: []model.Share{{Project: h.Project, Level: model.LevelEdits}}}
	servicetest.Check(t, os.WriteFile(h.Home.File(team.File), servicetest.Must(json.Marshal(settings)), 0o600))
	ann := newMember(t, h)
	ann.team.WaitForHub(ann.Call())
	servicetest.Want(t, ann.team.BlindSpots(h.Project), nil)

	servicetest.Check(t, h.Memo.SetFor("hub contact "+url, time.Now().Add(-5*time.Minute), time.Hour))
	spots := ann.team.BlindSpots(h.Project)
	servicetest.Want(t, len(spots), 1)
	testbed.WantText(t, spots[0].Text, "no connection to the hub for 5m")
}
