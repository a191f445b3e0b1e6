// Package rpc is the protocol of the node's socket: one JSON line each way
// on a connection of its own. A hook runs it before the rest of the program
// initialises, so it imports only the standard library; see package hookclient.
package rpc

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"time"
)

// Operations that the transport itself knows.
const (
	OpHook = "hook"
	OpNATS = "nats" // after the response and an Ack, the connection speaks the NATS protocol
)

// Ack is what a client sends once it has passed on a response that asked for it.
const Ack = "ack\n"

// Cancel ends a request as hanging up does, but the response still comes. It is read in place of an Ack, and is as long.
const Cancel = "end\n"

// Request is a call on the node.
type Request struct {
	Op        string            `json:"op"`
	Version   string            `json:"version"`
	Cwd       string            `json:"cwd,omitempty"`
	Project   string            `json:"project,omitempty"` // a path or name that overrides Cwd
	Vars      map[string]string `json:"vars,omitempty"`
	Path      string            `json:"path,omitempty"` // the caller's PATH, in case the node's has no git
	Ancestors []int             `json:"ancestors,omitempty"`
	MCP       *MCPCaller        `json:"mcp,omitempty"`
	Args      json.RawMessage   `json:"args,omitempty"`
	// Placeless says that Cwd tells nothing of where the person is, as for the dashboard.
	Placeless bool `json:"placeless,omitempty"`
}

// MCPCaller is what an MCP server knows of its client.
type MCPCaller struct {
	Client string         `json:"client,omitempty"`
	Meta   map[string]any `json:"meta,omitempty"`
	// ToolCall sums up the tool and its arguments, and CallID is the same in all requests for that call.
	ToolCall string `json:"tool_call,omitempty"`
	CallID   string `json:"call_id,omitempty"`
}

// Response answers a Request. Except for a hook, one that says Working comes
// as the node takes the request, and more of them while it takes long.
type Response struct {
	Working  bool            `json:"working,omitempty"`
	Progress string          `json:"progress,omitempty"`
	Parked   bool            `json:"parked,omitempty"`  // with Working: nothing more comes until the result
	Restart  bool            `json:"restart,omitempty"` // the node is leaving: start another and ask again
	Error    string          `json:"error,omitempty"`
	Usage    bool            `json:"usage,omitempty"` // the error is in how the command was written
	Notices  []string        `json:"notices,omitempty"`
	Result   json.RawMessage `json:"result,omitempty"`
	WantAck  bool            `json:"want_ack,omitempty"`
}

// HookArgs are the arguments of OpHook.
type HookArgs struct {
	Agent   string `json:"agent"`
	Event   string `json:"event"`
	Payload []byte `json:"payload"`
	// Deadline is when the hook gives up, and lets its agent go on.
	Deadline time.Time `json:"deadline"`
}

// HookProbe starts a payload that the node only prints back, by which `doctor` proves a hook's whole way.
const HookProbe = `{"agentsync_probe":`

// HookResult is what the hook's process prints. With Wait set the node has
// taken a background hook, and a second result follows when there is one.
type HookResult struct {
	Stdout  string `json:"stdout,omitempty"`
	Stderr  string `json:"stderr,omitempty"`
	Exit    int    `json:"exit,omitempty"`
	Wait    bool   `json:"wait,omitempty"`
	Stopped bool   `json:"stopped,omitempty"` // the node was stopped: a background hook should wait for another
}

// Vars returns the variables that can locate a store or name a session. The
// rest of the environment, with its keys and tokens, stays in this process.
func Vars() map[string]string {
	vars := map[string]string{}
	suffixes := []string{"HOME", "USERPROFILE", "APPDATA", "_DIR", "_DB", "_ID", "_PID", "_VERSION", "_CLI"}
	for _, pair := range os.Environ() {
		name, value, _ := strings.Cut(pair, "=")
		endsName := func(suffix string) bool { return strings.HasSuffix(name, suffix) }
		if value != "" && slices.ContainsFunc(suffixes, endsName) {
			vars[name] = value
		}
	}
	return vars
}
