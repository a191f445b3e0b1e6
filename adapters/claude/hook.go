package claude

import (
	"errors"
	"io/fs"
	"strconv"

	"agentsync/adapters"
	"agentsync/adapters/internal/claudehook"
	"agentsync/adapters/internal/storefile"
	"agentsync/internal/model"
	"agentsync/internal/readonly"
)

const (
	// eventBatch follows all the calls of one reply, also those that the person refused.
	eventBatch = "PostToolBatch"
	// eventSleep is our own name for the asyncRewake hook, which runs in the
	// background from the start of a session, and from the start and end of a turn.
	eventSleep = "Sleep"
	// exitWake makes Claude Code start a turn with the hook's standard error.
	exitWake = 2
)

func (a adapter) ParseHook(call adapters.HookCall) (adapters.HookEvent, error) {
	event, payload, err := claudehook.Parse(call)
	if err != nil {
		return event, err
	}
	tool, input := payload.Get("tool_name").Str, storefile.TreeOf(payload.Get("tool_input").Raw)
	event.Command = withoutApproval(commandLine(tool, input))
	if tool == "AskUserQuestion" {
		event.Question = claudehook.Questions(payload.Get("tool_input.questions"))
	}
	edit, isEdit := proposedEdit(tool, input, event.Cwd)
	edit.CallID = event.CallID
	switch {
	case call.Event == claudehook.SessionStart || call.Event == claudehook.SessionEnd:
		event.Process, event.Cleared = call.Vars["CLAUDE_PID"], claudehook.Cleared(payload)
		switch {
		case payload.Get("source").Str == "fork":
			event.MovedFrom = a.movedFrom(event.Thread.Session)
		case payload.Get("reason").Str == "resume": // /resume or /branch, after which its process names the next session
			pid, _ := strconv.Atoi(event.Process)
			_, event.Cleared = a.process(pid)
		}
	case call.Event == eventSleep:
		a.describeSleep(&event, call.Vars["CLAUDE_PID"], payload.Get("hook_event_name").Str == claudehook.SessionStart)
	case call.Event == claudehook.PostToolUseFailure:
		event.Output = payload.Get("error").Raw
	case call.Event == eventBatch:
		event.Phase = adapters.PhaseAnswered
	case call.Event == claudehook.Notification:
		claudehook.Notified(&event, payload)
	case call.Event == claudehook.UserPromptSubmit:
		event.Turn, event.Retraction = payload.Get("prompt_id").Str, adapters.RetractsSilently
		if hasMachinePrefix(event.Prompt) {
			event.Prompt, event.Retraction = "", ""
		}
		event.Prompt = cleanPrompt(event.Prompt)
	case (call.Event == claudehook.PreToolUse || call.Event == claudehook.PermissionRequest) && isEdit:
		if _, err := readonly.Stat(edit.Path); errors.Is(err, fs.ErrNotExist) && edit.After != nil {
			edit.Op = model.OpCreate
		}
		event.Edits = []model.Edit{edit}
	case call.Event == claudehook.PostToolUse && isEdit:
		completeEdit(&edit, storefile.TreeOf(payload.Get("tool_response").Raw))
		event.Edits = []model.Edit{edit}
	}
	event.CanAsk = event.CanRefuse && event.Command != "" && canAsk(payload.Get("permission_mode").Str)
	event.CanShow = event.CanInform && call.Event != eventSleep
	return event, nil
}

func (adapter) AnswerHook(call adapters.HookCall, answer adapters.HookAnswer) adapters.HookOutput {
	if answer.Question != "" {
		return ask(call, answer)
	}
	switch call.Event {
	case eventSleep:
		return adapters.HookOutput{Stderr: answer.Context + "\n", Exit: exitWake}
	case claudehook.Stop:
		// Context prolongs the turn as a block does, and is not shown as a fault.
		return claudehook.Inform(call.Event, answer)
	default:
		return claudehook.Answer(call.Event, answer)
	}
}
