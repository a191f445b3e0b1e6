// Package shells says how to tell a command that an agent runs from a person's. It stands apart from
// the adapters and imports nothing, since a hook needs it before the rest of the program initialises.
package shells

// Marks lists variables that agents set for their commands, and that name no session.
func Marks(atTerminal bool) []string {
	marks := []string{
		"AI_AGENT", "CLINE_ACTIVE", "CODEX_SANDBOX", "COPILOT_AGENT", "COPILOT_CLI", "CURSOR_AGENT", "GEMINI_CLI",
		"OPENCODE", "QWEN_CODE", "TRAE_AI_SHELL_ID", "WINDSURF_CASCADE_TERMINAL", "WINDSURF_CASCADE_TERMINAL_ID",
	}
	if atTerminal { // an editor with Claude Code may set the next one in the person's own terminal
		return marks
	}
	return append(marks, "CLAUDECODE")
}

// NoDecision is the answer that leaves a call to Cursor's own rules. One reading of its docs takes
// no output for invalid JSON, which blocks the call, and "allow" might spare the person a question.
const NoDecision = "{}"

// NeedsAnswer reports whether a hook that has nothing to say must print NoDecision. Cursor also
// runs the hooks in Claude Code's settings.
func NeedsAnswer(agent, event string, underCursor bool) bool {
	return agent == "cursor" && (event == "preToolUse" || event == "beforeMCPExecution") || underCursor && event == "PreToolUse"
}

// AnnouncesUnmarked reports whether a hook comes before a command that may have no mark at all,
// because an older version of the editor runs it in a plain terminal.
func AnnouncesUnmarked(agent, event string) bool {
	return agent == "windsurf" && event == "pre_run_command" ||
		(agent == "trae" || agent == "vscode") && event == "PreToolUse"
}
