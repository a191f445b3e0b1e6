package copilot

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"agentsync/adapters"
	"agentsync/adapters/internal/claudehook"
	"agentsync/adapters/internal/recorded"
	"agentsync/internal/model"
	"agentsync/internal/readonly"
	"agentsync/internal/text"
)

const (
	eventStart        = "sessionStart"
	eventPrompt       = "userPromptSubmitted"
	eventBeforeTool   = "preToolUse"
	eventAfterTool    = "postToolUse"
	eventToolFailure  = "postToolUseFailure"
	eventNotification = "notification"
	eventError        = "errorOccurred"
	eventStop         = "agentStop"
	eventEnd          = "sessionEnd"

	// These come from extension.mjs, which is silent in a one-shot run.
	eventOpen  = "open" // sessionStart comes only with the first prompt
	eventIdle  = "idle" // unlike agentStop, it also follows an interrupted turn
	eventSleep = "sleep"
)

// OwnsHook claims the calls that Copilot CLI makes to other agents' hooks, in
// their dialect. ParseHook then ignores them, as its own hooks report the same events.
func (a adapter) OwnsHook(call adapters.HookCall) bool {
	if call.Vars["COPILOT_CLI"] == "" {
		return false
	}
	// The variable alone would also claim an agent started from Copilot's shell.
	payload := gjson.ParseBytes(call.Payload)
	session := cmp.Or(payload.Get("parent_agent_id").Str, payload.Get("session_id").Str)
	return filepath.IsLocal(session) && readonly.Exists(filepath.Join(a.sessions(), session))
}

func (adapter) ParseHook(call adapters.HookCall) (adapters.HookEvent, error) {
	common, payload, err := claudehook.Parse(call)
	if err != nil {
		return common, err
	}
	event := adapters.HookEvent{Thread: common.Thread, Cwd: common.Cwd, Transcript: payload.Get("transcriptPath").Str}
	if parent := cmp.Or(payload.Get("parentAgentId").Str, payload.Get("parent_agent_id").Str); parent != "" {
		event.Thread = model.ThreadID{Session: parent, Subagent: common.Thread.Session}
	}
	isMain := event.Thread.Subagent == ""
	switch {
	case call.Event == eventStart:
		event.Phase, event.CanInform = adapters.PhaseStart, true
	case call.Event == eventPrompt && isMain:
		event.Phase, event.CanInform = adapters.PhasePrompt, true
		if !strings.HasPrefix(common.Prompt, model.Marker) {
			event.Prompt = common.Prompt
		}
	case call.Event == eventStop:
		event.Phase, event.CanInform = adapters.PhaseStop, isMain && !payload.Get("stop_hook_active").Bool()
	case call.Event == eventError && payload.Get("errorContext").Str == "model_call" && !payload.Get("recoverable").Bool():
		event.Phase = adapters.PhaseStop
	case call.Event == eventOpen:
		event.Phase, event.Wakeable = adapters.PhaseStart, true
	case call.Event == eventIdle:
		event.Phase, event.Wakeable = adapters.PhaseStop, true
	case call.Event == eventSleep:
		event.Phase, event.CanInform = adapters.PhaseSleep, true
	case call.Event == eventNotification:
		claudehook.Notified(&event, payload)
		if line, isCommand := strings.CutPrefix(payload.Get("message").Str, "Run command: "); isCommand {
			event.Command = line
		}
	case call.Event == eventEnd:
		event.Phase = adapters.PhaseEnd
	case call.Event == eventBeforeTool || call.Event == eventAfterTool || call.Event == eventToolFailure:
		describeTool(&event, call.Event, payload)
	}
	return event, nil
}

func describeTool(event *adapters.HookEvent, when string, payload gjson.Result) {
	tool, args := payload.Get("toolName").Str, Arguments(payload.Get("toolArgs"))
	action := interpret(tool, args, event.Cwd)
	event.Phase, event.CanInform, event.Command = adapters.PhaseAfterTool, true, action.Command
	// A subagent's notification comes in its parent's name, and must not be taken for the call that runs it.
	if tool != "task" {
		event.Tool, event.Input, event.Question = tool, claudehook.Input(args), action.Question
	}
	event.Output = payload.Get("toolResult").Raw
	event.CallID = text.Hash(tool, args.Get("@ugly").Raw) // the payload has no id
	if when == eventBeforeTool {
		event.Phase, event.CanRefuse = adapters.PhaseBeforeTool, true
	}
	if when == eventBeforeTool || payload.Get("toolResult.resultType").Str == "success" {
		event.Edits = recorded.ResolveEdits(event.Cwd, event.CallID, action.Edits...)
	}
}

func (adapter) AnswerHook(call adapters.HookCall, answer adapters.HookAnswer) adapters.HookOutput {
	switch {
	case answer.Refusal != "":
		return claudehook.Output(map[string]any{"permissionDecision": "deny", "permissionDecisionReason": answer.Refusal})
	case call.Event == eventStop:
		return claudehook.Answer(claudehook.Stop, answer)
	default:
		return claudehook.Output(map[string]any{"additionalContext": answer.Context})
	}
}
