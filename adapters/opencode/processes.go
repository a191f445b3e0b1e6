package opencode

import (
	"slices"
	"strings"
	"sync"

	"agentsync/adapters"
	"agentsync/internal/model"
	"agentsync/internal/proc"
)

// processes remembers which sessions of which process are calling agentsync's MCP server.
type processes struct {
	mu    sync.Mutex
	calls []serverCall
}

type serverCall struct {
	pid         int
	session, id string
}

func (p *processes) observe(event adapters.HookEvent) {
	p.mu.Lock()
	defer p.mu.Unlock()
	call := serverCall{event.PID, event.Thread.Session, event.CallID}
	// A call that failed has no hook after it.
	turnIsOver := event.Phase == adapters.PhaseEnd || event.Phase == adapters.PhaseStop && event.Thread.Subagent == ""
	p.calls = slices.DeleteFunc(p.calls, func(open serverCall) bool {
		return open == call && event.Phase == adapters.PhaseAfterTool || open.session == call.session && turnIsOver || !proc.Alive(open.pid)
	})
	if event.Phase == adapters.PhaseBeforeTool && strings.HasPrefix(event.Tool, adapters.ServerName+"_") {
		p.calls = append(p.calls, call)
	}
}

// Identify knows a shell by the variable that the plugin sets. An MCP server
// serves all sessions of its process and is told of none, so its caller is the
// one session there that the plugin has seen start a call to it.
func (a *adapter) Identify(caller adapters.Caller) (string, bool) {
	if !caller.MCP {
		session := caller.Vars["OPENCODE_SESSION_ID"]
		return session, session != ""
	}
	if caller.Client != "" && caller.Client != name {
		return "", false
	}
	a.processes.mu.Lock()
	defer a.processes.mu.Unlock()
	var callers []string
	for _, call := range a.processes.calls {
		if slices.Contains(caller.Ancestors, call.pid) {
			callers = model.Union(callers, call.session)
		}
	}
	if len(callers) != 1 {
		return "", false
	}
	return callers[0], true
}
