package qwen

import (
	"cmp"
	"hash/crc32"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"agentsync/adapters"
	"agentsync/adapters/gemini"
	"agentsync/adapters/internal/recorded"
	"agentsync/internal/model"
	"agentsync/internal/readonly"
)

// state is what a cursor remembers.
type state struct {
	recorded.Census
	Thread   model.Thread `json:"thread"`
	Entries  int          `json:"entries"`
	Turns    []turn       `json:"turns,omitempty"`
	Prompted time.Time    `json:"prompted,omitzero"`
	// Calls holds the arguments of each call, by id, until its result comes.
	Calls map[string]string `json:"calls,omitempty"`
	Jobs  recorded.Jobs     `json:"jobs,omitempty"`
}

// turn is a point that a rewind can return to.
type turn struct {
	Parent uint32 `json:"p"` // the checksum of the id of the record before the prompt
	At     int    `json:"n"` // how many entries precede it
}

type reader struct {
	source string
	sink   adapters.Sink
	typed  inputLog
}

func (r reader) flush(s *state) {
	if s.Yielded {
		r.sink.Thread(s.Thread)
	}
}

// exists looks for another chat of the project. A fork whose parent is gone keeps what it copied.
func (r reader) exists(session string) bool {
	chats := strings.TrimSuffix(filepath.Dir(r.source), string(filepath.Separator)+"archive")
	return len(readonly.Glob(chats, session+".jsonl"))+len(readonly.Glob(chats, "archive/"+session+".jsonl")) > 0
}

func (r reader) threadID(record gjson.Result) model.ThreadID {
	file, folder := strings.TrimSuffix(filepath.Base(r.source), ".jsonl"), filepath.Dir(r.source)
	if filepath.Base(filepath.Dir(folder)) == "subagents" {
		return model.ThreadID{Session: filepath.Base(folder), Subagent: cmp.Or(record.Get("agentId").Str, file)}
	}
	return model.ThreadID{Session: cmp.Or(record.Get("sessionId").Str, file)}
}

func (r reader) record(s *state, record gjson.Result) error {
	if s.Thread.ID.Session == "" {
		s.Thread.ID = r.threadID(record)
	}
	kind, parent := record.Get("type").Str, crc32.ChecksumIEEE([]byte(record.Get("parentUuid").Str))
	if kind == "user" {
		s.Turns = append(s.Turns, turn{parent, s.Entries})
	}
	if origin := record.Get("forkedFrom.sessionId").Str; origin != "" && (s.Thread.ForkedFrom != "" || r.exists(origin)) {
		s.Thread.ForkedFrom = origin // a copy of the parent's record, which stays the parent's
		return nil
	}
	b := &recorded.Builder{Dir: recorded.Path("", record.Get("cwd").Str), Time: recorded.Time(record.Get("timestamp").Str)}
	switch kind {
	case "user":
		s.user(b, record)
		if i := slices.IndexFunc(b.List, func(e model.Entry) bool { return e.Kind == model.EntryPrompt }); i >= 0 {
			r.typed.showBefore(b, s.Thread.ID.Session, b.List[i].Text, s.Prompted)
			s.Prompted = b.Time
		}
	case "assistant":
		s.assistant(b, record)
	case "tool_result":
		s.results(b, record)
	case "system":
		r.system(s, b, record, parent)
	}
	if len(b.List) == 0 {
		if kind != "system" && kind != "user" && s.Thread.ID.Subagent == "" {
			s.Missed(kind)
		}
		return nil
	}
	s.Thread.Cwd = cmp.Or(s.Thread.Cwd, b.Dir)
	s.Thread.Branch = cmp.Or(record.Get("gitBranch").Str, s.Thread.Branch)
	s.Thread.Started, s.Thread.Updated = cmp.Or(s.Thread.Started, b.Time), cmp.Or(b.Time, s.Thread.Updated)
	if !s.Yielded {
		s.Yielded = true
		r.flush(s)
	}
	b.Send(r.sink, s.Thread.ID)
	s.Entries += len(b.List)
	return nil
}

