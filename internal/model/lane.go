package model

import "time"

// Lane is the stream or bucket that carries a kind of fact.
type Lane string

// The lanes. Records and notes differ only in how long they are kept.
const (
	LaneEvents  Lane = "events"
	LaneState   Lane = "state"
	LaneRecords Lane = "records"
	LaneNotes   Lane = "notes"
)

// Lifetimes of facts. State is kept for Recent.
const (
	EventsKept                = 3 * 24 * time.Hour
	RecordsKept               = 30 * 24 * time.Hour
	Forever     time.Duration = 0 // as NATS writes it
)

var lifetimes = map[Lane]time.Duration{
	LaneEvents: Kept(EventsKept), LaneState: Recent, LaneRecords: Kept(RecordsKept), LaneNotes: Forever,
}

// shortRetention is set by the linker for a soak, which has to see things expire.
var shortRetention string

// Kept returns a lifetime: as it is, except in a soak.
func Kept(lifetime time.Duration) time.Duration {
	if short, err := time.ParseDuration(shortRetention); err == nil {
		return min(lifetime, short)
	}
	return lifetime
}

// Lifetime is how long a node keeps the lane's facts.
func (l Lane) Lifetime() time.Duration { return lifetimes[l] }
