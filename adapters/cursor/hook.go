package cursor

import (
	"cmp"
	"errors"
	"strings"

	"github.com/tidwall/gjson"

	"agentsync/adapters"
	"agentsync/adapters/internal/claudehook"
	"agentsync/adapters/internal/recorded"
	"agentsync/internal/model"
	"agentsync/internal/readonly"
)

const eventMCP = "beforeMCPExecution"

// phases is keyed in lower case, which covers most of Claude Code's names too.
var phases = map[string]adapters.Phase{
	"sessionstart":       adapters.PhaseStart,
	"beforesubmitprompt": adapters.PhasePrompt,
	"userpromptsubmit":   adapters.PhasePrompt,
	"pretooluse":         adapters.PhaseBeforeTool,
	"beforemcpexecution": adapters.PhaseBeforeTool,
	"posttooluse":        adapters.PhaseAfterTool,
	"posttoolusefailure": adapters.PhaseAfterTool,
	"stop":               adapters.PhaseStop,
	"sessionend":         adapters.PhaseEnd,
}

// OwnsHook recognises Cursor running the hooks in Claude Code's settings. The
// variable alone will not do, as an agent started from Cursor may inherit it.
func (*adapter) OwnsHook(hook adapters.HookCall) bool {
	payload := gjson.ParseBytes(hook.Payload)
	return payload.Get("cursor_version").Exists() || hook.Vars["CURSOR_VERSION"] != "" && payload.Get("conversation_id").Exists()
}

func (*adapter) ParseHook(hook adapters.HookCall) (adapters.HookEvent, error) {
	payload := gjson.ParseBytes(hook.Payload)
	session := cmp.Or(payload.Get("conversation_id").Str, payload.Get("session_id").Str)
	if !recorded.ValidBytes(hook.Payload) || session == "" {
		return adapters.HookEvent{}, errors.New("the hook's payload is not JSON that names a conversation")
	}
	event := adapters.HookEvent{
		Phase: phases[strings.ToLower(hook.Event)], Thread: model.ThreadID{Session: session},
		Transcript: payload.Get("transcript_path").Str, Prompt: payload.Get("prompt").Str, CallID: payload.Get("tool_use_id").Str,
		Cwd: cmp.Or(hookPath(payload.Get("workspace_roots.0").Str), hookPath(payload.Get("cwd").Str)),
	}
	if strings.EqualFold(hook.Event, eventMCP) {
		arguments, _ := embedded(payload.Get("tool_input")).Value().(map[string]any)
		event.ToolCall = adapters.ToolCall(payload.Get("tool_name").Str, arguments)
		return event, nil
	}
	switch event.Phase {
	case adapters.PhaseStart, adapters.PhasePrompt:
		event.CanInform = true
	case adapters.PhaseStop:
		// An answer starts another turn, which must not override the stop button.
		event.CanInform = payload.Get("status").Str == "completed" && payload.Get("loop_count").Int() == 0
	case adapters.PhaseBeforeTool, adapters.PhaseAfterTool:
		// Context after a tool is documented, but reported to be dropped.
		event.CanRefuse, event.Output = event.Phase == adapters.PhaseBeforeTool, payload.Get("tool_output").Raw
		describeTool(&event, payload, strings.EqualFold(hook.Event, "postToolUseFailure"))
	}
	return event, nil
}

func describeTool(event *adapters.HookEvent, payload gjson.Result, failed bool) {
	c := call{id: event.CallID, tool: payload.Get("tool_name").Str, args: embedded(payload.Get("tool_input"))}
	if c.isShell() {
		command := c.command()
		event.Command, event.CommandDir = command.Line, cmp.Or(fromURI(command.Cwd), hookPath(payload.Get("cwd").Str))
	}
	if !failed {
		event.Edits = c.edits(event.Cwd)
	}
	// Hooks call every change of a file Write. Once it is done, a new file
	// cannot be told from an old one.
	for i, edit := range event.Edits {
		if readonly.Exists(edit.Path) && c.tool == "Write" {
			event.Edits[i].Op = model.OpModify
		}
	}
}

func hookPath(path string) string { return recorded.Path("", fromURI(path)) }

// fromURI reads /c:/dir, the path of a Windows URI, and leaves any other as it is.
func fromURI(path string) string {
	if len(path) > 3 && path[0] == '/' && path[2] == ':' {
		return path[1:]
	}
	return path
}

func (*adapter) AnswerHook(hook adapters.HookCall, answer adapters.HookAnswer) adapters.HookOutput {
	switch phase := phases[strings.ToLower(hook.Event)]; {
	case answer.Refusal != "":
		return claudehook.Output(map[string]any{"permission": "deny", "agent_message": answer.Refusal, "user_message": answer.Refusal})
	case phase == adapters.PhaseStop:
		return claudehook.Output(map[string]any{"followup_message": answer.Context})
	case phase == adapters.PhasePrompt:
		return claudehook.Output(map[string]any{"continue": true, "additional_context": answer.Context})
	default:
		return claudehook.Output(map[string]any{"additional_context": answer.Context})
	}
}
