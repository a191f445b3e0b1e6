package claude

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"agentsync/adapters"
	"agentsync/internal/proc"
)

// serverStartup is how long after a session's start its MCP servers may begin.
const serverStartup = 5 * time.Second

// describeSleep lets the background hook wait wherever that holds nothing up. A one-shot
// `claude -p` would wait for it to end. Only the arguments tell that from an editor's or the
// SDK's process, since a Claude Code that one of those starts inherits its entry point.
func (a adapter) describeSleep(event *adapters.HookEvent, process string, starting bool) {
	pid, _ := strconv.Atoi(process)
	switch p, known := a.process(pid); {
	case p.terminal:
	case known && streamsInput(proc.Arguments(pid)):
		event.MaySleep = whileServing(pid, starting && mayStartServers(proc.Arguments(pid)))
	default:
		return
	}
	event.Phase, event.CanInform = adapters.PhaseSleep, true
}

func streamsInput(arguments []string) bool {
	const flag, format = "--input-format", "stream-json"
	at := slices.Index(arguments, flag)
	return slices.Contains(arguments, flag+"="+format) || at >= 0 && at+1 < len(arguments) && arguments[at+1] == format
}

// mayStartServers is false if the arguments allow only the servers that they give, and give none.
func mayStartServers(arguments []string) bool {
	givesServers := func(argument string) bool { return strings.HasPrefix(argument, "--mcp-config") }
	return !slices.Contains(arguments, "--strict-mcp-config") || slices.ContainsFunc(arguments, givesServers)
}

// whileServing reports whether a Claude Code still runs our MCP server. When its input closes,
// it stops its servers, and then waits half a minute for background hooks before it exits.
func whileServing(pid int, starting bool) func() bool {
	server, began := 0, time.Now()
	return func() bool {
		if proc.Alive(server) {
			return true
		}
		children := proc.Children(pid)
		if i := slices.IndexFunc(children, isServer); i >= 0 {
			server = children[i]
			return true
		}
		return starting && server == 0 && time.Since(began) < serverStartup
	}
}

// isServer allows for a launcher, such as npm's or the plugin's.
func isServer(pid int) bool {
	arguments := proc.Arguments(pid)
	return slices.Contains(arguments, "mcp") && strings.Contains(strings.Join(arguments, " "), adapters.ServerName)
}
