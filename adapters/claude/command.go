package claude

import (
	"cmp"
	"regexp"
	"strings"

	"agentsync/adapters/internal/recorded"
	"agentsync/adapters/internal/storefile"
	"agentsync/internal/model"
	"agentsync/internal/shell"
)

// backgrounded matches the result of a command that the model, the person or a timeout sent to the background.
var backgrounded = regexp.MustCompile(`(?m)^Command [^\n]*\bbackground(?:ed)?\b[^\n]*?\bID: ([\w-]+)`)

// finishCommand takes the result of a shell call. Claude Code records no status 0: it
// marks every other as an error, unless it explains that in returnCodeInterpretation.
func (s step) finishCommand(command model.Command, output string, isError bool) {
	task := s.toolResult.Get("backgroundTaskId").Str()
	isDetailed := s.toolResult.Get("stdout").IsString() // a subagent's results are not
	if !isDetailed && !isError && strings.Contains(output, "ID: ") {
		if match := backgrounded.FindStringSubmatch(output); match != nil {
			task = cmp.Or(task, match[1])
		}
	}
	command.Output = output
	switch {
	case task != "":
		command = s.Jobs.Start(task, command)
	case s.toolResult.Get("interrupted").Bool(), isError && strings.Contains(output, "\n"+interruption):
		command.Aborted = true
	case isError:
		command.Failed = true
	case s.toolResult.Get("returnCodeInterpretation").Str() != "":
	default:
		command.Passed = !command.Background && (isDetailed || !shell.Parse(command.Line).EndsInComparison())
	}
	s.addCommand(command)
}

func (s step) addCommand(command model.Command) {
	s.add(model.Entry{Kind: model.EntryCommand, Command: new(recorded.Outcome(command))})
}

// polledTask returns the task whose output a call asks for, if it is such a call.
func polledTask(tool string, input storefile.Value) string {
	if tool != "TaskOutput" && tool != "BashOutput" {
		return ""
	}
	return cmp.Or(input.Get("task_id").Str(), input.Get("bash_id").Str())
}

// finishPoll takes a task's state, which comes in tags before its output.
func (s step) finishPoll(task, result string) {
	head, output, hasOutput := strings.Cut(result, "<output>")
	if !hasOutput {
		head, output, _ = strings.Cut(result, "<stdout>")
	}
	if status, exited := recorded.Element(head, "exit_code"); exited {
		s.finishJob(task, status, strings.TrimSuffix(strings.TrimSpace(output), "</output>"))
	}
}

// summaryStatus ends a notification's summary. The model's description of the command comes before it.
var summaryStatus = regexp.MustCompile(`exit code (-?\d+)\)?$`)

// notified takes the results in the notifications that tell the model of its tasks' ends.
func (s step) notified(text string) {
	if len(s.Jobs) == 0 {
		return
	}
	for _, notification := range strings.Split(text, "<task-notification>")[1:] {
		task, _ := recorded.Element(notification, "task-id")
		summary, _ := recorded.Element(notification, "summary")
		if match := summaryStatus.FindStringSubmatch(summary); match != nil {
			s.finishJob(task, match[1], "")
		}
	}
}

func (s step) finishJob(task, status, output string) {
	if command, known := s.Jobs.Take(task); known {
		command.Output = output
		s.addCommand(recorded.Exited(command, status))
	}
}
