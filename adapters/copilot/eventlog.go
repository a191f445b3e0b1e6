package copilot

import (
	"bytes"
	"cmp"
	"context"
	"regexp"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"agentsync/adapters"
	"agentsync/adapters/internal/recorded"
	"agentsync/adapters/internal/storefile"
	"agentsync/internal/model"
)

// Action is what a tool call does if it succeeds. Paths may be relative.
type Action struct {
	Command  string       `json:"command,omitempty"`
	Polls    string       `json:"polls,omitempty"`   // the shell whose output it asks for
	Summary  string       `json:"summary,omitempty"` // with which the agent closes its work
	Read     string       `json:"read,omitempty"`
	Search   string       `json:"search,omitempty"`
	Folder   string       `json:"folder,omitempty"`   // of a search
	Question string       `json:"question,omitempty"` // put to the person
	Tool     string       `json:"tool,omitempty"`
	Edits    []model.Edit `json:"edits,omitempty"`
	Todos    []model.Todo `json:"todos,omitzero"`
}

// EventLog is one file.
type EventLog struct {
	Path string
	// Thread is what the file's place says of its session. Without a folder
	// here or in the log, the repository of the first edited file stands in.
	Thread model.Thread
	// Forks is true if a log may open with a copy of another session's events.
	Forks bool
	// Interpret reads a tool's arguments.
	Interpret func(tool string, args gjson.Result, dir string) Action
}

type state struct {
	recorded.Census
	Thread model.Thread      `json:"thread"`
	Dir    string            `json:"dir,omitempty"` // differs from the thread's after a change of directory
	Calls  map[string]Action `json:"calls,omitempty"`
	Jobs   recorded.Jobs     `json:"jobs,omitempty"`
	// Opened is the log's start, until an event from after it is met.
	Opened time.Time `json:"opened,omitzero"`
}

type reader struct {
	EventLog
	sink   adapters.Sink
	images func(attachments gjson.Result) []model.Image
}

// Read does the work of adapters.Adapter.Read.
func (l EventLog) Read(ctx context.Context, cursor []byte, sink adapters.Sink) (adapters.Progress, error) {
	r := reader{l, sink, func(attachments gjson.Result) []model.Image { return attachedImages(ctx, l.Path, attachments) }}
	return storefile.LineParser[state]{Record: r.record, Skip: isBulk, Flush: r.flush, Barren: (*state).Barren}.Read(ctx, l.Path, cursor, sink)
}

// isBulk picks out the system prompt, pictures, and copies of the conversation.
func isBulk(line []byte) bool {
	kind, _ := bytes.CutPrefix(line, []byte(`{"type":"`))
	return bytes.HasPrefix(kind, []byte(`system.message"`)) || bytes.HasPrefix(kind, []byte(assetEvent)) ||
		bytes.HasPrefix(kind, []byte("model."))
}

func (r reader) flush(s *state) {
	if s.Yielded {
		r.sink.Thread(s.Thread)
	}
}

func (r reader) record(s *state, event gjson.Result) error {
	if s.Thread.ID.Session == "" {
		s.Thread, s.Dir = r.Thread, r.Thread.Cwd
	}
	id := model.ThreadID{Session: s.Thread.ID.Session, Subagent: event.Get("agentId").Str}
	b := &recorded.Builder{Dir: s.Dir, Time: recorded.Time(event.Get("timestamp").Str)}
	kind, data := event.Get("type").Str, event.Get("data")
	if r.Forks && s.inherited(kind, b.Time) {
		return nil
	}
	r.interpret(s, b, kind, data, id.Subagent == "")
	if len(b.List) == 0 {
		if family, _, _ := strings.Cut(kind, "."); family != "session" && family != "system" && family != "hook" && family != "model" {
			s.Missed(kind)
		}
		return nil
	}
	s.Thread.Started, s.Thread.Updated = cmp.Or(s.Thread.Started, b.Time), cmp.Or(b.Time, s.Thread.Updated)
	if !s.Yielded {
		s.Yielded = true
		r.flush(s)
	}
	if id.Subagent != "" {
		r.sink.Thread(model.Thread{ID: id, Rank: s.Thread.Rank, Cwd: s.Dir, Updated: b.Time})
	}
	b.Send(r.sink, id)
	return nil
}

