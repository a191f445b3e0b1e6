package qwen

import (
	"path/filepath"
	"slices"

	"agentsync/adapters"
	"agentsync/adapters/internal/claudehook"
	"agentsync/adapters/internal/document"
	"agentsync/internal/base/readonly"
	"agentsync/internal/base/text"
)

// eventSleep is our own name for the async hook that waits while a session is idle. Qwen Code drops
// such a hook's output, so the hook posts its answer to the session's inbox: see shells.InboxOf.
const eventSleep = "Sleep"

// describeSleep lets the hook wait if the inbox would start a turn.
func (a adapter) describeSleep(event *adapters.HookEvent) {
	if !a.isDrivenByEditor(event.Thread.Session) && acceptsMessages(a.dir) && acceptsMessages(filepath.Join(event.Cwd, ".qwen")) {
		event.Phase, event.CanInform = adapters.PhaseSleep, true
	}
}

// isDrivenByEditor reports whether a session runs over ACP, and so refuses all messages. Only such a one's record has a suffix.
func (a adapter) isDrivenByEditor(session string) bool {
	return slices.ContainsFunc(readonly.Glob(filepath.Join(a.dir, "sessions"), "*-*.json"), func(path string) bool {
		record, _ := document.Read(path)
		return record.Get("sessionId").Str == session
	})
}

// acceptsMessages is false if the settings in a folder close the inbox, or have the person review its messages.
func acceptsMessages(dir string) bool {
	settings := document.Settings(filepath.Join(dir, "settings.json"))
	policy := settings.Get("agents.crossSessionInbound").Str
	return settings.Get("agents.crossSessionMessaging").Raw != "false" && (policy == "" || policy == "accept")
}

// userFrame is a message in Qwen Code's cross-session protocol. The inbox drops it if /clear has replaced the session.
func userFrame(call adapters.HookCall, content string) adapters.HookOutput {
	event, _, _ := claudehook.Parse(call) // ParseHook has read it
	return claudehook.Output(map[string]any{
		"msgV": 1, "msgId": text.NewID(), "type": "user", "fromName": adapters.ServerName, "toSessionId": event.Thread.Session,
		"message": map[string]any{"role": "user", "content": content},
	})
}
