package codex

import (
	"cmp"
	"path/filepath"
	"strings"

	"agentsync/adapters"
	"agentsync/adapters/internal/claudehook"
)

const (
	eventInterrupt = "Interrupt"
	// eventQuestion is our own name for PreToolUse on questionTool. It is a hook of its
	// own because Codex stops running one whose matcher has changed, until it is trusted again.
	eventQuestion = "Question"
	questionTool  = "request_user_input"
	// scriptedCall starts the id of a call that a script makes.
	scriptedCall = "exec-"
)

func (a adapter) ParseHook(call adapters.HookCall) (adapters.HookEvent, error) {
	event, payload, err := claudehook.Parse(call)
	if err != nil {
		return event, err
	}
	// Only a subagent that the model spawned has an agent_id. One of Codex's own, as for /review, has just its rollout.
	if thread, _ := idInName(event.Transcript); strings.HasPrefix(filepath.Base(event.Transcript), "rollout-") && thread != event.Thread.Session {
		event.Thread.Subagent = cmp.Or(event.Thread.Subagent, thread)
	}
	switch call.Event {
	case claudehook.SessionStart:
		a.describeStart(&event, payload.Get("source").Str == "clear")
	case eventInterrupt:
		event.Phase, event.Interrupted = adapters.PhaseStop, true
	case eventQuestion:
		event.Phase = adapters.PhaseWaiting
	}
	event.Scripted = strings.HasPrefix(event.CallID, scriptedCall)
	event.CanShow = event.CanInform && event.Phase != adapters.PhaseStop
	event.Prompt = cleanPrompt(event.Prompt)
	input := commandLine(payload.Get("tool_input.command"))
	edits := proposedEdits(input, cmp.Or(payload.Get("workspace_cwd").Str, event.Cwd))
	switch event.Tool {
	case questionTool:
		event.Question = claudehook.Questions(payload.Get("tool_input.questions"))
	case "apply_patch": // a patch that fails has no PostToolUse
		for _, edit := range edits {
			edit.CallID = event.CallID
			event.Edits = append(event.Edits, edit)
		}
	case "Bash":
		// A patch in a command comes again as apply_patch, and this call never ends.
		if len(edits) == 0 {
			event.Command = input
		}
	}
	return event, nil
}

func (adapter) AnswerHook(call adapters.HookCall, answer adapters.HookAnswer) adapters.HookOutput {
	return claudehook.Answer(call.Event, answer)
}