func (r reader) interpret(s *state, b *recorded.Builder, kind string, data gjson.Result, isMain bool) {
	switch kind {
	case "session.start", "session.resume":
		s.move(data.Get("context"))
	case "session.context_changed":
		s.move(data)
	case "session.info":
		if message, ok := strings.CutPrefix(data.Get("message").Str, "Forked from "); ok && data.Get("infoType").Str == "fork" {
			s.Thread.ForkedFrom = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`).FindString(message)
		}
	case "session.title_changed":
		s.Thread.Title = cmp.Or(data.Get("title").Str, s.Thread.Title)
	case "session.usage_record":
		if usage := data.Get("usage"); isMain {
			s.Thread.ContextUsed = cmp.Or(int(usage.Get("inputTokens").Int()), s.Thread.ContextUsed)
			s.Thread.ContextWindow = cmp.Or(int(usage.Get("maxPromptTokens").Int()), s.Thread.ContextWindow)
		}
	case "session.compaction_complete":
		if data.Get("success").Bool() {
			b.Compaction(data.Get("summaryContent").Str)
		}
	case "user.message":
		content := data.Get("content").Str
		if source := data.Get("source").Str; isMain && (source == "" || source == "user") && !data.Get("isAutopilotContinuation").Bool() {
			b.Prompt(content, r.images(data.Get("attachments"))...)
			b.Seen(strings.Replace(data.Get("transformedContent").Str, content, "", 1))
		} else {
			b.Seen(cmp.Or(data.Get("transformedContent").Str, content))
		}
	case "assistant.message":
		b.Reply(data.Get("content").Str)
		if len(b.List) > 0 && len(data.Get("toolRequests").Array()) == 0 {
			b.TurnEnd()
		}
	case "abort":
		b.CutOff(&model.Stop{Kind: model.StopInterrupted})
	case "session.error":
		if kind := data.Get("errorType").Str; isMain && s.Yielded {
			b.CutOff(recorded.Failure(data.Get("message").Str, b.Time, kind == "quota" || kind == "rate_limit"))
		}
	case "system.notification":
		if notice := data.Get("kind"); notice.Get("type").Str == "shell_completed" {
			s.finishJob(b, notice.Get("shellId").Str, notice.Get("exitCode").Raw, "")
		}
	case "hook.end":
		// What other hooks add is recorded with the message or result that it joins.
		if data.Get("hookType").Str == "sessionStart" {
			b.Seen(data.Get("output.additionalContext").Str)
		}
	case "tool.execution_start":
		tool := data.Get("toolName").Str
		action := r.Interpret(tool, Arguments(data.Get("arguments")), s.Dir)
		if action.Tool = tool; tool == "task_complete" { // on autopilot, no other message closes the work
			action.Summary = Arguments(data.Get("arguments")).Get("summary").Str
		}
		s.start(b, data.Get("toolCallId").Str, action)
	case "tool.execution_complete":
		s.finish(b, data, isMain)
	}
}

// inherited tells a fork's copies by their times, which precede its own start.
func (s *state) inherited(kind string, at time.Time) bool {
	if kind == "session.start" {
		s.Opened = at
	} else if at.IsZero() || !at.Before(s.Opened) {
		s.Opened = time.Time{}
	}
	return at.Before(s.Opened)
}

func (s *state) move(context gjson.Result) {
	s.Dir = cmp.Or(recorded.Path("", context.Get("cwd").Str), s.Dir)
	s.Thread.Cwd = cmp.Or(s.Thread.Cwd, s.Dir)
	s.Thread.Branch = cmp.Or(context.Get("branch").Str, s.Thread.Branch)
}

// Arguments unwraps arguments that were recorded as a string of JSON.
func Arguments(args gjson.Result) gjson.Result {
	if strings.HasPrefix(args.Str, "{") && recorded.Valid(args.Str) {
		return gjson.Parse(args.Str)
	}
	return args
}

func (s *state) start(b *recorded.Builder, id string, action Action) {
	if s.Calls == nil {
		s.Calls = map[string]Action{}
	}
	s.Calls[id] = action
	b.Command(model.Command{CallID: id, Line: action.Command, Running: true})
}

func (s *state) finish(b *recorded.Builder, data gjson.Result, isMain bool) {
	id, succeeded := data.Get("toolCallId").Str, data.Get("success").Bool()
	action := s.Calls[id]
	delete(s.Calls, id)
	output := cmp.Or(data.Get("result.content").Str, data.Get("error.message").Str)
	if action.Command != "" {
		s.finishCommand(b, model.Command{CallID: id, Line: action.Command, Failed: !succeeded, Output: output}, data)
	} else if action.Polls != "" {
		s.finishJob(b, action.Polls, exitStatus(output), output)
	}
	if succeeded {
		b.Read(action.Read)
		b.Search(action.Search, action.Folder)
		edits := confirmed(recorded.ResolveEdits(s.Dir, id, action.Edits...), data.Get("fileEdits"))
		b.Edits(id, edits...)
		if s.Thread.Cwd == "" && len(edits) > 0 {
			s.Thread.Cwd = storefile.EnclosingWorkspace(edits[0].Path)
		}
		if action.Todos != nil && isMain {
			s.Thread.Todos = action.Todos
		}
	}
	if isMain {
		addPersonsWords(b, action, output)
	}
	b.Seen(output)
	if succeeded && action.Summary != "" {
		b.Reply(action.Summary)
		b.TurnEnd()
	}
}

// nobodyThere starts the answer that the program gives itself on autopilot.
const nobodyThere = "The user is not available to respond"

func addPersonsWords(b *recorded.Builder, action Action, output string) {
	b.Refusal(cmp.Or(action.Command, action.Tool), output)
	for _, lead := range []string{"User selected: ", "User responded: "} {
		if answer, answered := strings.CutPrefix(output, lead); answered && action.Question != "" && !strings.HasPrefix(answer, nobodyThere) {
			b.Answer(action.Question, answer)
		}
	}
}

// confirmed adds the files that the runtime says were edited, by whatever tool.
func confirmed(edits []model.Edit, fileEdits gjson.Result) []model.Edit {
	known := map[string]bool{}
	for _, edit := range edits {
		known[edit.Path], known[edit.From] = true, true
	}
	for _, file := range fileEdits.Array() {
		edit := model.Edit{Path: recorded.Path("", file.Get("path").Str), Op: model.OpModify}
		if kind := model.Op(file.Get("kind").Str); kind == model.OpCreate || kind == model.OpDelete {
			edit.Op = kind
		}
		if !known[edit.Path] {
			edits = append(edits, edit)
		}
	}
	return edits
}
