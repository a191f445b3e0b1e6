package sessions

import (
	"slices"
	"sync"
	"time"

	"agentsync/adapters"
)

// announcementKept allows for the time that a person takes to approve a call.
const announcementKept = 30 * time.Minute

// announcements tell who calls a tool, where one MCP server serves all of an
// editor's sessions: a hook has reported the same call just before.
type announcements struct {
	mu  sync.Mutex
	all []announcement
}

type announcement struct {
	ref, toolCall string
	made          time.Time
	claimedBy     string // the id of the call that matched it
	ambiguous     bool   // another session announced the same call
}

// observe takes in a session's hook. A call that its turn never made was refused.
func (a *announcements) observe(ref string, event adapters.HookEvent, now time.Time) {
	turnIsOver := event.Phase == adapters.PhasePrompt || event.Phase == adapters.PhaseStop || event.Phase == adapters.PhaseEnd
	a.mu.Lock()
	defer a.mu.Unlock()
	a.all = slices.DeleteFunc(a.all, func(old announcement) bool {
		return now.Sub(old.made) > announcementKept || old.ref == ref && turnIsOver
	})
	// An agent with both the user's hooks and a project's announces each call twice.
	repeated := slices.ContainsFunc(a.all, func(old announcement) bool { return old.ref == ref && old.awaits(event.ToolCall) })
	if event.ToolCall != "" && !repeated {
		a.all = append(a.all, announcement{ref: ref, toolCall: event.ToolCall, made: now})
	}
}

func (a announcement) awaits(toolCall string) bool {
	return a.claimedBy == "" && a.toolCall == toolCall
}

// caller returns the session that announced a call, or "" if none or several did.
func (a *announcements) caller(toolCall, callID string) string {
	if callID == "" {
		return ""
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	match := slices.IndexFunc(a.all, func(old announcement) bool { return old.claimedBy == callID })
	if match < 0 {
		match = a.claim(toolCall, callID)
	}
	if match < 0 || a.all[match].ambiguous {
		return ""
	}
	return a.all[match].ref
}

// claim gives a call the oldest announcement of it, and returns its index or -1.
func (a *announcements) claim(toolCall, callID string) int {
	first := -1
	for i := range a.all {
		switch {
		case !a.all[i].awaits(toolCall):
		case first < 0:
			first = i
			a.all[i].claimedBy = callID
		default:
			a.all[first].ambiguous, a.all[i].ambiguous = true, true
		}
	}
	return first
}
