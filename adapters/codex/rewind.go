package codex

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"agentsync/adapters"
	"agentsync/adapters/internal/storefile"
	"agentsync/internal/model"
	"agentsync/internal/readonly"
)

// Older versions record a rewind as an event. Newer ones go on in a second file,
// rollout-<time>-<thread id>_<its own id>.jsonl, whose header says how much of the first still counts.

// turn is a prompt that still stands.
type turn struct {
	Ordinal int64 `json:"o,omitempty"`
	Entry   int   `json:"n,omitempty"` // how many entries precede it
	Answer  bool  `json:"a,omitempty"` // given within a turn, to a question
}

// mostTurns is how far back a rewind is recognised. It keeps the cursor small.
const mostTurns = 200

func (s step) noteTurn(isAnswer bool) {
	s.Turns = append(s.Turns[max(len(s.Turns)-mostTurns+1, 0):], turn{s.ordinal, s.Entries, isAnswer})
}

func (s step) rollBack(turns int) {
	from := len(s.Turns)
	for turns > 0 && from > 0 {
		from--
		if !s.Turns[from].Answer {
			turns--
		}
	}
	s.takeBack(from)
}

// takeBack withdraws the prompts from an index of Turns on; none if that is -1.
func (s step) takeBack(from int) {
	if from >= 0 && from < len(s.Turns) {
		s.add(model.Entry{Kind: model.EntryTakeBack, Count: len(s.Turns) - from})
		s.Turns = s.Turns[:from]
	}
}

// open reads the first record. A second file starts with all that the first holds, and outranks it.
func (r rollout) open(s step) error {
	id, isSequel := idInName(r.path)
	var err error
	if base := s.payload.Get("history_base"); isSequel && base.IsObject() {
		err = r.replay(base.Get("thread_id").Str, s.state)
		end := base.Get("end_ordinal_exclusive").Int()
		s.takeBack(slices.IndexFunc(s.Turns, func(t turn) bool { return t.Ordinal >= end }))
	}
	if s.Thread.ID.Session == "" {
		s.identify(id)
	}
	if isSequel {
		s.Thread.Rank = int(s.time.Unix())
	}
	return err
}

// idInName reads the thread's id in a rollout's name.
func idInName(path string) (id string, isSequel bool) {
	const uuidLength = 36
	stem, _, _ := strings.Cut(filepath.Base(path), ".jsonl")
	stem, _, isSequel = strings.Cut(stem, "_")
	return stem[max(0, len(stem)-uuidLength):], isSequel
}

func (a adapter) rollout(ctx context.Context, path string, sink adapters.Sink) rollout {
	thread, _ := idInName(path)
	return rollout{path: path, sink: sink, replay: func(id string, into *state) error {
		name := "rollout-*" + id + ".jsonl*"
		found := append(readonly.Glob(a.dir, "sessions/*/*/*/"+name), readonly.Glob(a.dir, "archived_sessions/"+name)...)
		// Only an earlier name will do, so that no two files can lead to each other.
		i := slices.IndexFunc(found, func(other string) bool {
			its, _ := idInName(other)
			return its == thread && filepath.Base(other) < filepath.Base(path)
		})
		if i < 0 {
			return nil
		}
		return a.rollout(ctx, found[i], sink).readInto(ctx, into)
	}}
}

func (r rollout) readInto(ctx context.Context, s *state) error {
	take := func(_ *struct{}, line gjson.Result) error { return r.take(s, line) }
	// The problems of an earlier file are left to that file's own reading.
	_, err := storefile.ScanDocument(ctx, r.path, storefile.LineParser[struct{}]{Skip: isBulk, Record: take})
	return err
}
