package gemini

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"agentsync/adapters"
	"agentsync/adapters/internal/recorded"
	"agentsync/adapters/internal/storefile"
	"agentsync/internal/readonly"
)

const (
	mcpClient = "gemini-cli-mcp-client"
	// A call that has waited longer than this is taken to be from a killed process.
	callLifetime = time.Hour
)

func (adapter) Launch(prompt string) []string {
	return []string{name, "--prompt-interactive=" + prompt}
}

func (adapter) Resume(session string) []string { return []string{name, "--resume", session} }

// Identify has no id to go by, as Gemini CLI gives none to servers or commands.
// But it logs a call before it runs it, so the caller's chat ends in an open
// call to agentsync. If several chats do, there is no answer.
func (a adapter) Identify(caller adapters.Caller) (string, bool) {
	if caller.Client != mcpClient && (caller.MCP || caller.Vars["GEMINI_CLI"] == "") {
		return "", false
	}
	var calling []string
	for _, store := range a.stores {
		for _, project := range readonly.Glob(store, "*") {
			for _, source := range recentLogs(filepath.Join(project, "chats"), 2) {
				if session, ok := a.callingSession(source, caller.MCP); ok && !slices.Contains(calling, session) {
					calling = append(calling, session)
				}
			}
		}
	}
	if len(calling) != 1 {
		return "", false
	}
	return calling[0], true
}

func recentLogs(dir string, depth int) []string {
	var logs []string
	for _, path := range readonly.Glob(dir, "*") {
		switch info, err := readonly.Stat(path); {
		case err != nil:
		case info.IsDir() && depth > 1:
			logs = append(logs, recentLogs(path, depth-1)...)
		case filepath.Ext(path) == ".jsonl" && time.Since(info.ModTime()) < callLifetime:
			logs = append(logs, path)
		}
	}
	return logs
}

func (a adapter) callingSession(source string, overMCP bool) (string, bool) {
	calling := slices.ContainsFunc(openCalls(source), func(call Call) bool {
		if overMCP {
			return strings.HasPrefix(call.Name, "mcp_"+adapters.ServerName+"_")
		}
		return strings.Contains(call.Command(), adapters.ServerName)
	})
	at, _ := a.placeOf(source)
	return newChat(source, at, headerOf(source), rankLog).Thread.ID.Session, calling
}

// openCalls returns the unfinished calls of the last message in the end of a chat.
func openCalls(log string) (open []Call) {
	tail := storefile.Excerpt(log, -1<<20)
	for _, line := range slices.Backward(strings.Split(tail, "\n")) {
		message := gjson.Parse(line)
		if !recorded.Valid(line) || !message.Get("id").Exists() || isNotice(message) {
			continue
		}
		for _, record := range message.Get("toolCalls").Array() {
			if !isFinished(record) {
				open = append(open, Call{Name: record.Get("name").Str, Args: record.Get("args")})
			}
		}
		break
	}
	return open
}

// headerOf returns the first record of a log.
func headerOf(log string) gjson.Result {
	header, _, _ := strings.Cut(storefile.Excerpt(log, 4<<10), "\n")
	return gjson.Parse(header)
}
