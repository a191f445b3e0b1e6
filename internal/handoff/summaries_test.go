package handoff_test

import (
	"testing"
	"testing/synctest"

	"agentsync/internal/api"
	"agentsync/internal/handoff"
	"agentsync/internal/model"
	"agentsync/internal/testkit/servicetest"
)

// summariser gives a host one that runs a shell line.
func summariser(h *servicetest.Host, line string) *handoff.Summaries {
	h.Config.Summaries.Command = []string{"sh", "-c", line}
	return h.Summaries
}

const answer = `echo '{"goal": "Charge VAT", "state": "Half done"}'`

func TestAModelRunsOnceForEachStateOfASessionAndWithinItsCap(t *testing.T) {
	t.Parallel()
	h := servicetest.New(t, "ann")
	h.Config.Summaries.DailyCap = 1
	s, session := summariser(h, answer), h.Session(h.Dir, "Add VAT")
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
	s, session := summariser(h, "echo not logged in; exit 1"), h.Session(h.Dir, "Add VAT")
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
		summariser(bob, answer).Start()
		ref := bob.Session(bob.Dir, "Add VAT").Ref
		summary := servicetest.Must(ann.Summaries.Of(t.Context(), servicetest.Must(ann.Sessions.Find(ann.Call(), ref))))
		servicetest.Want(t, []string{summary.Goal, summary.Why}, []string{"Add VAT", "bob runs a model only for its owner (summaries.allow_others)"})
	})
}
