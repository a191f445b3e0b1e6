package handoff_test

import (
	"testing"
	"testing/synctest"

	"agentsync/internal/api"
	"agentsync/internal/handoff"
	"agentsync/internal/model"
	"agentsync/internal/team"
	"agentsync/internal/testkit/servicetest"
)

// start gives a host a summariser that runs a shell line.
func start(t *testing.T, h *servicetest.Host, line string) *handoff.Summaries {
	h.Config.Summaries.Command = []string{"sh", "-c", line}
	peers := team.NewPeers(h.Env, team.PeersDeps{Stores: h.Stores, Sessions: h.Sessions, Team: h.Team})
	h.Team.Peer = peers.Answer
	s := handoff.NewSummaries(h.Env, handoff.SummariesDeps{
		Sessions: h.Sessions, Team: h.Team, Peers: peers, Skimming: h.Stores.Skimming,
	})
	t.Cleanup(s.Close)
	return s
}

const answer = `echo '{"goal": "Charge VAT", "state": "Half done"}'`

func TestAModelRunsOnceForEachStateOfASessionAndWithinItsCap(t *testing.T) {
	t.Parallel()
	h := servicetest.New(t, "ann")
	h.Config.Summaries.DailyCap = 1
	s, session := start(t, h, answer), h.Session(h.Dir, "Add VAT")
	for range 2 {
		servicetest.Want(t, servicetest.Must(s.Of(t.Context(), session.Local().Session)).Goal, "Charge VAT")
	}
	servicetest.Want(t, servicetest.Must(s.Quota(nil, api.None{})).Used, 1)
	session.Reply("Done.")
	session.Prompt("Now shipping")
	servicetest.WantText(t, servicetest.Must(s.Of(t.Context(), session.Local().Session)).Why, "daily cap of 1 model run")
}

func TestAFailedRunIsNotRepeatedAtOnce(t *testing.T) {
	t.Parallel()
	h := servicetest.New(t, "ann")
	s, session := start(t, h, "echo not logged in; exit 1"), h.Session(h.Dir, "Add VAT")
	for range 2 {
		summary := servicetest.Must(s.Of(t.Context(), session.Local().Session))
		servicetest.WantText(t, summary.Why, "not logged in")
		servicetest.Want(t, summary.Goal, "Add VAT")
	}
	servicetest.Want(t, servicetest.Must(s.Quota(nil, api.None{})).Used, 1)
}

func TestAHostRunsNoModelForAnotherOwner(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ann := servicetest.New(t, "ann")
		bob := ann.Teammate("bob", model.LevelSummaries)
		start(t, bob, answer).Start()
		ref := bob.Session(bob.Dir, "Add VAT").Ref
		asking := start(t, ann, answer)
		ann.Team.Peer = bob.Team.Peer
		summary := servicetest.Must(asking.Of(t.Context(), servicetest.Must(ann.Sessions.Find(ann.Call(), ref))))
		servicetest.Want(t, []string{summary.Goal, summary.Why}, []string{"Add VAT", "bob runs a model only for its owner (summaries.allow_others)"})
	})
}
