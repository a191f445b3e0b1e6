package opencode

import (
	"errors"

	"github.com/tidwall/gjson"

	"agentsync/adapters"
	"agentsync/adapters/internal/claudehook"
	"agentsync/adapters/internal/recorded"
	"agentsync/internal/model"
	"agentsync/internal/readonly"
)

// events are those that plugin.js sends, with what it can do with an answer.
var events = map[string]adapters.HookEvent{
	"start":       {Phase: adapters.PhaseStart, CanInform: true},
	"prompt":      {Phase: adapters.PhasePrompt, CanInform: true},
	"before-tool": {Phase: adapters.PhaseBeforeTool, CanRefuse: true},
	"after-tool":  {Phase: adapters.PhaseAfterTool, CanInform: true},
	"waiting":     {Phase: adapters.PhaseWaiting},
	"answered":    {Phase: adapters.PhaseAnswered},
	"idle":        {Phase: adapters.PhaseStop},
	"sleep":       {Phase: adapters.PhaseSleep, CanInform: true},
	"end":         {Phase: adapters.PhaseEnd},
}

func (a *adapter) ParseHook(call adapters.HookCall) (adapters.HookEvent, error) {
	payload := gjson.ParseBytes(call.Payload)
	event := events[call.Event]
	event.Thread = model.ThreadID{Session: payload.Get("session").Str, Subagent: payload.Get("subagent").Str}
	if !recorded.ValidBytes(call.Payload) || event.Thread.Session == "" {
		return adapters.HookEvent{}, errors.New("the plugin's payload is not JSON that names a session")
	}
	event.Cwd, event.Prompt, event.CallID = payload.Get("cwd").Str, payload.Get("prompt").Str, payload.Get("call").Str

	tool, args := payload.Get("tool").Str, payload.Get("args")
	event.Tool, event.Input, event.PID = tool, claudehook.Input(args), int(payload.Get("pid").Int())
	event.Wakeable = payload.Get("wakeable").Bool()
	if event.Phase == adapters.PhaseStart || event.Phase == adapters.PhasePrompt {
		event.Process, event.Cleared = payload.Get("pid").Raw, payload.Get("cleared").Bool()
	}
	event.Question = claudehook.Questions(payload.Get("questions"))
	if tool == shellTool {
		event.Command, event.CommandDir = args.Get("command").Str, args.Get("workdir").Str
		event.Output = payload.Get("output").Raw
	}
	existed := payload.Get("existed").Bool()
	if event.Phase == adapters.PhaseBeforeTool && tool == "write" {
		existed = readonly.Exists(recorded.Path(event.Cwd, args.Get("filePath").Str))
	}
	// OpenCode runs no hook after a tool that failed.
	event.Edits = recorded.ResolveEdits(event.Cwd, event.CallID, toolEdits(event.Cwd, tool, args, existed)...)
	a.processes.observe(event)
	return event, nil
}

func (*adapter) AnswerHook(_ adapters.HookCall, answer adapters.HookAnswer) adapters.HookOutput {
	if answer.Refusal != "" {
		return claudehook.Output(map[string]any{"refusal": answer.Refusal})
	}
	return claudehook.Output(map[string]any{"context": answer.Context})
}
