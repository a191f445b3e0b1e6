package cursor

import (
	"cmp"
	"context"
	"slices"

	"github.com/tidwall/gjson"

	"agentsync/adapters"
	"agentsync/adapters/internal/recorded"
	"agentsync/adapters/internal/storefile"
	"agentsync/internal/model"
	"agentsync/internal/readonly"
)

const transcriptsDir = "agent-transcripts"

// transcriptAt describes the thread of a file below <slug>/agent-transcripts:
// <id>.EXT, <id>/<id>.EXT or <id>/subagents/<child>.EXT.
func (a *adapter) transcriptAt(path string) (model.Thread, bool) {
	parts := a.below("projects", path)
	if len(parts) < 3 || parts[1] != transcriptsDir {
		return model.Thread{}, false
	}
	id := model.ThreadID{Session: recorded.Stem(parts[2])}
	thread := model.Thread{ID: id, Rank: rankTranscript, CwdKey: slugKey(parts[0])}
	if len(parts) == 5 && parts[3] == "subagents" {
		thread.ID.Subagent = recorded.Stem(parts[4])
		return thread, true
	}
	return thread, len(parts) == 3 || len(parts) == 4 && recorded.Stem(parts[3]) == parts[2]
}

// openTranscript dates the thread by its file, which has no times but its prompts'.
func (a *adapter) openTranscript(path string) (model.Thread, error) {
	thread, _ := a.transcriptAt(path)
	info, err := readonly.Stat(path)
	if err == nil {
		thread.Updated = info.ModTime().UTC()
	}
	return thread, err
}

// transcriptState is what a transcript's reader remembers between reads.
type transcriptState struct {
	Dir        string                `json:"dir,omitempty"`
	Plan       []planItem            `json:"plan,omitempty"`
	Unknown    storefile.UnknownLine `json:"unknown,omitempty"`
	Understood bool                  `json:"understood,omitempty"`
}

type planItem struct {
	ID string `json:"id"`
	model.Todo
}

func (a *adapter) readTranscript(ctx context.Context, path string, cursor []byte, sink adapters.Sink) (adapters.Progress, error) {
	thread, err := a.openTranscript(path)
	if err != nil {
		return adapters.Progress{}, err
	}
	return storefile.LineParser[transcriptState]{
		Record: func(state *transcriptState, record gjson.Result) error {
			b := state.parse(thread, record)
			if len(b.List) == 0 {
				state.Unknown.Add(recordType(record))
			} else if !state.Understood {
				state.Understood = true
				sink.Thread(model.Thread{ID: thread.ID, Rank: thread.Rank, Started: b.Time})
			}
			b.Send(sink, thread.ID)
			return nil
		},
		Flush: func(state *transcriptState) {
			if state.Understood {
				thread.Cwd = state.Dir
				thread.Todos = model.NonNil(model.Map(state.Plan, func(item planItem) model.Todo { return item.Todo }))
				sink.Thread(thread)
			}
		},
		Barren: func(state *transcriptState) string { return state.Unknown.Unless(state.Understood) },
	}.Read(ctx, path, cursor, sink)
}

func recordType(record gjson.Result) string {
	return cmp.Or(record.Get("role").Str, record.Get("type").Str)
}

func (s *transcriptState) parse(thread model.Thread, record gjson.Result) *recorded.Builder {
	b := &recorded.Builder{}
	switch recordType(record) {
	case "user":
		addUserMessage(b, parseContent(record.Get("message.content")), thread.ID.Subagent == "")
	case "assistant":
		s.addAssistantMessage(b, thread, parseContent(record.Get("message.content")))
	case "turn_ended":
		b.TurnEnd()
	}
	return b
}

// addAssistantMessage takes every call to have succeeded, as no result is
// recorded. The stores that know better outrank a transcript.
func (s *transcriptState) addAssistantMessage(b *recorded.Builder, thread model.Thread, c content) {
	addReply(b, c)
	for _, call := range c.calls {
		if s.Dir == "" {
			s.Dir = ancestorWithSlug(call.absolutePath(), thread.CwdKey)
		}
		b.Dir = s.Dir
		call.addDone(b)
		s.updatePlan(call)
	}
}

func (s *transcriptState) updatePlan(c call) {
	if c.tool != "TodoWrite" {
		return
	}
	if !c.args.Get("merge").Bool() {
		s.Plan = nil
	}
	for _, item := range c.args.Get("todos").Array() {
		next := planItem{item.Get("id").Str, todo(item)}
		if at := slices.IndexFunc(s.Plan, func(old planItem) bool { return old.ID == next.ID }); at >= 0 && next.ID != "" {
			next.Text = cmp.Or(next.Text, s.Plan[at].Text)
			s.Plan[at] = next
		} else {
			s.Plan = append(s.Plan, next)
		}
	}
}
