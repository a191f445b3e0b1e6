package codex

import (
	"bytes"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"agentsync/adapters/internal/recorded"
)

// record is a line's envelope.
type record struct {
	kind    string
	ordinal int64
	time    time.Time
	payload gjson.Result
}

func parseRecord(line gjson.Result) record {
	var r record
	line.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "type", "record_type":
			r.kind = value.Str
		case "ordinal":
			r.ordinal = value.Int()
		case "timestamp":
			r.time = recorded.Time(value.Str)
		case "payload":
			r.payload = value
		}
		return true
	})
	if r.payload.Exists() {
		return r
	}
	// Until September 2025 there was no envelope: a bare header, then bare items.
	r.payload = line
	switch r.kind {
	case "":
		if line.Get("id").Exists() {
			r.kind = "session_meta"
		}
	case "message", "reasoning", "function_call", "function_call_output", "local_shell_call", "custom_tool_call", "custom_tool_call_output":
		r.kind = "response_item"
	}
	return r
}

// isIgnored picks out the known records that say nothing of interest, by their
// type and that of their payload.
func isIgnored(kind, payloadKind string) bool {
	switch kind {
	case "world_state", "token_usage_record", "inter_agent_communication_metadata", "state":
		return true
	case "response_item":
		return payloadKind == "reasoning" || payloadKind == "additional_tools" || payloadKind == "ghost_snapshot"
	default:
		return kind == "event_msg" && payloadKind == "thread_settings_applied"
	}
}

// isBulk knows the ignored lines by their first bytes.
func isBulk(line []byte) bool {
	fields, rest, _ := bytes.Cut(line[:min(len(line), 160)], []byte(`"type":"`))
	kind, rest, _ := bytes.Cut(rest, []byte(`","payload":{`))
	var payloadKind []byte
	if rest, ok := bytes.CutPrefix(rest, []byte(`"type":"`)); ok {
		payloadKind, _, _ = bytes.Cut(rest, []byte(`"`))
	}
	return bytes.Count(fields, []byte("{")) == 1 && isIgnored(string(kind), string(payloadKind))
}

// textOf joins the text of content, which is a string or a list of blocks.
func textOf(content gjson.Result) string {
	if !content.IsArray() {
		return content.Str
	}
	var texts []string
	for _, block := range content.Array() {
		if text := block.Get("text").Str; text != "" {
			texts = append(texts, text)
		}
	}
	return strings.Join(texts, "\n")
}
