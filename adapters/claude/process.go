package claude

import (
	"path/filepath"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"agentsync/adapters"
	"agentsync/adapters/internal/storefile"
	"agentsync/internal/model"
	"agentsync/internal/proc"
	"agentsync/internal/readonly"
)

// process is what sessions/<pid>.json says of a running Claude Code. The .key
// file beside it is a secret, and is never opened.
type process struct {
	session  string
	status   string
	inDialog bool
	terminal bool // it runs its terminal interface, unlike `claude -p`
	alive    bool // the file outlives a process that was killed
	parked   bool // it has moved its conversation to a job, and still names the former id
}

// process is false if there is no such file, or it is from another container,
// whose process ids mean nothing here.
func (a adapter) process(pid int) (process, bool) {
	data, _ := readonly.ReadFile(filepath.Join(a.dir, "sessions", strconv.Itoa(pid)+".json"))
	file := gjson.ParseBytes(data)
	domain, here := file.Get("pidDomain").Str, proc.Namespace()
	if domain != "" && (!strings.HasSuffix(domain, here) || here == "" && strings.HasPrefix(domain, "linux")) {
		return process{}, false
	}
	wantStart, start := file.Get("procStart").String(), proc.Start(pid)
	p := process{
		session:  file.Get("sessionId").Str,
		inDialog: file.Get("waitingFor").Str == "dialog open",
		terminal: file.Get("entrypoint").Str == "cli",
		status:   file.Get("status").Str,
		parked:   file.Get("parkedJobId").Str != "",
		alive:    proc.Alive(pid) && (wantStart == "" || start == "" || start == wantStart),
	}
	return p, p.session != ""
}

func (a adapter) Probe() map[string]adapters.Liveness {
	sessions := map[string]adapters.Liveness{}
	for _, pid := range storefile.Processes(filepath.Join(a.dir, "sessions")) {
		// A session resumed after a kill has two files.
		if p, ok := a.process(pid); ok && !sessions[p.session].Alive {
			seen := p.liveness()
			if seen.Alive {
				seen.Terminal = pid
			}
			sessions[p.session] = seen
		}
	}
	return sessions
}

func (p process) liveness() adapters.Liveness {
	switch {
	case !p.alive, p.parked:
		return adapters.Liveness{}
	case p.status == "busy":
		return adapters.Liveness{Alive: true, State: model.StateWorking}
	case p.status == "idle" || p.status == "waiting":
		return adapters.Liveness{Alive: true, State: model.StateIdle, Waiting: p.status == "waiting" && !p.inDialog, InDialog: p.inDialog}
	default:
		return adapters.Liveness{Alive: true}
	}
}

func (a adapter) Identify(caller adapters.Caller) (string, bool) {
	// Another agent, started from Claude Code's shell, has it as an ancestor too.
	if caller.Client != "" && !strings.Contains(strings.ToLower(caller.Client), name) {
		return "", false
	}
	for _, pid := range caller.Ancestors {
		if p, ok := a.process(pid); ok && p.alive {
			return p.session, true
		}
	}
	// A server outlives /clear, after which its variable names the wrong session.
	session := caller.Vars["CLAUDE_CODE_SESSION_ID"]
	return session, session != "" && !caller.MCP
}

// MayForward holds for every call of a model's, as subagents share the server and are not named to it.
func (adapter) MayForward(caller adapters.Caller) bool {
	return caller.Meta["claudecode/toolUseId"] != nil
}

func (adapter) Launch(prompt string) []string { return []string{name, "--", prompt} }

func (adapter) Resume(session string) []string { return []string{name, "--resume", session} }

// Summarise avoids --bare, which would ignore a subscription's login.
func (adapter) Summarise(instructions string) []string {
	return []string{
		name, "--print", "--model=haiku", "--safe-mode", "--no-session-persistence",
		"--tools=", "--strict-mcp-config", "--system-prompt=" + instructions,
	}
}
