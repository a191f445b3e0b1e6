package bus

import (
	"time"

	"agentsync/internal/model"
)

// lifetime is how long this node's stream keeps a lane's messages.
func lifetime(lane model.Lane) time.Duration {
	if lane == model.LaneRecords {
		return lane.Lifetime() + model.Kept(model.ExpiredShown)
	}
	return lane.Lifetime()
}

// expired reports whether a lifetime that began at some time is over.
func expired(lifetime time.Duration, began, now time.Time) bool {
	return lifetime != model.Forever && now.Sub(began) > lifetime
}

// Expire forgets the state and the records whose lifetime is over, so that a node
// that runs for months does not grow. The streams drop them by themselves.
func (l *Local) Expire(now time.Time) {
	l.writeMu.Lock()
	defer l.writeMu.Unlock()
	stateLifetime, recordLifetime := lifetime(model.LaneState), lifetime(model.LaneRecords)
	l.forgetState(func(fact model.Fact) bool { return expired(stateLifetime, fact.Received, now) })
	for subject := range l.held[model.LaneRecords] {
		l.forgetHeld(model.LaneRecords, subject, func(_ uint64, stored int64) bool {
			return expired(recordLifetime, time.Unix(stored, 0), now)
		})
	}
}

// forgetState drops the state that passes a test, and returns it. The caller holds writeMu.
func (l *Local) forgetState(test func(model.Fact) bool) (dropped []model.Fact) {
	for subject, fact := range l.state {
		if test(fact) {
			delete(l.state, subject)
			delete(l.forms, subject)
			dropped = append(dropped, fact)
		}
	}
	return dropped
}
