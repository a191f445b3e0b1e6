package bus

import (
	"time"

	"agentsync/bus/protocol"
	"agentsync/internal/model"
)

// skipped has the messages that failed a check, for as long as the hub keeps them.
type skipped map[skipKey]skip

// skipKey names a message on the hub, so that one which is read again counts once.
type skipKey struct {
	lane     model.Lane
	position uint64
	stored   int64
	name     string // or else the subject of state, or the digest of a roster's entry
}

type skip struct {
	reason error
	stored time.Time // when the hub got the message, by this machine's clock
}

// add notes a message from a hub whose clock is some way ahead of this machine's.
func (s skipped) add(lane model.Lane, message protocol.Stored, ahead time.Duration, reason error) {
	key := skipKey{lane: lane, position: message.Position, stored: message.Time.UnixNano()}
	if lane == model.LaneState { // the hub keeps only a subject's latest
		key = skipKey{lane: lane, name: message.Subject}
	}
	s[key] = skip{reason, message.Time.Add(-ahead)}
}

// addEntry notes a roster's entry that the keyring refused. Those are kept with the notes.
func (s skipped) addEntry(digest string, reason error) {
	s[skipKey{lane: model.LaneNotes, name: digest}] = skip{reason: reason}
}

// count drops the messages that have expired, and counts the rest by reason.
func (s skipped) count(now time.Time) map[string]int {
	counts := map[string]int{}
	for key, message := range s {
		if expired(key.lane.Lifetime(), message.stored, now) {
			delete(s, key)
		} else {
			counts[message.reason.Error()]++
		}
	}
	return counts
}
