package index

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"slices"
	"sort"
	"time"

	"agentsync/internal/model"
	"agentsync/internal/shell"
)

const (
	entryColumns  = "ref, subagent != '', round, kind, time, text, entries.data"
	threadEntries = "threads JOIN entries ON thread = threads.id"
)

func scanEntry(rows *sql.Rows, entry *Entry) error {
	var millis int64
	err := rows.Scan(&entry.Ref, &entry.subagent, &entry.round, &entry.Kind, &millis, &entry.Text, jsonColumn{&entry.Details})
	if millis != 0 {
		entry.Time = time.UnixMilli(millis).UTC()
	}
	return err
}

// Work visits a session's edits, commands, reads and ends of turns since a
// time, in each thread's order. A long session is never in memory at once.
func (x *Index) Work(ctx context.Context, ref string, since time.Time, visit func(Entry)) error {
	_, err := collect(ctx, x.reads, func(rows *sql.Rows, _ *struct{}) error {
		var entry Entry
		err := scanEntry(rows, &entry)
		if err == nil {
			visit(entry)
		}
		return err
	}, "SELECT "+entryColumns+" FROM "+threadEntries+
		" WHERE ref = ? AND chosen AND kind IN ('edit', 'command', 'read', 'turn-end') AND (time = 0 OR time >= ?) ORDER BY threads.id, n", ref, since.UnixMilli())
	return err
}

// Rounds returns a session's rounds, with absolute paths. Its subagents'
// edits and commands are in the round during which they happened.
func (x *Index) Rounds(ctx context.Context, ref string) ([]model.Round, error) {
	return roundsFrom(ctx, x.reads, ref, cut{})
}

func roundsFrom(ctx context.Context, db querier, ref string, from cut) ([]model.Round, error) {
	const query = `SELECT ref, subagent != '', round, kind, time, text,
		json_remove(entries.data, '$.edit.added', '$.edit.removed')
		FROM ` + threadEntries + ` WHERE ref = ? AND chosen AND (kind IN ('edit', 'command') OR subagent = ''
			AND kind NOT IN ('injected', 'take-back') AND (kind != 'turn-end' OR entries.data IS NOT NULL))
		AND n >= iif(subagent = '', ?, 0) AND (subagent = '' OR time = 0 OR time >= ?) ORDER BY subagent, n`
	entries, err := collect(ctx, db, scanEntry, query, ref, from.n, from.millis)
	var rounds []model.Round
	leftRunning := map[string]int{} // the round of each command in the background
	for _, entry := range entries {
		switch {
		case entry.Kind == model.EntryPrompt && len(rounds) == 1 && entry.round == 1:
			// What came before the first prompt stays in the first round.
			rounds[0].Time, rounds[0].Prompt, rounds[0].Images = entry.Time, entry.Text, model.NonNil(entry.Images)
			rounds[0].Occasion, rounds[0].TakenBack = entry.Occasion, entry.TakenBack
		case entry.Kind == model.EntryPrompt:
			rounds = append(rounds, newRound(entry.round, entry))
		default:
			if len(rounds) == 0 {
				rounds = append(rounds, newRound(max(entry.round, 1), Entry{Time: entry.Time}))
			}
			at := roundOf(entry, rounds)
			if command := entry.Command; command != nil && command.Background {
				began, known := leftRunning[command.CallID]
				if leftRunning[command.CallID] = at; known {
					moveResult(&rounds[began], &rounds[at], *command)
					continue
				}
			}
			addToRound(&rounds[at], entry)
		}
	}
	return model.NonNil(rounds), err
}

func newRound(number int, prompt Entry) model.Round {
	return model.Round{
		Number: number, Time: prompt.Time, Prompt: prompt.Text, Occasion: prompt.Occasion, TakenBack: prompt.TakenBack,
		Images: model.NonNil(prompt.Images), Edits: []model.RoundEdit{},
	}
}

func roundOf(entry Entry, rounds []model.Round) int {
	if !entry.subagent || entry.Time.IsZero() {
		return len(rounds) - 1
	}
	return max(sort.Search(len(rounds), func(i int) bool { return rounds[i].Time.After(entry.Time) })-1, 0)
}

