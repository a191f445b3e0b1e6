package gemini

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"agentsync/adapters"
	"agentsync/adapters/internal/claudehook"
	"agentsync/adapters/internal/recorded"
	"agentsync/internal/model"
	"agentsync/internal/proc"
	"agentsync/internal/text"
)

const (
	eventPrompt     = "BeforeAgent"
	eventBeforeTool = "BeforeTool"
	eventAfterTool  = "AfterTool"
	eventStop       = "AfterAgent"

	questionTool = "ask_user"
	subagentTool = "invoke_agent"
)

func (adapter) ParseHook(call adapters.HookCall) (adapters.HookEvent, error) {
	event, payload, err := claudehook.Parse(call)
	if err != nil {
		return event, err
	}
	event.Prompt = ""
	tool := HookedCall("", payload)
	if tool.Name != "" {
		// The payload has no id, but both phases have the same arguments.
		tool.ID = text.Hash(tool.Name, tool.Args.Get("@ugly").Raw)
		event.CallID, event.Command, event.CommandDir = tool.ID, tool.Command(), tool.CommandDir()
	}
	if tool.Name == questionTool {
		event.Question = claudehook.Questions(tool.Args.Get("questions"))
	}
	switch call.Event {
	case claudehook.SessionStart: // /clear ignores the answer, and a resume replaces the history that has it
		event.Retraction = adapters.RetractsUnrecorded
		event.Process, event.Cleared = processOf(call), claudehook.Cleared(payload)
	case claudehook.SessionEnd:
		event.Process, event.Cleared = processOf(call), claudehook.Cleared(payload)
	case eventPrompt:
		event.Phase, event.CanInform, event.Retraction = adapters.PhasePrompt, true, adapters.RetractsIfCutOff
		event.Process = processOf(call)
		event.Cleared = event.Process != "" // /resume has no hook of its own
		if prompt := recorded.WithoutElements(payload.Get("prompt").Str, "hook_context"); !strings.HasPrefix(prompt, model.Marker) {
			event.Prompt = prompt
		}
	case eventBeforeTool:
		event.Phase, event.CanRefuse = adapters.PhaseBeforeTool, true
		event.Edits = tool.Proposed(event.Cwd)
	case eventAfterTool:
		// After a subagent's last call, no model would read the answer. Of a failed call, it reads only the error.
		event.Phase, event.CanInform = adapters.PhaseAfterTool, tool.Name != "complete_task" && !tool.Failed
		if tool.Failed {
			event.Output = payload.Get("tool_response.error").Raw
		} else if head, tail, isCut := truncated(tool.Output); isCut {
			event.Output, event.OutputTail = head, tail
		}
		if !tool.Failed {
			event.Edits = recorded.ResolveEdits(event.Cwd, tool.ID, tool.Edits()...)
		}
	case eventStop:
		event.Phase, event.CanInform = adapters.PhaseStop, !payload.Get("stop_hook_active").Bool()
	case claudehook.Notification:
		if payload.Get("notification_type").Str == "ToolPermission" {
			describeConfirmation(&event, payload.Get("details"))
		}
	}
	reachesModel := event.CanInform && event.Phase != adapters.PhaseStart || event.Phase == adapters.PhaseAfterTool
	if reachesModel && isReadableLog(event.Transcript) {
		event.Retraction = adapters.RetractsTurn
	}
	if tool.Name != "" && isFromSubagent(event.Transcript, tool) {
		event.Thread.Subagent = adapters.UnnamedSubagent
	}
	return event, nil
}

// processOf names the Gemini CLI that runs a hook, or is "" if that serves an editor's sessions side by side.
// The shells between them have the hook's command line.
func processOf(call adapters.HookCall) string {
	for _, pid := range proc.Lineage(call.Parent) {
		if line := strings.Join(proc.Arguments(pid), " "); line != "" && !strings.Contains(line, call.Event) {
			if strings.Contains(line, "-acp") || strings.Contains(line, "a2a-server") {
				return ""
			}
			return fmt.Sprint(pid, " ", proc.Start(pid))
		}
	}
	return ""
}

// describeConfirmation says as much of the call that waits as its dialog does.
func describeConfirmation(event *adapters.HookEvent, details gjson.Result) {
	event.Phase = adapters.PhaseWaiting
	switch details.Get("type").Str {
	case "exec":
		event.Command = details.Get("command").Str
	case "edit":
		event.Edits = recorded.ResolveEdits(event.Cwd, "", model.Edit{Path: details.Get("filePath").Str, Op: model.OpModify})
	case "mcp":
		event.Tool = "mcp_" + details.Get("serverName").Str + "_" + details.Get("toolName").Str
	case "info":
		if len(details.Get("urls").Array()) > 0 {
			event.Tool = "web_fetch"
		}
	case questionTool, "exit_plan_mode":
		event.Tool = details.Get("type").Str
	}
}

// isFromSubagent is needed because a subagent's hooks pass for its parent's. The parent's chat tells
// them apart: it logs its own calls before it runs them, and then ends in one that runs a subagent.
func isFromSubagent(chat string, call Call) bool {
	open := openCalls(chat)
	isOwn := func(own Call) bool {
		return own.Name == call.Name && claudehook.Input(own.Args) == claudehook.Input(call.Args)
	}
	runsSubagent := func(own Call) bool { return own.Name == subagentTool }
	return call.Name != subagentTool && slices.ContainsFunc(open, runsSubagent) && !slices.ContainsFunc(open, isOwn)
}

func (adapter) AnswerHook(call adapters.HookCall, answer adapters.HookAnswer) adapters.HookOutput {
	switch {
	case answer.Refusal != "":
		return claudehook.Output(map[string]any{"decision": "deny", "reason": answer.Refusal})
	case call.Event == eventStop:
		return claudehook.Answer(claudehook.Stop, answer)
	default:
		return claudehook.Context(call.Event, answer.Context)
	}
}
