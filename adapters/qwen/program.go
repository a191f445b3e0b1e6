package qwen

import (
	"path/filepath"
	"strconv"
	"strings"

	"agentsync/adapters"
	"agentsync/adapters/internal/storefile"
	"agentsync/internal/proc"
)

// process reads sessions/<pid>.json, which a terminal session keeps up to date.
// The session is "" if there is no such file, or if it is from another
// container, whose process ids mean nothing here. The file's token is never used.
func (a adapter) process(pid int) (session string, alive bool) {
	file, _ := storefile.ReadDocument(filepath.Join(a.dir, "sessions", strconv.Itoa(pid)+".json"))
	if namespace := file.Get("pidNs").String(); namespace != "" && proc.Namespace() != "pid:["+namespace+"]" {
		return "", false
	}
	_, wantStart, _ := strings.Cut(file.Get("procStart").Str, ":") // after the boot's id
	start := proc.Start(pid)
	return file.Get("sessionId").Str, proc.Alive(pid) && (wantStart == "" || start == "" || start == wantStart)
}

func (a adapter) Probe() map[string]adapters.Liveness {
	sessions := map[string]adapters.Liveness{}
	for _, pid := range storefile.Processes(filepath.Join(a.dir, "sessions")) {
		if session, alive := a.process(pid); session != "" && alive {
			sessions[session] = adapters.Liveness{Alive: true, Terminal: pid}
		} else if session != "" && !sessions[session].Alive {
			sessions[session] = adapters.Liveness{}
		}
	}
	return sessions
}

// Identify prefers the process's file, as a server's variable is stale after
// /clear. A session without such a file has no terminal, and cannot be cleared.
func (a adapter) Identify(caller adapters.Caller) (string, bool) {
	if caller.Client != "" && !strings.Contains(strings.ToLower(caller.Client), name) {
		return "", false
	}
	for _, pid := range caller.Ancestors {
		if session, alive := a.process(pid); session != "" && alive {
			return session, true
		}
	}
	session := caller.Vars["QWEN_CODE_SESSION_ID"]
	return session, session != ""
}

func (adapter) Launch(prompt string) []string {
	return []string{name, "--prompt-interactive=" + prompt}
}

func (adapter) Resume(session string) []string { return []string{name, "--resume", session} }

// Summarise uses the user's own model, as no cheap one exists at every provider.
// Tools are still offered, but the run ends at the first attempt to use one.
func (adapter) Summarise(instructions string) []string {
	return []string{name, "--safe-mode", "--chat-recording=false", "--max-tool-calls=0", "--system-prompt=" + instructions}
}
