package bus

import (
	"testing"

	"agentsync/kv"
)

func TestRenewingKeepsWhatWasPublishedMeanwhile(t *testing.T) {
	t.Parallel()
	ann := newPeer(t, "ann")
	check(t, ann.Publish(project, goal("a", "before"), goal("b", "unchanged")))
	listed := ann.OwnState(project, 0)
	check(t, ann.Publish(project, goal("a", "meanwhile")))
	published := ann.Seq()
	for _, fact := range listed {
		check(t, ann.renew(fact))
	}

	renewed := ann.OwnState(project, published)
	wantEqual(t, len(renewed), 1)
	wantEqual(t, renewed[0].Key, "claude:b")
	session, _ := kv.Sessions.Get(ann.view.View, project, "claude:a")
	wantEqual(t, session.Value.Goal, "meanwhile")
}
