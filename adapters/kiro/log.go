package kiro

import (
	"context"
	"errors"
	"io/fs"

	"github.com/tidwall/gjson"

	"agentsync/adapters"
	"agentsync/adapters/internal/recorded"
	"agentsync/adapters/internal/storefile"
	"agentsync/internal/model"
	"agentsync/internal/readonly"
)

// logState is what the readers of the two JSONL formats remember.
type logState struct {
	Open  openCalls `json:"open,omitempty"`
	Count int       `json:"count"` // of the entries given
	// Own is set once a fork is past the records that it copied.
	Own     bool                  `json:"own,omitempty"`
	Last    fragment              `json:"last,omitzero"`
	Unknown storefile.UnknownLine `json:"unknown,omitempty"`
}

// fragment is a reply that the next line may continue.
type fragment struct {
	ID   string `json:"id"`
	Text string `json:"text"`
	At   int    `json:"at"` // the index of its first entry
}

// logFormat parses one record. It may lower state.Count to take entries back.
type logFormat func(state *logState, b *recorded.Builder, record gjson.Result)

// readLog reads a log whose thread is described by a file beside it. That file
// comes first and changes on its own, so the thread is declared on every read.
func readLog(
	ctx context.Context,
	path string,
	cursor []byte,
	sink adapters.Sink,
	thread model.Thread,
	parse logFormat,
) (adapters.Progress, error) {
	if _, err := readonly.Stat(path); errors.Is(err, fs.ErrNotExist) && len(cursor) == 0 {
		return adapters.Progress{}, nil
	}
	progress, err := storefile.LineParser[logState]{
		Record: func(state *logState, record gjson.Result) error {
			b, given := recorded.Builder{Dir: thread.Cwd}, state.Count
			if given == 0 {
				sink.Thread(thread)
			}
			if parse(state, &b, record); state.Count < given {
				sink.Rewind(thread.ID, state.Count)
			}
			state.Count += len(b.List)
			b.Send(sink, thread.ID)
			return nil
		},
		Barren: func(state *logState) string { return state.Unknown.Unless(state.Count > 0) },
	}.Read(ctx, path, cursor, sink)
	sink.Thread(thread)
	return progress, err
}

// description reads the file beside a log. It may be absent or half written,
// and then says nothing until the next read.
func description(path string) gjson.Result {
	if content, err := readonly.ReadFile(path); err == nil && recorded.ValidBytes(content) {
		return gjson.ParseBytes(content)
	}
	return gjson.Result{}
}
