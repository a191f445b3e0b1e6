package gemini

import (
	"regexp"
	"strings"

	"agentsync/adapters/internal/recorded"
	"agentsync/internal/model"
)

var (
	backgrounded = regexp.MustCompile(`^Command (?:is running in|moved to) background\W+PID: (\d+)`)
	listedEnd    = regexp.MustCompile("(?s)^(\\d+)\\] EXITED: `.*` \\(Exit Code: (-?\\d+)\\)( \\(Signal)?")
)

// finishedCommand reads the result of a shell call, which counts as a success whatever its status.
func (c Call) finishedCommand(jobs *recorded.Jobs) model.Command {
	command := c.shell()
	output := strings.TrimSpace(c.Output)
	if before, wrapped, ok := strings.Cut(output, "<untrusted_context>"); ok && (before == "" || strings.HasPrefix(before, "Output too large")) {
		output = wrapped
		if end := strings.LastIndex(wrapped, "</untrusted_context>"); end >= 0 {
			output = wrapped[:end]
		}
		output = strings.TrimSpace(output)
	}
	command.Failed, command.Aborted, command.Output = c.Failed, c.Aborted, output
	if match := backgrounded.FindStringSubmatch(output); match != nil {
		return jobs.Start(match[1], command)
	}
	status := exitStatus(output)
	if c.Args.Get("is_background").Bool() && !c.Failed && (status == "" || status == "0") {
		return jobs.Start("", command) // a 0 is only that of the shell that started it
	}
	return recorded.Exited(command, status)
}

// exitStatus reads the labelled lines that follow a command's output, or returns "". Gemini CLI
// leaves out a status of 0, so there the evidence is a last line with no status or signal before it.
func exitStatus(output string) string {
	labels := map[string]string{}
	for _, label := range []string{"Process Group PGID", "Background PIDs", "Signal", "Exit Code"} {
		start := strings.LastIndex(output, "\n") + 1
		if value, ok := strings.CutPrefix(output[start:], label+": "); ok {
			labels[label], output = value, output[:max(start-1, 0)]
		}
	}
	switch signal := labels["Signal"]; {
	case signal != "" && signal != "(none)" && signal != "0":
		return ""
	case labels["Exit Code"] == "" && labels["Process Group PGID"] != "":
		return "0"
	}
	return labels["Exit Code"]
}

// finishJobs reads Gemini CLI's list of its background processes.
func finishJobs(b *recorded.Builder, jobs *recorded.Jobs, list string) {
	for item := range strings.SplitSeq(list, "- [PID ") {
		if match := listedEnd.FindStringSubmatch(item); match != nil && match[3] == "" {
			if command, known := jobs.Take(match[1]); known {
				b.Command(recorded.Exited(command, match[2]))
			}
		}
	}
}
