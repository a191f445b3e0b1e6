package model

import (
	"encoding/json"
	"strings"
	"time"
)

// FactVersion is the version of the bus format. Additions do not change it.
const FactVersion = 1

// Fact is the envelope of everything on the bus.
type Fact struct {
	V       int    `json:"v"`
	Kind    Kind   `json:"kind"`
	Project string `json:"project"` // the project's id
	Key     string `json:"key,omitempty"`
	Gone    bool   `json:"gone,omitempty"` // the state under Key is withdrawn
	// Origin, Epoch and Seq name the node, its store, and the place in its order.
	Origin string `json:"origin"`
	Epoch  string `json:"epoch"`
	Seq    uint64 `json:"seq"`
	// Run names the start of the node that wrote it, which tells two clones of one disk apart.
	Run string `json:"run,omitempty"`
	// Clock is a Lamport counter, which orders facts of different origins.
	Clock uint64          `json:"clock"`
	Host  string          `json:"host"`
	Owner string          `json:"owner"`
	Time  time.Time       `json:"time"` // the writer's clock: for display, never for order
	Data  json.RawMessage `json:"data,omitempty"`
	// In says where on this machine the fact comes from, for the gate to judge by. It never leaves.
	In Sources `json:"in,omitempty"`

	// Received is when the fact was new, by this machine's clock.
	Received time.Time `json:"-"`
	// Vouched says that the built-in hub has confirmed Owner. Anywhere else that is the writer's word.
	Vouched bool `json:"-"`
}

// Draft is a fact before the bus has stamped it.
type Draft struct {
	Kind Kind
	Key  string
	Data any // nil withdraws the state under Key
	In   Sources
}

// Writer names the store that wrote the fact.
func (f Fact) Writer() string { return f.Origin + "." + f.Epoch }

// OriginOf returns the host's part of a writer's name.
func OriginOf(writer string) string {
	origin, _, _ := strings.Cut(writer, ".")
	return origin
}

// Mask stands where a secret was.
const Mask = "[redacted]"
