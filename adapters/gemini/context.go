package gemini

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"agentsync/adapters/internal/recorded"
	"agentsync/adapters/internal/storefile"
	"agentsync/internal/model"
	"agentsync/internal/readonly"
)

// Context replays a log. Gemini CLI drops a prompt whose request fails,
// and the whole turn if the person presses Esc while it waits for the model.
func (adapter) Context(ctx context.Context, transcript string, since time.Time) (string, error) {
	var ids []string
	texts := map[string]string{}
	parser := storefile.LineParser[struct{}]{Record: func(_ *struct{}, record gjson.Result) error {
		switch id, rewind, patch := record.Get("id"), record.Get("$rewindTo"), record.Get("$patch"); {
		case id.Exists():
			own := strings.Clone(id.Str) // or it would keep its whole line in memory
			ids = append(ids, own)
			isRecent := !recorded.Time(record.Get("timestamp").Str).Before(since.Truncate(time.Millisecond))
			if isRecent && record.Get("type").Str == "user" && strings.Contains(record.Raw, model.Marker) {
				texts[own] = strings.Clone(record.Get("content").Raw)
			}
		case rewind.Exists():
			ids = ids[:max(0, slices.Index(ids, rewind.Str))]
		case !patch.Get("orderIds").Exists(): // a compaction reorders, and what it sums up is not lost
			for _, removed := range patch.Get("removeIds").Array() {
				delete(texts, removed.Str)
			}
		}
		return nil
	}}
	_, err := storefile.ScanDocument(ctx, transcript, parser) // the index reports the log's problems
	var held strings.Builder
	for _, id := range ids {
		held.WriteString(texts[id])
		delete(texts, id) // a message may be written again
	}
	return held.String(), err
}

// TranscriptOf goes by the start of the session's id, with which the name of its log ends.
func (a adapter) TranscriptOf(session string) string {
	const named = 8
	for _, store := range a.stores {
		for _, log := range readonly.Glob(store, "*/chats/session-*-"+session[:min(len(session), named)]+".jsonl") {
			if headerOf(log).Get("sessionId").Str == session {
				return log
			}
		}
	}
	return ""
}

// isReadableLog goes by the folder, since the log may begin only with the first prompt.
func isReadableLog(transcript string) bool {
	return readonly.Exists(filepath.Dir(transcript)) && filepath.Ext(transcript) == ".jsonl"
}

// truncated returns the two ends that the model gets of a long result, by Gemini CLI's default
// limit. The cut is made after the hook, whose own text takes up some of the tail.
func truncated(output string) (head, tail string, isCut bool) {
	const limit, headSize, tailSize = 40_000, 8_000, 22_000
	characters := []rune(output)
	if len(characters) <= limit {
		return "", "", false
	}
	return string(characters[:headSize]), string(characters[len(characters)-tailSize:]), true
}
