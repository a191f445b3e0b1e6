package vscode

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"agentsync/adapters"
	"agentsync/adapters/copilot"
	"agentsync/adapters/internal/claudehook"
	"agentsync/adapters/internal/recorded"
)

// OwnsHook is needed because the editor also runs the hooks of other agents.
// Only its payloads name a transcript of the extension's, or spell the event's key so.
func (adapter) OwnsHook(call adapters.HookCall) bool {
	payload := gjson.ParseBytes(call.Payload)
	return payload.Get("hookEventName").Str != "" || strings.Contains(payload.Get("transcript_path").Str, extensionDir)
}

// inOwnTerms names the event as the payload does, as the command line may use another agent's word.
func inOwnTerms(call adapters.HookCall) adapters.HookCall {
	payload := gjson.ParseBytes(call.Payload)
	call.Event = cmp.Or(payload.Get("hookEventName").Str, payload.Get("hook_event_name").Str, call.Event)
	return call
}

func (adapter) ParseHook(call adapters.HookCall) (adapters.HookEvent, error) {
	call = inOwnTerms(call)
	event, payload, err := claudehook.Parse(call)
	if err != nil {
		return event, err
	}
	action := interpret(payload.Get("tool_name").Str, copilot.Arguments(payload.Get("tool_input")), event.Cwd)
	event.Command = action.Command
	switch call.Event {
	case claudehook.PreToolUse, claudehook.PostToolUse: // the latter follows only a success
		event.Edits = recorded.ResolveEdits(event.Cwd, event.CallID, action.Edits...)
	case claudehook.SessionStart:
	default:
		event.CanInform = false
	}
	return event, nil
}

func (adapter) AnswerHook(call adapters.HookCall, answer adapters.HookAnswer) adapters.HookOutput {
	return claudehook.Answer(inOwnTerms(call).Event, answer)
}

// Identify reads the chat's id, which the editor sends with each call of a tool.
func (adapter) Identify(caller adapters.Caller) (string, bool) {
	session, _ := caller.Meta["vscode.conversationId"].(string)
	return session, session != ""
}

func (adapter) Launch(prompt string) []string { return []string{"code", "chat", "--", prompt} }

func (adapter) Resume(string) []string { return nil }
