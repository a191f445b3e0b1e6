package kiro

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"agentsync/adapters"
	"agentsync/adapters/internal/recorded"
	"agentsync/adapters/internal/storefile"
	"agentsync/internal/model"
)

const (
	ideLog         = "messages.jsonl"
	ideDescription = "session.json"
)

func readIDELog(ctx context.Context, path string, cursor []byte, sink adapters.Sink) (adapters.Progress, error) {
	dir := filepath.Dir(path)
	about := description(filepath.Join(dir, ideDescription))
	return readLog(ctx, path, cursor, sink, model.Thread{
		ID: model.ThreadID{Session: filepath.Base(dir)}, Rank: rankCurrent,
		Cwd: storefile.WorkspacePath(about.Get("workspacePaths.0")), Title: about.Get("title").Str,
		Started: recorded.Time(about.Get("createdAt").Str), Updated: recorded.Time(about.Get("lastModifiedAt").Str),
	}, parseIDERecord)
}

func parseIDERecord(state *logState, b *recorded.Builder, record gjson.Result) {
	stamp := record.Get("timestamp")
	b.Time = cmp.Or(recorded.Time(stamp.Str), recorded.Millis(stamp.Int()))
	payload := record.Get("payload")
	if !payload.Exists() {
		payload = record // the first builds wrote {role, content}
	}
	text, pictures := contentOf(payload.Get("content"))
	switch kind := field(payload, "type", "role").Str; kind {
	case "user":
		state.Open.abandon(b)
		b.Prompt(text, append(pictures, images(payload.Get("images").Array())...)...)
	case "assistant":
		if payload.Get("operationType").Str != "Reasoning" {
			b.Reply(text)
		}
	case "tool_call":
		state.Open.start(b, newCall(payload.Get("toolCallId").Str, payload.Get("toolName").Str, field(payload, "args", "input", "arguments")))
	case "tool_result":
		state.Open.finish(b, payload.Get("toolCallId").Str, payload.Get("success").Bool(), field(payload, "content", "result"))
	case "turn_end":
		state.Open.abandon(b)
		if state.Count > 0 {
			b.TurnEnd()
		}
	case "turn_start", "usage_summary", "session_metadata":
	default:
		state.Unknown.Add(kind)
	}
}

// contentOf reads the IDE's content, which is text or a list of parts.
func contentOf(content gjson.Result) (text string, pictures []model.Image) {
	var texts []string
	for _, part := range content.Array() {
		switch {
		case part.Type == gjson.String:
			texts = append(texts, part.Str)
		case part.Get("type").Str == "text":
			texts = append(texts, part.Get("text").Str)
		default:
			pictures = append(pictures, image(part)...)
		}
	}
	return strings.Join(texts, "\n"), pictures
}
