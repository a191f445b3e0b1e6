package codex

import (
	"cmp"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"agentsync/adapters/internal/recorded"
	"agentsync/internal/model"
)

// event reads what happened, in the legacy dialect or the paginated one.
func (s step) event(kind string) {
	p := s.payload
	switch kind {
	case "item_completed":
		s.completed(p.Get("item"))
	case "user_message":
		s.promptEvent(p.Get("message").Str, append(p.Get("images").Array(), p.Get("local_images").Array()...))
	case "agent_message":
		s.replyEvent(p.Get("message").Str)
	case "patch_apply_end":
		s.forgetCall(p.Get("call_id").Str)
		if p.Get("success").Bool() {
			s.addEdits(p.Get("call_id").Str, changedFiles(p.Get("changes"), s.Cwd))
		}
	case "exec_command_end":
		s.commandEnded(p)
	case "task_started":
		s.Thread.ContextWindow = cmp.Or(int(p.Get("model_context_window").Int()), s.Thread.ContextWindow)
	case "token_count":
		info := p.Get("info")
		s.Thread.ContextUsed = cmp.Or(int(info.Get("last_token_usage.total_tokens").Int()), s.Thread.ContextUsed)
		s.Thread.ContextWindow = cmp.Or(int(info.Get("model_context_window").Int()), s.Thread.ContextWindow)
		s.noteLimits(p.Get("rate_limits"))
	case "task_complete", "turn_aborted":
		s.abandonCalls()
		s.add(model.Entry{Kind: model.EntryTurnEnd, Stop: s.stop(kind)})
	case "thread_rolled_back":
		s.rollBack(int(p.Get("num_turns").Int()))
	case "thread_goal_updated":
		s.setGoal(p.Get("goal.objective").Str)
	case "thread_name_updated":
		s.Thread.Title = p.Get("thread_name").Str
	}
}

func (s step) completed(item gjson.Result) {
	switch item.Get("type").Str {
	case "UserMessage":
		content := item.Get("content")
		pictures := append(content.Get(`#(type=="image")#.image_url`).Array(), content.Get(`#(type=="local_image")#.path`).Array()...)
		s.promptEvent(textOf(content), pictures)
	case "AgentMessage":
		s.replyEvent(textOf(item.Get("content")))
	case "Plan":
		s.Proposal = item.Get("text").Str
		s.replyEvent(s.Proposal)
	case "FileChange":
		s.forgetCall(item.Get("id").Str)
		if item.Get("status").Str == "completed" {
			s.addEdits(item.Get("id").Str, changedFiles(item.Get("changes"), s.Cwd))
		}
	case "CommandExecution":
		s.forgetCall(item.Get("id").Str)
		if item.Get("source").Str != "user_shell" {
			s.executed(item)
		}
	case "HookPrompt":
		s.addIfMarked(item.Get("fragments"))
	}
}

func (s step) replyEvent(text string) {
	s.HasEvents = true
	s.reply(text)
}

func (s step) executed(item gjson.Result) {
	command := model.Command{
		CallID: item.Get("id").Str,
		Line:   commandLine(item.Get("command")),
		Began:  recorded.Millis(s.payload.Get("started_at_ms").Int()),
		Cwd:    cmp.Or(recorded.Path(s.Cwd, item.Get("cwd").Str), s.Cwd),
	}
	if command.Line == "" {
		return
	}
	s.noteEvent(command.Line)
	status := item.Get("status").Str
	// One that was refused before it began has failed, and has no exit status.
	command.Aborted = status == "declined" || status == "failed" && item.Get("exit_code").Type != gjson.Number
	command.Output = item.Get("aggregated_output").Str
	s.showResult(command.Cwd, command.Output)
	command = recorded.Outcome(recorded.Exited(command, item.Get("exit_code").Raw))
	s.add(model.Entry{Kind: model.EntryCommand, Command: &command})
	for _, file := range item.Get(`parsed_cmd.#(type=="read")#.path`).Array() {
		if path := recorded.Path(command.Cwd, file.Str); path != "" && !command.Failed && !command.Aborted {
			s.add(model.Entry{Kind: model.EntryRead, Text: path})
		}
	}
}

// noteLimits remembers when the last of the exhausted windows of usage opens again.
func (s step) noteLimits(limits gjson.Result) {
	if !limits.IsObject() {
		return
	}
	s.Resets = time.Time{}
	for _, window := range []gjson.Result{limits.Get("primary"), limits.Get("secondary")} {
		resets := recorded.Millis(window.Get("resets_at").Int() * 1000)
		if window.Get("used_percent").Float() >= 100 && resets.After(s.Resets) {
			s.Resets = resets
		}
	}
}

// stop says why the event cut its turn off, or is nil.
func (s step) stop(event string) *model.Stop {
	failure := s.payload.Get("error")
	if event == "turn_aborted" {
		return &model.Stop{Kind: model.StopInterrupted}
	}
	if !failure.IsObject() {
		return nil
	}
	isLimit := strings.HasSuffix(failure.Get("codex_error_info").Str, "_limit_exceeded")
	stop := recorded.Failure(failure.Get("message").Str, s.time, isLimit)
	if stop.Kind == model.StopUsageLimit && s.Resets.After(s.time) {
		stop.Resets = s.Resets
	}
	return stop
}
