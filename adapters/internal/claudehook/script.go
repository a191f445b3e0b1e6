package claudehook

import "agentsync/adapters"

// Payload is the reverse of Parse, for a scripted session. A tool's input is
// the agent's own.
func Payload(event adapters.HookEvent, tool string, input map[string]any) (name string, payload map[string]any) {
	name = map[adapters.Phase]string{
		adapters.PhaseStart: SessionStart, adapters.PhasePrompt: UserPromptSubmit, adapters.PhaseBeforeTool: PreToolUse,
		adapters.PhaseAfterTool: PostToolUse, adapters.PhaseStop: Stop, adapters.PhaseEnd: SessionEnd,
	}[event.Phase]
	payload = map[string]any{
		"hook_event_name": name, "session_id": event.Thread.Session, "transcript_path": event.Transcript, "cwd": event.Cwd,
	}
	if event.Thread.Subagent != "" {
		payload["agent_id"] = event.Thread.Subagent
	}
	switch event.Phase {
	case adapters.PhasePrompt:
		payload["prompt"] = event.Prompt
	case adapters.PhaseBeforeTool, adapters.PhaseAfterTool:
		payload["tool_name"], payload["tool_input"], payload["tool_use_id"] = tool, input, event.CallID
	}
	return name, payload
}
