package cursor

import (
	"path/filepath"

	"agentsync/adapters"
	"agentsync/internal/readonly"
)

const program = "cursor-agent"

// Identify knows the agent's shells. One MCP server serves all of a window's
// conversations, and is not told which is calling: a hook announces that.
func (*adapter) Identify(caller adapters.Caller) (string, bool) {
	session := caller.Vars["CURSOR_CONVERSATION_ID"]
	if caller.MCP || session == "" {
		return "", false
	}
	return session, true
}

func (*adapter) Launch(prompt string) []string { return []string{program, "--", prompt} }

// Resume returns nil for a conversation of the editor, which the CLI cannot open.
func (a *adapter) Resume(session string) []string {
	chats := filepath.Join(a.dot, "chats")
	folders, _ := readonly.ReadDir(chats)
	for _, folder := range folders {
		if readonly.Exists(filepath.Join(chats, folder.Name(), session, cliFile)) {
			return []string{program, "--resume", session}
		}
	}
	return nil
}
