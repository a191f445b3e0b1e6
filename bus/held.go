package bus

import (
	"maps"
	"time"

	"agentsync/bus/protocol"
	"agentsync/internal/model"
)

// heldLog has, by Seq, the Unix time at which each fact of one log was stored here.
type heldLog map[uint64]int64

// noteHeld remembers that a record or note is stored. The caller holds writeMu.
func (l *Local) noteHeld(fact model.Fact, stored time.Time) {
	lane := fact.Kind.Lane()
	subject := protocol.Subject(lane, fact)
	if l.held[lane][subject] == nil {
		l.held[lane][subject] = heldLog{}
	}
	l.held[lane][subject][fact.Seq] = stored.Unix()
}

// holds reports whether a log has the fact with a Seq. The caller holds writeMu.
func (l *Local) holds(lane model.Lane, subject string, seq uint64) bool {
	_, held := l.held[lane][subject][seq]
	return held
}

// lastHeld is the highest Seq in a log. Its last message may be the remainder of an earlier one.
func (l *Local) lastHeld(lane model.Lane, subject string) (last uint64) {
	l.writeMu.Lock()
	defer l.writeMu.Unlock()
	for seq := range l.held[lane][subject] {
		last = max(last, seq)
	}
	return last
}

// forgetHeld drops the facts of a log that pass a test. The caller holds writeMu.
func (l *Local) forgetHeld(lane model.Lane, subject string, test func(seq uint64, stored int64) bool) {
	maps.DeleteFunc(l.held[lane][subject], test)
	if len(l.held[lane][subject]) == 0 {
		delete(l.held[lane], subject)
	}
}