// moveResult puts a command that ran in the background into the round in which its result came.
// The agent took no step there, so how that round ended stays as it is.
func moveResult(from, to *model.Round, command model.Command) {
	from.Commands = slices.DeleteFunc(from.Commands, func(earlier model.Command) bool {
		return earlier.Background && earlier.CallID == command.CallID
	})
	to.Commands = append(to.Commands, command)
}

func addToRound(round *model.Round, entry Entry) {
	switch edit, command := entry.Edit, entry.Command; {
	case edit != nil:
		round.Edits = append(round.Edits, model.RoundEdit{
			Path: edit.Path, Op: edit.Op, From: edit.From, Symbols: model.NonNil(edit.Symbols), Added: edit.Plus, Removed: edit.Minus,
		})
	case command != nil:
		round.Commands = append(slices.DeleteFunc(round.Commands, func(earlier model.Command) bool {
			return earlier.Running && earlier.CallID == command.CallID
		}), *command)
		if pattern := shell.Pattern(command.Line); pattern != "" && !command.Running && !entry.subagent {
			round.Searches = append(round.Searches, pattern)
		}
	case entry.Kind == model.EntryRead:
		round.Reads = append(round.Reads, entry.Text)
	case entry.Kind == model.EntrySearch:
		round.Searches = append(round.Searches, entry.Text)
	case entry.Kind == model.EntryPlan:
		round.Plan = entry.Text
	case entry.Kind == model.EntryCompaction:
		round.Compaction = cmp.Or(entry.Text, round.Compaction)
		return
	case entry.Kind == model.EntryTurnEnd:
		round.Stop = entry.Stop
		return
	case round.Reply == "":
		round.Reply, round.LastWords = entry.Text, entry.Text
	default:
		round.Reply, round.LastWords = round.Reply+"\n\n"+entry.Text, entry.Text
	}
	if !entry.subagent {
		round.Stop, round.MidWork = nil, entry.Kind != model.EntryReply
	}
}

// Image returns the bytes of an attached image; nil if there are none.
func (x *Index) Image(ctx context.Context, hash string) ([]byte, error) {
	var data []byte
	err := x.db.QueryRowContext(ctx, "SELECT data FROM images WHERE hash = ? LIMIT 1", hash).Scan(&data)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	return data, err
}

// ImageHashes lists the images that the index holds.
func (x *Index) ImageHashes(ctx context.Context) ([]string, error) {
	return collect(ctx, x.reads, scanValue[string], "SELECT DISTINCT hash FROM images")
}

// PastEdit is an edit with the prompt behind it.
type PastEdit struct {
	Entry
	Round  int
	Prompt string
}

// EditsOf returns the edits to any of the absolute paths, latest first.
func (x *Index) EditsOf(ctx context.Context, paths []string) ([]PastEdit, error) {
	return collect(ctx, x.reads, func(rows *sql.Rows, edit *PastEdit) error {
		var millis int64
		err := rows.Scan(&edit.Ref, &millis, jsonColumn{&edit.Details}, &edit.Round, &edit.Prompt)
		edit.Time = time.UnixMilli(millis).UTC()
		return err
	}, `SELECT t.ref, e.time, e.data, coalesce(p.round, 0), coalesce(p.text, '')
		FROM entries e JOIN threads t ON t.id = e.thread AND t.chosen
		LEFT JOIN entries p ON p.id = (
			SELECT q.id FROM threads m JOIN entries q ON q.thread = m.id
			WHERE m.ref = t.ref AND m.chosen AND m.subagent = '' AND q.kind = 'prompt' AND iif(t.subagent = '', q.n < e.n, q.time <= e.time)
			ORDER BY q.n DESC LIMIT 1)
		WHERE e.kind = 'edit' AND e.text IN (SELECT value FROM json_each(?)) ORDER BY e.time DESC, e.id DESC LIMIT 500`, toJSON(paths))
}
