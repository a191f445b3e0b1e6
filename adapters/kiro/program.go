package kiro

import (
	"path/filepath"
	"slices"

	"agentsync/adapters"
	"agentsync/adapters/internal/recorded"
	"agentsync/internal/proc"
	"agentsync/internal/readonly"
)

const program = "kiro-cli"

func (*adapter) Launch(prompt string) []string { return []string{program, "chat", "--", prompt} }

// Resume returns nil for a session that is not among the CLI's files.
func (a *adapter) Resume(session string) []string {
	if !readonly.Exists(filepath.Join(a.cliSessions(), session+".jsonl")) {
		return nil
	}
	return []string{program, "chat", "--resume-id", session}
}

// lockHolders gives the process of each CLI session that has a lock file. A
// lock that names none is no evidence, as it may have outlived a crash.
func (a *adapter) lockHolders() map[string]int {
	holders := map[string]int{}
	for _, lock := range readonly.Glob(a.cliSessions(), "*.lock") {
		if pid := description(lock).Get("pid").Int(); pid > 0 {
			holders[recorded.Stem(lock)] = int(pid)
		}
	}
	return holders
}

func (a *adapter) Probe() map[string]adapters.Liveness {
	sessions := map[string]adapters.Liveness{}
	for session, pid := range a.lockHolders() {
		sessions[session] = adapters.Liveness{Alive: proc.Alive(pid)}
	}
	return sessions
}

// Identify goes by the variable in a shell, and otherwise by the one session
// whose lock an ancestor of the caller holds.
func (a *adapter) Identify(caller adapters.Caller) (string, bool) {
	if session := caller.Vars[sessionVariable]; session != "" && !caller.MCP {
		return session, true
	}
	var sessions []string
	for session, pid := range a.lockHolders() {
		if slices.Contains(caller.Ancestors, pid) {
			sessions = append(sessions, session)
		}
	}
	if len(sessions) != 1 {
		return "", false
	}
	return sessions[0], true
}
