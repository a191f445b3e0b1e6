package copilot

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"agentsync/adapters/internal/recorded"
	"agentsync/internal/model"
)

// A shell call that ran is a success, whatever its status. The last line of its result tells the rest.
var (
	exited  = regexp.MustCompile(`^<.*\b(?:completed|exited) with exit code (-?\d+)>$`)
	running = regexp.MustCompile(`^<command .*(?:still running|started in .*background)`)
	shellID = regexp.MustCompile(`\b(?:shellId|sessionId|id): ([^\s>]+)`)
)

func lastLine(output string) string {
	output = strings.TrimSpace(output)
	return output[strings.LastIndex(output, "\n")+1:]
}

func submatch(pattern *regexp.Regexp, text string) string {
	if match := pattern.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}

func exitStatus(output string) string { return submatch(exited, lastLine(output)) }

func (s *state) finishCommand(b *recorded.Builder, command model.Command, data gjson.Result) {
	last := lastLine(command.Output)
	shell := submatch(shellID, last)
	if running.MatchString(last) {
		b.Command(s.Jobs.Start(shell, command))
		return
	}
	s.Jobs.Take(shell) // what that shell reports from now on is not about an earlier command
	code := data.Get("error.code").Str
	command.Aborted = code == "denied" || code == "rejected"
	b.Command(recorded.Exited(command, cmp.Or(data.Get("shellExecution.exitCode").Raw, exitStatus(last))))
}

func (s *state) finishJob(b *recorded.Builder, shell, status, output string) {
	if status == "" {
		return
	}
	if command, known := s.Jobs.Take(shell); known {
		command.Output = output
		b.Command(recorded.Exited(command, status))
	}
}
