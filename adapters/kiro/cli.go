package kiro

import (
	"context"
	"path/filepath"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"agentsync/adapters"
	"agentsync/adapters/internal/recorded"
	"agentsync/internal/model"
	"agentsync/internal/readonly"
)

func readCLILog(ctx context.Context, path string, cursor []byte, sink adapters.Sink) (adapters.Progress, error) {
	about := description(strings.TrimSuffix(path, "l"))
	usage := about.Get("session_state.rts_model_state")
	window := usage.Get("model_info.context_window_tokens").Float()
	thread := model.Thread{
		ID: model.ThreadID{Session: recorded.Stem(path)}, Rank: rankCurrent,
		Cwd: recorded.Path("", about.Get("cwd").Str), Title: about.Get("title").Str,
		Started: recorded.Time(about.Get("created_at").Str), Updated: recorded.Time(about.Get("updated_at").Str),
		ContextWindow: int(window), ContextUsed: int(window * usage.Get("context_usage_percentage").Float() / 100),
	}
	if thread.ForkedFrom = parentOf(path, about); thread.ForkedFrom != "" {
		return readLog(ctx, path, cursor, sink, thread, after(thread.Started))
	}
	return readLog(ctx, path, cursor, sink, thread, parseCLIRecord)
}

// parentOf names the session that a rewind forked this one from, unless its log is gone.
// The reason "subagent" says nothing, as Kiro gives it to ordinary sessions too.
func parentOf(path string, about gjson.Result) string {
	parent := about.Get("parent_session_id").Str
	if parent == "" || about.Get("session_created_reason").Str == "subagent" {
		return ""
	}
	if !readonly.Exists(filepath.Join(filepath.Dir(path), parent+".jsonl")) {
		return ""
	}
	return parent
}

// after reads a fork from its first prompt that is no older than itself.
func after(forked time.Time) logFormat {
	return func(state *logState, b *recorded.Builder, record gjson.Result) {
		isPrompt := record.Get("kind").Str == "Prompt"
		state.Own = state.Own || isPrompt && record.Get("data.meta.timestamp").Int() >= forked.Unix()
		if state.Own {
			parseCLIRecord(state, b, record)
		}
	}
}

func parseCLIRecord(state *logState, b *recorded.Builder, record gjson.Result) {
	data := record.Get("data")
	parts := map[string][]gjson.Result{}
	for _, part := range data.Get("content").Array() {
		kind := part.Get("kind").Str
		parts[kind] = append(parts[kind], part.Get("data"))
	}
	text := strings.Join(recorded.Strings(parts["text"]), "")
	last := state.Last
	state.Last = fragment{}
	switch kind := record.Get("kind").Str; kind {
	case "Prompt":
		b.Time = recorded.Millis(data.Get("meta.timestamp").Int() * 1000)
		state.Open.abandon(b)
		b.Prompt(text, images(parts["image"])...)
	case "AssistantMessage":
		id := data.Get("message_id").Str
		if id != "" && id == last.ID {
			text, state.Count = last.Text+text, last.At
		}
		b.Reply(text)
		for _, use := range parts["toolUse"] {
			state.Open.start(b, newCall(use.Get("toolUseId").Str, use.Get("name").Str, use.Get("input")))
		}
		if len(state.Open) == 0 {
			b.TurnEnd()
			state.Last = fragment{ID: id, Text: text, At: state.Count}
		}
	case "ToolResults":
		for _, result := range parts["toolResult"] {
			state.Open.finish(b, result.Get("toolUseId").Str, result.Get("status").Str == "success", result.Get("content"))
		}
	case "Compaction":
		b.Compaction(data.Get("summary").Str)
	default:
		state.Unknown.Add(kind)
	}
}
