package tasks

import (
	"fmt"
	"math"

	"agentsync/internal/model"
	"agentsync/kv"
)

// waitGraph is the published waits of a project's live sessions.
type waitGraph struct {
	bySession map[string][]model.Wait
	place     map[string]int // by id, in an order that every node agrees on
}

func (sc *scene) readWaits() waitGraph {
	graph := waitGraph{bySession: map[string][]model.Wait{}, place: map[string]int{}}
	for i, wait := range kv.Waits.Values(sc.env.View, sc.project) {
		if sc.sessions()[wait.Session].Live() {
			graph.bySession[wait.Session] = append(graph.bySession[wait.Session], wait)
			graph.place[wait.ID] = i
		}
	}
	return graph
}

// deadlock says why a wait closes a circle of sessions that wait on each other, or is "".
// Only the latest wait of a circle fails, so that the others can end well.
func (sc *scene) deadlock(wait model.Wait, needs []string) string {
	if !model.IsSession(wait.Session) || len(needs) == 0 {
		return ""
	}
	place, published := sc.waits().place[wait.ID]
	if !published {
		place = math.MaxInt
	}
	seen := map[string]bool{}
	// leadsBack returns the wait by which a session that another wait needs is stuck behind the first.
	var leadsBack func(from model.Wait, ref string) (model.Wait, bool)
	leadsBack = func(from model.Wait, ref string) (model.Wait, bool) {
		for _, other := range sc.waits().bySession[ref] {
			if seen[other.ID] || sc.waits().place[other.ID] >= place || !holdsUp(other, from) {
				continue
			}
			seen[other.ID] = true
			for _, next := range sc.look(other).needs {
				if next == wait.Session && holdsUp(wait, other) {
					return other, true
				}
				if _, found := leadsBack(other, next); found {
					return other, true
				}
			}
		}
		return model.Wait{}, false
	}
	for _, ref := range needs {
		if ref == wait.Session {
			return "it would wait for ever: only " + ref + " itself can end this wait"
		}
		if other, found := leadsBack(wait, ref); found {
			return fmt.Sprintf("deadlock: %s and %s wait on each other, as that session waits for %s",
				wait.Session, ref, sc.env.View.DescribeWait(sc.project, other))
		}
	}
	return ""
}

// holdsUp reports whether a session's own wait keeps it from doing what another's needs of it.
// One that has ended its turn to wait is idle, and a question wakes it.
func holdsUp(own, anothers model.Wait) bool {
	return !own.Notify || anothers.Kind != model.WaitIdle && anothers.Kind != model.WaitReply
}
