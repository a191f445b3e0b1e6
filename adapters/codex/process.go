package codex

import (
	"cmp"
	"strings"

	"agentsync/adapters"
	"agentsync/adapters/internal/recorded"
	"agentsync/internal/proc"
	"agentsync/internal/readonly"
)

const lockFolder = "thread-writer-locks"

// Probe lists the threads whose writer's lock is seen to be held. A lock that
// is not proves nothing: its holder may be outside this container.
func (a adapter) Probe() map[string]adapters.Liveness {
	holders := a.holders()
	sessions := map[string]adapters.Liveness{}
	for thread := range holders {
		sessions[thread] = adapters.Liveness{Alive: true}
	}
	for thread, opened := range a.openings(holders) {
		sessions[thread] = adapters.Liveness{Alive: true, Terminal: opened.terminal, Opened: opened.at, Pending: opened.isPending}
	}
	return sessions
}

// locks lists the files of the writers' locks, held or not.
func (a adapter) locks() []string { return readonly.Glob(a.dir, lockFolder+"/[^.]*.lock") }

// holders returns, by thread, the process that is seen to hold its lock.
func (a adapter) holders() map[string]int {
	holders := map[string]int{}
	for lock, pid := range proc.Locked(a.locks()) {
		holders[recorded.Stem(lock)] = pid
	}
	return holders
}

// Identify prefers the root session's id to that of a subagent's thread. It
// ignores a server's variables and ancestors, which are the shared daemon's.
func (adapter) Identify(caller adapters.Caller) (string, bool) {
	if !caller.MCP {
		session := cmp.Or(caller.Vars["CODEX_SESSION_ID"], caller.Vars["CODEX_THREAD_ID"])
		return session, session != ""
	}
	thread, _ := caller.Meta["threadId"].(string)
	root, _ := caller.Meta["sessionId"].(string)
	if thread == "" {
		return "", false
	}
	return cmp.Or(root, thread), true
}

// MayForward holds for a script's call, and for a subagent's.
func (adapter) MayForward(caller adapters.Caller) bool {
	call, _ := caller.Meta["callId"].(string)
	thread, _ := caller.Meta["threadId"].(string)
	root, _ := caller.Meta["sessionId"].(string)
	return strings.HasPrefix(call, scriptedCall) || root != "" && root != thread
}

func (adapter) Launch(prompt string) []string { return []string{name, "--", prompt} }

func (adapter) Resume(session string) []string { return []string{name, "resume", session} }

// Summarise lowers the effort and names no model, since the user's provider may
// not have it. apply_patch cannot be switched off; the sandbox holds it back.
func (adapter) Summarise(instructions string) []string {
	return []string{
		name, "exec", "--ephemeral", "--skip-git-repo-check", "--sandbox=read-only",
		"--disable=hooks", "--disable=shell_tool", "--disable=view_image", "--disable=sleep_tool",
		"--config=agents.enabled=false", `--config=model_reasoning_effort="low"`,
		// A table without a command is an error, should the server not be installed.
		"--config=mcp_servers." + adapters.ServerName + `={command="agentsync",enabled=false}`,
		"--", instructions,
	}
}
