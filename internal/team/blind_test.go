package team_test

import (
	"errors"
	"testing"
	"time"

	"agentsync/bus"
	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/team/sharing"
	"agentsync/internal/testkit/servicetest"
)

// relay is a connection to a hub that stays in one state.
type relay struct {
	sharing.Relay
	status bus.RelayStatus
}

func (r relay) Status() bus.RelayStatus { return r.status }

func TestWhatIsABlindSpot(t *testing.T) {
	t.Parallel()
	ann := servicetest.New(t, "ann")
	ann.Share(model.Terms{Level: edits})
	shared := ann.Sharing.Settings()
	unshared := sharing.Settings{Membership: shared.Membership}
	up := bus.RelayStatus{Connected: true}
	down := func(since time.Duration) bus.RelayStatus {
		return bus.RelayStatus{Failure: "no route", Since: time.Now().Add(-since)}
	}
	for _, row := range []struct {
		name     string
		settings sharing.Settings
		status   bus.RelayStatus
		want     []api.BlindKind
	}{
		{"nothing, on a host that has joined no hub", sharing.Settings{}, bus.RelayStatus{}, nil},
		{"nothing, while a shared project is connected", shared, up, nil},
		{"a project that a member does not share", unshared, up, []api.BlindKind{api.BlindUnshared}},
		{"not if the environment is about to share it",
			sharing.Settings{Membership: shared.Membership, ShareFirst: edits}, up, nil},
		{"a hub that has been away for minutes", shared, down(5 * time.Minute), []api.BlindKind{api.BlindAway}},
		{"not one that is only restarting", shared, down(time.Second), nil},
		{"nor for a project that does not use it", unshared, down(time.Hour), []api.BlindKind{api.BlindUnshared}},
		{"a refusal, at once", shared, bus.RelayStatus{Refused: true, Since: time.Now()},
			[]api.BlindKind{api.BlindRefused}},
		{"a hub that has no room", shared, bus.RelayStatus{Connected: true, Stalled: []string{"full"}},
			[]api.BlindKind{api.BlindStalled}},
		{"a variable that was not followed", sharing.Settings{BadVariable: errors.New("mistyped")}, bus.RelayStatus{},
			[]api.BlindKind{api.BlindRefused}},
	} {
		t.Run(row.name, func(t *testing.T) {
			if ann.Sharing.Set(row.settings, nil); row.settings.Membership != nil {
				ann.Sharing.Set(row.settings, relay{ann.Hub, row.status})
			}
			var got []api.BlindKind
			for _, spot := range ann.Team.BlindSpots(ann.Project) {
				got = append(got, spot.Kind)
			}
			servicetest.Want(t, got, row.want)
		})
	}
}
