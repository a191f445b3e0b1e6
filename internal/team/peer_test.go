package team_test

import (
	"testing"

	"agentsync/internal/model"
	"agentsync/internal/testkit/servicetest"
)

const secret = "ghp_" + "0123456789abcdefghijklmnopqrstuvwxyz"

// pair returns a host that asks, one that answers, and a session of the second as the first sees it.
func pair(t *testing.T, level model.Level) (ann, bob *servicetest.Host, session model.Session) {
	ann = servicetest.New(t, "ann")
	bob = ann.Teammate("bob", level)
	s := bob.Session(bob.Dir, "Use the token "+secret)
	s.Reply("Done.")
	return ann, bob, servicetest.Must(ann.Sessions.Find(ann.Call(), s.Ref))
}

func TestRoundsComeRedactedAndOutlastTheirHost(t *testing.T) {
	t.Parallel()
	ann, bob, session := pair(t, model.LevelTranscripts)
	servicetest.Want(t, servicetest.Must(ann.Peers.Rounds(ann.Call(), session))[0].Prompt, "Use the token "+model.Mask)

	bob.Peers.PublishRounds(bob.Sharing.Shares()[0])
	ann.Hub.Silent = true
	c := ann.Call()
	servicetest.Want(t, servicetest.Must(ann.Peers.Rounds(c, session))[0].Prompt, "Use the token "+model.Mask)
	servicetest.WantText(t, c.Notices[0], "has only the last 1 round")
}

func TestBelowLevelTranscriptsBothSidesRefuse(t *testing.T) {
	t.Parallel()
	ann, bob, session := pair(t, model.LevelSummaries)
	_, err := ann.Peers.Rounds(ann.Call(), session)
	servicetest.WantError(t, err, "`agentsync share --level transcripts` there")
	_, err = bob.Peers.Answer(t.Context(), []byte(`{"want": "rounds", "session": "`+session.Ref+`"}`))
	servicetest.WantError(t, err, "that needs level transcripts")
}
