package team_test

import (
	"context"
	"errors"
	"testing"

	"agentsync/internal/model"
	"agentsync/internal/team"
	"agentsync/internal/testkit/servicetest"
)

const secret = "ghp_" + "0123456789abcdefghijklmnopqrstuvwxyz"

// pair returns the services of a host that asks and of one that answers, and a session of the second as the first sees it.
func pair(t *testing.T, level model.Level) (asker *servicetest.Host, asking, answering *team.Peers, session model.Session) {
	ann := servicetest.New(t, "ann")
	bob := ann.Teammate("bob", level)
	serve := func(h *servicetest.Host) *team.Peers {
		return team.NewPeers(h.Env, team.PeersDeps{Stores: h.Stores, Sessions: h.Sessions, Team: h.Team})
	}
	asking, answering = serve(ann), serve(bob)
	ann.Team.Peer = answering.Answer
	s := bob.Session(bob.Dir, "Use the token "+secret)
	s.Reply("Done.")
	return ann, asking, answering, servicetest.Must(ann.Sessions.Find(ann.Call(), s.Ref))
}

func TestRoundsComeRedactedAndOutlastTheirHost(t *testing.T) {
	t.Parallel()
	ann, asking, answering, session := pair(t, model.LevelTranscripts)
	servicetest.Want(t, servicetest.Must(asking.Rounds(ann.Call(), session))[0].Prompt, "Use the token "+model.Mask)

	answering.PublishRounds(ann.Team.Shares()[0])
	ann.Team.Peer = func(context.Context, []byte) ([]byte, error) { return nil, errors.New("it did not answer") }
	c := ann.Call()
	servicetest.Want(t, servicetest.Must(asking.Rounds(c, session))[0].Prompt, "Use the token "+model.Mask)
	servicetest.WantText(t, c.Notices[0], "has only the last 1 round")
}

func TestBelowLevelTranscriptsBothSidesRefuse(t *testing.T) {
	t.Parallel()
	ann, asking, answering, session := pair(t, model.LevelSummaries)
	_, err := asking.Rounds(ann.Call(), session)
	servicetest.WantError(t, err, "`agentsync share --level transcripts` there")
	_, err = answering.Answer(t.Context(), []byte(`{"want": "rounds", "session": "`+session.Ref+`"}`))
	servicetest.WantError(t, err, "that needs level transcripts")
}
