package qwen

import (
	"cmp"

	"agentsync/adapters"
	"agentsync/adapters/gemini"
	"agentsync/adapters/internal/claudehook"
	"agentsync/adapters/internal/recorded"
)

func (adapter) ParseHook(call adapters.HookCall) (adapters.HookEvent, error) {
	event, payload, err := claudehook.Parse(call)
	if err != nil {
		return event, err
	}
	// The id in the chat is tool_call_id; tool_use_id is made up for the hook.
	event.CallID = cmp.Or(payload.Get("tool_call_id").Str, event.CallID)
	tool := gemini.HookedCall(event.CallID, payload)
	event.Command, event.CommandDir = tool.Command(), tool.CommandDir()
	if tool.Name == "ask_user_question" {
		event.Question = claudehook.Questions(tool.Args.Get("questions"))
	}
	switch call.Event {
	case claudehook.UserPromptSubmit:
		if event.Prompt == "" { // it also fires after each tool's result
			event.Phase, event.CanInform = adapters.PhaseOther, false
		}
		if event.Prompt = payload.Get("submitted_prompt").Str; event.Prompt != "" {
			event.Retraction = adapters.RetractsIfCutOff
		}
	case claudehook.PreToolUse:
		event.Edits, event.CanInform = tool.Proposed(event.Cwd), false
	case claudehook.PostToolUse:
		if !tool.Failed {
			event.Edits = recorded.ResolveEdits(event.Cwd, tool.ID, tool.Edits()...)
		}
	case claudehook.PermissionRequest:
		event.Edits = tool.Proposed(event.Cwd)
	case claudehook.Notification:
		claudehook.Notified(&event, payload)
		if payload.Get("notification_type").Str == "idle_prompt" { // an interrupted turn has no Stop
			event.Phase = adapters.PhaseStop
		}
	}
	return event, nil
}

func (adapter) AnswerHook(call adapters.HookCall, answer adapters.HookAnswer) adapters.HookOutput {
	return claudehook.Answer(call.Event, answer)
}
