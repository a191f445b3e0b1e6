package codex

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"agentsync/adapters"
	"agentsync/adapters/internal/recorded"
	"agentsync/internal/model"
	"agentsync/internal/proc"
	"agentsync/internal/readonly"
)

// After /clear, Codex keeps the old conversation loaded for a while, and names it nowhere.
// The new one has its lock at once, but its rollout and its first hook only with its first prompt.

// describeStart says what is known of the conversation that a new one replaces, in case its terminal is not.
func (a adapter) describeStart(event *adapters.HookEvent, cleared bool) {
	thread, holders := event.Thread.Session, a.holders()
	if pid := holders[thread]; servesOneTerminal(pid) {
		event.Process, event.Cleared = fmt.Sprint(pid, " ", proc.Start(pid)), cleared
		return
	}
	event.Process = "daemon of " + a.dir
	if !cleared {
		return
	}
	open := slices.Collect(maps.Keys(holders))
	if _, isSeen := holders[thread]; !isSeen {
		open = append(open, model.Map(a.locks(), recorded.Stem)...)
	}
	// An older conversation that has had no prompt is unknown to the node, and may be the one that was cleared.
	isEmpty := func(other string) bool { return other < thread && len(a.rolloutsOf(other)) == 0 }
	if event.ClearedAt = createdAt(thread); !event.ClearedAt.IsZero() {
		event.Cleared = !slices.ContainsFunc(open, isEmpty)
	}
}

// servesOneTerminal is false for the shared daemon, an editor's server, and a process that cannot be seen.
func servesOneTerminal(pid int) bool {
	arguments := proc.Arguments(pid)
	return pid != 0 && len(arguments) > 0 && !slices.Contains(arguments, "app-server")
}

// createdAt reads the time in a thread's id, which is a UUID of version 7.
func createdAt(thread string) time.Time {
	digits := strings.ReplaceAll(thread, "-", "")
	millis, err := strconv.ParseInt(digits[:min(len(digits), 12)], 16, 64)
	if err != nil {
		return time.Time{}
	}
	return time.UnixMilli(millis)
}

func (a adapter) rolloutsOf(thread string) []string {
	return readonly.Glob(a.dir, "sessions/*/*/*/rollout-*"+thread+"*.jsonl")
}
