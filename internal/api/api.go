// Package api lists the node's operations with their arguments and results.
// The CLI, the MCP server and the dashboard all go through them, so each is
// implemented once. A result's JSON is what --json prints.
package api

import (
	"fmt"

	"agentsync/internal/model"
	"agentsync/internal/rpc"
	"agentsync/kv"
)

// Op is an operation that takes an A and gives an R.
type Op[A, R any] struct{ Name string }

// None is the arguments or result of an operation that has none.
type None struct{}

// UsageError is a mistake in how a command was written. It exits with 2.
type UsageError string

func (e UsageError) Error() string { return string(e) }

// Usagef formats a UsageError.
func Usagef(format string, args ...any) error { return UsageError(fmt.Sprintf(format, args...)) }

// Operations on the node itself.
var (
	Status = Op[None, NodeStatus]{"node.status"}
	Stop   = Op[None, None]{"node.stop"}
	// Hold returns only when the node stops, and keeps it from exiting as unused.
	// It says whether another node is to follow.
	Hold = Op[None, bool]{"node.hold"}
	// Hook answers an agent's hook.
	Hook = Op[rpc.HookArgs, rpc.HookResult]{rpc.OpHook}
	// Sync brings the bus up to date for a client that will read it.
	Sync = Op[SyncArgs, Scope]{"sync"}
)

// NodeStatus describes the node.
type NodeStatus struct {
	Running bool   `json:"running"`
	PID     int    `json:"pid"`
	Version string `json:"version,omitempty"`
	Host    string `json:"host,omitempty"`
	Home    string `json:"home,omitempty"`
	Log     string `json:"log,omitempty"`
	Polling string `json:"polling,omitempty"` // why the stores are not watched
	// Listen is the loopback listener's URL; its token is in TokenFile.
	Listen    string `json:"listen,omitempty"`
	TokenFile string `json:"token_file,omitempty"`
	// MissedHooks counts the hooks of the last hour that timed out, or let an edit pass unchecked.
	MissedHooks int `json:"missed_hooks"`
	// Goroutines is for finding leaks.
	Goroutines int `json:"goroutines,omitempty"`
}

// SyncArgs are the arguments of Sync.
type SyncArgs struct {
	All   bool `json:"all,omitempty"`   // every project
	Sweep bool `json:"sweep,omitempty"` // also ask git for changed files
	// Topics are brought up to date in the bucket agentsync_view.
	Topics []Topic `json:"topics,omitempty"`
}

// Scope is what a client needs to read the bus.
type Scope struct {
	Project string            `json:"project"` // an id; empty for all
	Names   map[string]string `json:"names"`   // of projects, by id
	Writer  string            `json:"writer"`  // this node
	Caller  string            `json:"caller"`  // the calling session's ref, if known
	// Owners names the people in facts that a client reads from the bus itself.
	Owners model.Owners `json:"owners"`
	// Keepers say, by project, which hosts may speak for a session.
	Keepers map[string]model.Keepers `json:"keepers,omitempty"`
	// Hidden are the texts that the client leaves out of what it reads.
	Hidden model.Hidden `json:"hidden,omitempty"`
	// Positions are those of the topics that were asked for.
	Positions map[Topic]kv.Position `json:"positions,omitempty"`
}
