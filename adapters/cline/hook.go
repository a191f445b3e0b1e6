package cline

import (
	"cmp"
	"errors"
	"strings"

	"github.com/tidwall/gjson"

	"agentsync/adapters"
	"agentsync/adapters/internal/claudehook"
	"agentsync/adapters/internal/recorded"
	"agentsync/internal/model"
	"agentsync/internal/text"
)

const (
	eventStart    = "TaskStart"
	eventResume   = "TaskResume"
	eventComplete = "TaskComplete"
	eventCancel   = "TaskCancel"
	eventError    = "TaskError"
)

// ParseHook never offers to refuse, as a hook can only cancel the whole task.
func (a adapter) ParseHook(hook adapters.HookCall) (adapters.HookEvent, error) {
	payload := gjson.ParseBytes(hook.Payload)
	session := payload.Get("taskId").String()
	if !recorded.ValidBytes(hook.Payload) || session == "" {
		return adapters.HookEvent{}, errors.New("the hook's payload names no task")
	}
	event := adapters.HookEvent{Cwd: payload.Get("workspaceRoots.0").Str}
	// Since version 4, the id is that of a conversation, which no file of the store names.
	isConversation := strings.HasPrefix(session, conversationPrefix)
	if isConversation {
		session = cmp.Or(storedID(payload), a.sessionOf(session, event.Cwd))
	}
	if session == "" {
		return event, nil
	}
	event.Thread.Session = session
	switch hook.Event {
	case eventStart, eventResume:
		event.Phase = adapters.PhaseStart
	case claudehook.UserPromptSubmit:
		event.Phase, event.Prompt = adapters.PhasePrompt, payload.Get("userPromptSubmit.prompt").Str
	case claudehook.PreToolUse:
		event.Phase = adapters.PhaseBeforeTool
		describeTool(&event, payload.Get("preToolUse"), true)
		event.ToolCall = ownToolCall(payload.Get("preToolUse"))
	case claudehook.PostToolUse:
		event.Phase, event.Output = adapters.PhaseAfterTool, payload.Get("postToolUse.result").Raw
		describeTool(&event, payload.Get("postToolUse"), payload.Get("postToolUse.success").Bool())
	case eventComplete, eventCancel, eventError:
		event.Phase = adapters.PhaseStop
	case claudehook.Notification:
		describeNotification(&event, payload.Get("notification"))
	}
	// The command-line program drops all that hooks add. Since version 4, the extension keeps it only around a tool.
	aroundTool := event.Phase == adapters.PhaseBeforeTool || event.Phase == adapters.PhaseAfterTool
	if isConversation {
		event.CanInform = aroundTool && !payload.Get("sessionContext").Exists()
	} else {
		event.CanInform = (aroundTool || event.Phase == adapters.PhaseStart || event.Phase == adapters.PhasePrompt) && !a.isCommandLineSession(session)
	}
	return event, nil
}

// describeNotification reads what the extension asks of the person. Its source is the kind of question.
func describeNotification(event *adapters.HookEvent, notification gjson.Result) {
	switch message := notification.Get("message").Str; notification.Get("source").Str {
	case "command":
		event.Phase, event.Command = adapters.PhaseWaiting, strings.TrimSuffix(message, "REQ_APP") // the model asked for approval
	case "followup":
		event.Phase, event.Question = adapters.PhaseWaiting, cmp.Or(gjson.Get(message, "question").Str, message)
	case "tool", "use_mcp_server", "browser_action_launch", "use_subagents":
		event.Phase = adapters.PhaseWaiting
	case "api_req_failed", "mistake_limit_reached", "plan_mode_respond":
		event.Phase = adapters.PhaseStop
	}
}

// ownToolCall sums up a use of one of our MCP tools, and is "" for any other.
func ownToolCall(use gjson.Result) string {
	parameters := use.Get("parameters")
	tool, ours := strings.CutPrefix(use.Get("toolName").Str, adapters.ServerName+"__")
	if parameters.Get("server_name").Str == adapters.ServerName { // before version 4
		tool, ours = parameters.Get("tool_name").Str, true
		parameters = gjson.Parse(parameters.Get("arguments").String())
	}
	if !ours {
		return ""
	}
	arguments, _ := parameters.Value().(map[string]any)
	return adapters.ToolCall(tool, arguments)
}

func describeTool(event *adapters.HookEvent, use gjson.Result, withEdits bool) {
	c := call{tool: cmp.Or(use.Get("toolName").Str, use.Get("tool").Str), input: use.Get("parameters")}
	event.CallID = text.Hash(c.tool, c.input.Get("@ugly").Raw) // the payload has no id
	if commands := c.commands(); len(commands) > 0 {
		lines := model.Map(commands, func(command model.Command) string { return command.Line })
		event.Command, event.CommandDir = strings.Join(lines, "\n"), commands[0].Cwd
	}
	if withEdits {
		event.Edits = recorded.ResolveEdits(event.Cwd, event.CallID, c.edits(event.Cwd)...)
	}
}

func (adapter) AnswerHook(_ adapters.HookCall, answer adapters.HookAnswer) adapters.HookOutput {
	return claudehook.Output(map[string]any{"cancel": false, "contextModification": answer.Context})
}
