package service

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"

	"agentsync/internal/git"
	"agentsync/internal/model"
	"agentsync/internal/rpc"
	"agentsync/internal/safewrite"
)

// Call is one request while it is answered.
type Call struct {
	Ctx     context.Context // ends when the client goes or the node stops
	Request rpc.Request
	// Send passes a response on before the handler returns. After the last, the handler's own is dropped.
	Send func(response rpc.Response, last bool)

	// The node sets these before it calls the handler of a scoped operation.
	Project model.Project
	Place   git.Place // the caller's checkout
	Cwd     string
	Caller  string // a session's ref, or "" for a person or an unknown agent

	// Notices go to the client beside the result.
	Notices []string
	// OnAck, if a handler sets it, is told whether the client passed the result on.
	OnAck func(passedOn bool)
}

// Notice adds a line that the client shows beside the result.
func (c *Call) Notice(format string, args ...any) {
	c.Notices = append(c.Notices, fmt.Sprintf(format, args...))
}

// Park tells the client that the call waits for an event, so that neither side keeps a timer for it.
func (c *Call) Park() { c.Send(rpc.Response{Working: true, Parked: true}, false) }

// ViaMCP reports whether an agent's MCP server makes the call.
func (c *Call) ViaMCP() bool { return c.Request.MCP != nil }

// IsPerson reports whether no agent is known to make the call.
func (c *Call) IsPerson() bool { return c.Caller == "" && !c.ViaMCP() }

// Author is the calling session, or else the person at this host.
func (c *Call) Author(env *Env) string { return cmp.Or(c.Caller, env.Person()) }

// Relative turns a path as the user typed it into one from the project's root.
// One that names nothing here is tried from the root, as alerts give it.
func (c *Call) Relative(typed string) (string, error) {
	path := filepath.FromSlash(typed)
	if !filepath.IsAbs(path) {
		path = filepath.Join(c.Cwd, path)
		if !git.Exists(path) && filepath.IsLocal(typed) && git.Exists(c.Place.Abs(typed)) {
			path = c.Place.Abs(typed)
		}
	}
	path = filepath.Join(safewrite.Resolve(filepath.Dir(path)), filepath.Base(path))
	root, inside := git.RootHolding(c.Project.Dirs, path)
	if !inside || typed == "" {
		return "", fmt.Errorf("%q is outside the project %s", typed, c.Project.Name)
	}
	rel, _ := git.Place{Root: root}.Rel(path)
	return rel, nil
}

// ErrUnknownCaller tells an agent which argument of a tool names its session.
func ErrUnknownCaller(argument string) error {
	return fmt.Errorf("this agent does not say which session is calling: "+
		"pass %s, which list_sessions shows, and ask the user if unsure", argument)
}
