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

// Sources lists what a fact was written in, is about, or answers: the roots of
// this host's checkouts, and projects and other hosts' checkouts after their prefixes.
type Sources []string

// The prefixes of the sources that are no roots.
const (
	ProjectSource = "project:"
	RemoteSource  = "remote:"
	// VisitSource marks a root of which the writer has only seen something.
	VisitSource = "visit:"
	// SearchSource, in place of a visit's root, marks a search that is followed only once the gate asks.
	SearchSource = "search:"
	// DoubtSource, in place of a visit's root, precedes the reason why the writer could have seen any project.
	DoubtSource = "doubt:"
	// ForgottenSource is the doubt that a purge leaves, or a session's age.
	ForgottenSource = DoubtSource + "agentsync has no record of all that its session has read"
	// KeptSource marks an imported record that was not to leave the host where it was written.
	KeptSource = "kept:"
)

// Pin ties a root to a Repository's ID, since its folder may later be given to another.
func Pin(root, id string) string { return root + "\x00" + id }

// Unpin is the reverse of Pin. The id is "" for a source that is not pinned.
func Unpin(source string) (root, id string) {
	root, id, _ = strings.Cut(source, "\x00")
	return root, id
}

// From gives drafts their sources.
func From(sources Sources, drafts ...Draft) []Draft {
	for i := range drafts {
		drafts[i].In = sources
	}
	return drafts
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

// EditEvent is one file changed by one session, or by a checkout.
type EditEvent struct {
	Session string    `json:"session"`
	Path    string    `json:"path"`
	Op      Op        `json:"op"`
	From    string    `json:"from,omitempty"`
	Symbols []string  `json:"symbols"`
	Time    time.Time `json:"time"`
}

// StatusEvent is a session's change of state.
type StatusEvent struct {
	Session string `json:"session"`
	State   State  `json:"state"`
}

// ConflictEvent is a conflict that began or rose in kind.
type ConflictEvent struct {
	ID       string       `json:"id"`
	Kind     ConflictKind `json:"kind"`
	Path     string       `json:"path"`
	Symbols  []string     `json:"symbols"`
	Session  string       `json:"session"` // the first of Sessions
	Sessions []string     `json:"sessions"`
}

// Host is a node's presence in a shared project. It is written again at intervals.
type Host struct {
	Version string `json:"version"`
	Online  bool   `json:"online"`
	Level   Level  `json:"level"`
	Code    bool   `json:"code,omitempty"`
}

// ProjectKeys are hashes by which two checkouts are known to be one project.
type ProjectKeys struct {
	Named   string   `json:"named,omitempty"` // from git config agentsync.project
	Remotes []string `json:"remotes,omitempty"`
	Roots   []string `json:"roots,omitempty"` // root commits
}

// LoginFiles are the paths of what a stock NATS server may ask for.
type LoginFiles struct {
	Creds string `json:"creds,omitempty"`
	NKey  string `json:"nkey,omitempty"`
	CA    string `json:"ca,omitempty"`
	Cert  string `json:"cert,omitempty"`
	Key   string `json:"key,omitempty"`
}
