package recorded

import (
	"slices"
	"strconv"
	"strings"

	"agentsync/internal/model"
	"agentsync/internal/shell"
)

// notRun holds the words with which agents start the result of a call that they refused or gave up on.
var notRun = []string{
	// Claude Code
	"The user doesn't want to ", "Permission for this tool use was denied", "Permission to use ", "<tool_use_error>",
	"PreToolUse:", "[Request interrupted", "Claude requested permissions", "This command requires approval",
	"Permission for this action ", "This Bash command contains multiple operations",
	// Codex
	"exec command rejected by user", "rejected by user", "aborted by user", "Command blocked by PreToolUse hook",
	// OpenCode and Copilot CLI
	"The user rejected ", "The user has specified a rule", "Tool execution aborted", "Permission denied and could not request",
	// Gemini CLI, Qwen Code and Cline
	"[Operation Cancelled]", "User denied execution", "Tool execution blocked", "Tool execution denied",
	"Command was cancelled by user", "The user denied this operation", "Skipping tool",
	model.Marker,
}

// wasNotRun reports whether a call's result says that it was refused or cut short.
func wasNotRun(result string) bool {
	result = strings.TrimPrefix(strings.TrimSpace(result), "Error: ")
	return slices.ContainsFunc(notRun, func(start string) bool { return strings.HasPrefix(result, start) })
}

// Exited gives a command the exit status that its agent recorded. Anything but a number
// leaves the result unknown, and so does -1, which agents write when they have none.
func Exited(command model.Command, status string) model.Command {
	if code, err := strconv.Atoi(status); err == nil && code != -1 {
		command.Passed, command.Failed = code == 0, command.Failed || code != 0
	}
	return command
}

// Tail returns as much of the end of an output as explains a failure.
func Tail(output string) string {
	const limit = 2000
	output = strings.TrimSpace(output)
	return strings.Clone(strings.ToValidUTF8(output[max(0, len(output)-limit):], ""))
}

// Outcome settles a command from what its agent says of it, from its line and from its
// whole Output. An adapter sets Passed for an exit status of 0, which may yet prove to say nothing.
func Outcome(command model.Command) model.Command {
	output, exitedWell := strings.TrimSpace(command.Output), command.Passed && !command.Failed
	command.Passed, command.Output = false, ""
	isRefusal := wasNotRun(output) && (command.Failed || !strings.HasPrefix(output, model.Marker))
	if command.Aborted = command.Aborted || isRefusal; command.Aborted || command.Running {
		command.Failed = false
		return command
	}
	var line shell.Line
	if shell.MayHideStatus(command.Line) {
		line = shell.Parse(command.Line)
	}
	switch {
	case exitedWell && !line.HidesStatus():
		command.Passed = true
	case shell.FailedUnseen(command.Line, Tail(output)):
		command.Failed, command.Output = true, Tail(output)
	case command.Failed && line.HidesStatus() && line.EndsInComparison():
		command.Failed = false // in `go test | grep FAIL`, it is grep that found nothing
	case command.Failed:
		command.Output = Tail(output)
	case exitedWell:
		if command.Hidden = true; len(line.Checks) > 0 {
			command.Output = Tail(output)
		}
	}
	return command
}

// feedbackLeads come between an agent's words of refusal and the person's own.
var feedbackLeads = []string{"the user said:", "with the following feedback:", "User feedback:"}

// Feedback returns what the person typed as they refused a call, going by the call's result.
func Feedback(result string) string {
	if !wasNotRun(result) && !strings.HasPrefix(result, "Plan rejected.") {
		return ""
	}
	first, _, _ := strings.Cut(result, "\n")
	for _, lead := range feedbackLeads {
		if at := strings.Index(first, lead); at >= 0 {
			return WithoutElements(result[at+len(lead):], "system-reminder")
		}
	}
	return ""
}
