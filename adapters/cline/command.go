package cline

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"agentsync/adapters/internal/recorded"
	"agentsync/internal/model"
)

var (
	exitStatus   = regexp.MustCompile(`(?i)\bexit(?:ed with)? code:? (-?\d+)`)
	stillRunning = regexp.MustCompile(`Command is (?:still )?running|running in the background`)
	notRun       = regexp.MustCompile(`The user denied this operation|"status":"denied"|Skipping tool|was (?:interrupted|not executed|not used)`)
)

// finishCommands adds the commands of a call. Those of run_commands each have a result of their own.
func (c call) finishCommands(b *recorded.Builder, result string, isError bool) {
	commands := c.commands()
	var each []gjson.Result
	if c.tool == "run_commands" {
		gjson.ForEachLine(result, func(value gjson.Result) bool { // one list, or an item on each line
			each = append(each, value.Array()...)
			return true
		})
		each = slices.DeleteFunc(each, func(item gjson.Result) bool { return !item.Get("success").IsBool() })
	}
	for i, command := range commands {
		if len(each) == len(commands) {
			b.Command(withOwnResult(command, each[i]))
		} else {
			b.Command(withVerdict(command, result, isError))
		}
	}
}

// withOwnResult relies on the tool, which counts any status but 0 as an error.
func withOwnResult(command model.Command, result gjson.Result) model.Command {
	command.Output = cmp.Or(result.Get("error").Str, result.Get("result").Str)
	command.Failed = !result.Get("success").Bool()
	command.Background = !command.Failed && stillRunning.MatchString(command.Output)
	command.Passed = !command.Failed && !command.Background
	return command
}

// withVerdict reads the sentences that come before a command's output.
func withVerdict(command model.Command, result string, isError bool) model.Command {
	verdict := result[:min(len(result), 1000)]
	if _, rest, repeatsLine := strings.Cut(result, "'] Result:"); repeatsLine && strings.HasPrefix(result, "[") {
		verdict = rest
	}
	for _, lead := range []string{"Output:", "output so far:"} {
		verdict, _, _ = strings.Cut(verdict, lead)
	}
	command.Output, command.Aborted = result, notRun.MatchString(verdict)
	command.Failed = isError || strings.Contains(verdict, "The tool execution failed") || strings.Contains(verdict, `"status":"error"`)
	command.Background = stillRunning.MatchString(verdict)
	if match := exitStatus.FindStringSubmatch(verdict); match != nil && !command.Background {
		return recorded.Exited(command, match[1])
	}
	return command
}
