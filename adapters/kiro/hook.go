package kiro

import (
	"cmp"
	"errors"

	"github.com/tidwall/gjson"

	"agentsync/adapters"
	"agentsync/adapters/internal/recorded"
	"agentsync/internal/model"
)

// sessionVariable is set for hooks and for the agent's shells.
const sessionVariable = "KIRO_SESSION_ID"

// triggers has what each event can do: standard output joins the context at
// the start and at a prompt, and exit status 2 stops a tool.
var triggers = map[string]adapters.HookEvent{
	"SessionStart":     {Phase: adapters.PhaseStart, CanInform: true},
	"UserPromptSubmit": {Phase: adapters.PhasePrompt, CanInform: true},
	"PreToolUse":       {Phase: adapters.PhaseBeforeTool, CanRefuse: true},
	"PostToolUse":      {Phase: adapters.PhaseAfterTool},
	"Stop":             {Phase: adapters.PhaseStop},
}

// ParseHook accepts an empty payload, since the IDE is not known to send one.
func (*adapter) ParseHook(hook adapters.HookCall) (adapters.HookEvent, error) {
	payload, event := gjson.ParseBytes(hook.Payload), triggers[hook.Event]
	event.Thread = model.ThreadID{Session: cmp.Or(payload.Get("session_id").Str, hook.Vars[sessionVariable])}
	if event.Thread.Session == "" {
		return adapters.HookEvent{}, errors.New("neither the hook's payload nor " + sessionVariable + " names a session")
	}
	event.Cwd, event.Prompt, event.CallID = payload.Get("cwd").Str, payload.Get("prompt").Str, payload.Get("tool_use_id").Str
	if event.Phase == adapters.PhasePrompt && event.Prompt == "" { // the versions that leave it out also drop the output
		event.CanInform = false
	}
	event.Output = payload.Get("tool_response").Raw
	c := newCall(event.CallID, payload.Get("tool_name").Str, payload.Get("tool_input"))
	if c.Command != nil {
		event.Command, event.CommandDir = c.Command.Line, c.Command.Cwd
	}
	if event.Phase == adapters.PhaseBeforeTool || payload.Get("tool_response.success").Bool() {
		event.Edits = recorded.ResolveEdits(event.Cwd, event.CallID, c.Edits...)
	}
	return event, nil
}

func (*adapter) AnswerHook(_ adapters.HookCall, answer adapters.HookAnswer) adapters.HookOutput {
	if answer.Refusal != "" {
		return adapters.HookOutput{Stderr: answer.Refusal + "\n", Exit: 2}
	}
	return adapters.HookOutput{Stdout: answer.Context + "\n"}
}