func (s *state) user(b *recorded.Builder, record gjson.Result) {
	parts := record.Get("message.parts")
	texts := gemini.PartTexts(parts)
	subtype, provenance := record.Get("subtype").Str, record.Get("provenance").Str
	// Older versions record no provenance.
	typed := provenance == "real_user" || provenance == "" && (subtype == "" || subtype == "mid_turn_user_message")
	if typed && s.Thread.ID.Subagent == "" {
		var first string
		if len(texts) > 0 {
			first, texts = texts[0], texts[1:]
		}
		b.Prompt(cmp.Or(record.Get("systemPayload.displayText").Str, first), gemini.PartImages(parts)...)
		if subtype == "" {
			s.Calls = nil // whatever is still open was interrupted
		}
	}
	b.Seen(strings.Join(texts, "\n"))
}

func (s *state) assistant(b *recorded.Builder, record gjson.Result) {
	parts := record.Get("message.parts")
	b.Reply(strings.Join(gemini.PartTexts(parts), ""))
	calls := parts.Get("#.functionCall").Array()
	if len(b.List) > 0 && len(calls) == 0 {
		b.TurnEnd()
	}
	for _, request := range calls {
		call := gemini.Call{ID: request.Get("id").Str, Name: request.Get("name").Str, Args: request.Get("args")}
		call.Start(b)
		if s.Calls == nil {
			s.Calls = map[string]string{}
		}
		s.Calls[call.ID] = call.Args.Raw
	}
	s.Thread.ContextUsed = cmp.Or(int(record.Get("usageMetadata.totalTokenCount").Int()), s.Thread.ContextUsed)
	s.Thread.ContextWindow = cmp.Or(int(record.Get("contextWindowSize").Int()), s.Thread.ContextWindow)
}

func (s *state) results(b *recorded.Builder, record gjson.Result) {
	parts, outcome := record.Get("message.parts"), record.Get("toolCallResult")
	for _, response := range parts.Get("#.functionResponse").Array() {
		id, status := response.Get("id").Str, outcome.Get("status").Str
		call := gemini.Call{ID: id, Name: response.Get("name").Str, Args: gjson.Parse(s.Calls[id]), Output: gemini.ResponseText(response)}
		delete(s.Calls, id)
		call.Failed = response.Get("response.error").Exists()
		if outcome.Get("callId").Str == id {
			call.Aborted = status == "cancelled"
			call.Display = outcome.Get("resultDisplay")
			call.Failed = call.Failed || status != "" && status != "success" // a subagent's results have no status
		}
		call.Finish(b, &s.Jobs)
		if call.Name == "todo_write" && !call.Failed {
			s.Thread.Todos = gemini.Todos(call.Args.Get("todos"))
		}
	}
	b.Seen(strings.Join(gemini.PartTexts(parts), "\n"))
}

func (r reader) system(s *state, b *recorded.Builder, record gjson.Result, parent uint32) {
	switch payload := record.Get("systemPayload"); record.Get("subtype").Str {
	case "custom_title":
		s.Thread.Title = cmp.Or(payload.Get("customTitle").Str, s.Thread.Title)
	case "chat_compression":
		text := gemini.TypedText(payload.Get("compressedHistory.0.parts"))
		summary, _ := recorded.Element(text, "state_snapshot")
		b.Compaction(strings.TrimSpace(summary))
	case "rewind":
		if i := slices.IndexFunc(s.Turns, func(t turn) bool { return t.Parent == parent }); i >= 0 {
			if s.Turns[i].At < s.Entries {
				r.sink.Rewind(s.Thread.ID, s.Turns[i].At)
			}
			s.Entries, s.Turns = s.Turns[i].At, s.Turns[:i]
		}
	}
}
