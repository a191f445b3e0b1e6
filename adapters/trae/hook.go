package trae

import (
	"github.com/tidwall/gjson"

	"agentsync/adapters"
	"agentsync/adapters/internal/claudehook"
	"agentsync/adapters/internal/recorded"
	"agentsync/internal/model"
	"agentsync/internal/readonly"
)

func (adapter) ParseHook(call adapters.HookCall) (adapters.HookEvent, error) {
	event, payload, err := claudehook.Parse(call)
	if err != nil {
		return event, err
	}
	event.Thread.Subagent = "" // agent_id comes with every event
	// No payload or answer has been recorded. Text is offered only where it is
	// likeliest to arrive, as a message must not be counted delivered in vain.
	event.CanInform = event.Phase == adapters.PhaseStart || event.Phase == adapters.PhasePrompt

	if call.Event == claudehook.Notification {
		describeNotification(&event, payload)
	}
	tool, input := payload.Get("tool_name").Str, payload.Get("tool_input")
	if tool == "RunCommand" {
		event.Command, event.CommandDir = input.Get("command").Str, input.Get("cwd").Str
	}
	event.Edits = recorded.ResolveEdits(event.Cwd, event.CallID, toolEdits(tool, input)...)
	for i, edit := range event.Edits {
		// Once the tool has run, a new file cannot be told from an old one.
		if readonly.Exists(edit.Path) && edit.Op == model.OpCreate {
			event.Edits[i].Op = model.OpModify
		}
	}
	return event, nil
}

// waitingNotifications matches the kinds that describeNotification acts on.
const waitingNotifications = "permission_prompt|document_review|ask_user_question|browser_interaction"

// describeNotification leaves it to the payload's tool_use_id to name the call that waits.
func describeNotification(event *adapters.HookEvent, payload gjson.Result) {
	switch payload.Get("notification_type").Str {
	case "permission_prompt":
		event.Phase = adapters.PhaseWaiting
	case "document_review", "ask_user_question", "browser_interaction":
		event.Phase, event.Question = adapters.PhaseWaiting, payload.Get("message").Str
	}
}

func toolEdits(tool string, input gjson.Result) []model.Edit {
	path := input.Get("file_path").Str
	switch tool {
	case "Write":
		return []model.Edit{{Path: path, Op: model.OpCreate, After: new(input.Get("content").Str)}}
	case "Edit":
		change := model.Patch{Old: input.Get("old_string").Str, New: input.Get("new_string").Str, All: input.Get("replace_all").Bool()}
		return []model.Edit{{Path: path, Op: model.OpModify, Patches: []model.Patch{change}}}
	default:
		return nil
	}
}

func (adapter) AnswerHook(call adapters.HookCall, answer adapters.HookAnswer) adapters.HookOutput {
	return claudehook.Answer(call.Event, answer)
}
