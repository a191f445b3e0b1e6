package claude

import (
	"bytes"
	"strings"
	"time"

	"agentsync/adapters/internal/recorded"
	"agentsync/adapters/internal/storefile"
)

// record holds the top-level fields of a line. Its bytes and values last only until the next line.
type record struct {
	kind           []byte
	subtype        string
	session, agent string
	inheritedFrom  string // the session that a fork copied this record from
	cwd, branch    string
	promptSource   string
	origin         string
	title          string
	// id, parent and leaf are ids of records as JSON, so that null is a parent too.
	id, parent, leaf   []byte
	failure            string // the kind of error that a synthetic reply reports
	time               time.Time
	sidechain, isMeta  bool
	isSummary, isError bool

	message                message
	attachment, toolResult storefile.Value
}

// message holds the fields of a record's message, likewise.
type message struct {
	model, stopReason, content storefile.Value
	tokens                     int // in the context, after this message
}

func parseMessage(object storefile.Value) (m message) {
	for key, value := range object.Members() {
		switch string(key) {
		case "model":
			m.model = value
		case "stop_reason":
			m.stopReason = value
		case "content":
			m.content = value
		case "usage":
			m.tokens = countTokens(value)
		}
	}
	return m
}

func countTokens(usage storefile.Value) (used int) {
	for key, value := range usage.Members() {
		switch string(key) {
		case "input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens":
			used += value.Int()
		}
	}
	return used
}

// parse replaces the record by the next. What most lines repeat is not copied again.
func (r *record) parse(line storefile.Value) {
	session, cwd, branch := r.session, r.cwd, r.branch
	*r = record{}
	for key, value := range line.Members() {
		switch string(key) {
		case "type":
			r.kind = value.Bytes()
		case "subtype":
			r.subtype = value.Str()
		case "uuid":
			r.id = value.Raw()
		case "parentUuid":
			r.parent = value.Raw()
		case "leafUuid":
			r.leaf = value.Raw()
		case "error":
			r.failure = value.Str()
		case "isApiErrorMessage":
			r.isError = value.Bool()
		case "sessionId":
			r.session = value.StrLike(session)
		case "agentId":
			r.agent = value.Str()
		case "requestSessionId":
			r.inheritedFrom = value.Str()
		case "forkedFrom":
			r.inheritedFrom = value.Get("sessionId").Str()
		case "cwd":
			r.cwd = value.StrLike(cwd)
		case "gitBranch":
			r.branch = value.StrLike(branch)
		case "promptSource":
			r.promptSource = value.Str()
		case "origin":
			r.origin = value.Get("kind").Str()
		case "customTitle", "aiTitle", "summary":
			r.title = value.Str()
		case "timestamp":
			r.time = recorded.Time(value.Str())
		case "isSidechain":
			r.sidechain = value.Bool()
		case "isMeta":
			r.isMeta = value.Bool()
		case "isCompactSummary":
			r.isSummary = value.Bool()
		case "message":
			r.message = parseMessage(value)
		case "attachment":
			r.attachment = value
		case "toolUseResult":
			r.toolResult = value
		}
	}
}

// isBookkeeping picks out the types that are no part of the conversation, or
// only copies of it.
func isBookkeeping(kind string) bool {
	switch kind {
	case "call-started", "last-prompt", "tools-used", "progress", "mode", "permission-mode",
		"agent-name", "agent-color", "agent-setting", "atis-latch", "cost-state", "pr-link", "tag":
		return true
	default:
		return strings.HasPrefix(kind, "api-request") || strings.HasPrefix(kind, "file-history-")
	}
}

// isBulk knows most lines of no interest by their first bytes. System prompts,
// tool schemas and copies of requests are the greater part of a transcript.
func isBulk(line []byte) bool {
	head := line[:min(len(line), 256)]
	if rest, ok := bytes.CutPrefix(head, []byte(`{"type":"`)); ok {
		kind, _, _ := bytes.Cut(rest, []byte(`"`))
		return isBookkeeping(string(kind))
	}
	inner := 1 + bytes.IndexByte(head[1:], '{')
	rest, isTyped := bytes.CutPrefix(head[inner:], []byte(`{"type":"`))
	if !isTyped || !bytes.HasSuffix(head[:inner], []byte(`"attachment":`)) {
		return false
	}
	kind, _, complete := bytes.Cut(rest, []byte(`"`))
	return complete && !isWantedAttachment(string(kind))
}

func isWantedAttachment(kind string) bool {
	return kind == "queued_command" || kind == "hook_additional_context" || attachedPaths[kind] != ""
}

// textOf joins the text of content, which is a string or a list of blocks.
func textOf(content storefile.Value) string {
	if !content.IsArray() {
		return content.Str()
	}
	var texts []string
	for block := range content.Items() {
		if block.IsString() {
			texts = append(texts, block.Str())
		} else if block.Get("type").Is("text") {
			texts = append(texts, block.Get("text").Str())
		}
	}
	return strings.Join(texts, "\n")
}
