package index

import (
	"context"
	"database/sql"
	"strings"

	"agentsync/internal/model"
)

// roundKey is a row of the full-text table. It holds its thread, so that
// matches are filtered without a look-up for each.
type roundKey int64

const (
	roundBits = 20
	lastRound = 1<<roundBits - 1
)

func keyOf(thread int64, round int) roundKey {
	return roundKey(thread<<roundBits | int64(min(round, lastRound)))
}
func (k roundKey) thread() int64 { return int64(k >> roundBits) }
func (k roundKey) round() int    { return int(k & lastRound) }

// The full-text table keeps no copy of the text. Table unsearched names, for
// each thread, the first round that it has yet to take in.
const fullTextSchema = `
CREATE VIRTUAL TABLE words USING fts5 (prompt, reply, content = '', contentless_delete = 1,
	tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* M* So'");
CREATE TABLE unsearched (thread INTEGER PRIMARY KEY REFERENCES threads ON DELETE CASCADE, round INTEGER NOT NULL);
CREATE INDEX talk_by_round ON entries (thread, round) WHERE kind IN ('prompt', 'reply');
CREATE TRIGGER drop_words AFTER DELETE ON threads BEGIN
	DELETE FROM words WHERE rowid BETWEEN old.id << 20 AND ((old.id + 1) << 20) - 1;
END;
`

// stepBytes is how much text one transaction takes in, while hooks may be waiting to write.
const stepBytes = 256 << 10

// talk is the words of a round.
type talk struct {
	round         int
	prompt, reply string
	takenBack     bool // then it has no words
}

// talkOf returns a thread's rounds from first on, stopping after the one that fills room.
func talkOf(ctx context.Context, db querier, thread int64, first, room int) (talks []talk, more bool, err error) {
	if first == 1 {
		first = 0 // what came before the first prompt belongs to its round
	}
	rows, err := db.QueryContext(ctx, `SELECT max(round, 1), kind, text, data ->> 'taken_back' IS NOT NULL
		FROM entries INDEXED BY talk_by_round
		WHERE thread = ? AND round >= ? AND kind IN ('prompt', 'reply') ORDER BY round, id`, thread, first)
	if err != nil {
		return nil, false, err
	}
	defer rows.Close()
	for rows.Next() {
		var round int
		var kind model.EntryKind
		var text string
		var takenBack bool
		if err := rows.Scan(&round, &kind, &text, &takenBack); err != nil {
			return nil, false, err
		}
		if len(talks) == 0 || talks[len(talks)-1].round != round {
			if room <= 0 {
				return talks, true, nil
			}
			talks = append(talks, talk{round: round})
		}
		last := &talks[len(talks)-1]
		last.takenBack = last.takenBack || takenBack
		switch {
		case last.takenBack:
		case kind == model.EntryPrompt:
			last.prompt = text
		default:
			last.reply = strings.TrimPrefix(last.reply+"\n"+text, "\n")
		}
		room -= len(text) + 1
	}
	return talks, false, rows.Err()
}

// Unsearched counts the threads that a search would not yet see in full.
func (x *Index) Unsearched(ctx context.Context) (count int, err error) {
	return count, x.db.QueryRowContext(ctx, "SELECT count(*) FROM unsearched").Scan(&count)
}

// IndexWords takes a little more text into the full-text table, and reports
// whether it has caught up.
func (x *Index) IndexWords(ctx context.Context) (done bool, err error) {
	if count, err := x.Unsearched(ctx); count == 0 {
		return true, err
	}
	_, err = x.write(ctx, func(w *writer) error {
		type pending struct {
			thread int64
			round  int
		}
		// In the order of keys, or the table would write a segment for each thread.
		queue, err := collect(ctx, w.tx, func(rows *sql.Rows, p *pending) error { return rows.Scan(&p.thread, &p.round) },
			"SELECT thread, round FROM unsearched ORDER BY thread LIMIT 200")
		for room := stepBytes; err == nil && room > 0 && len(queue) > 0; queue = queue[1:] {
			room, err = w.indexThread(queue[0].thread, queue[0].round, room)
		}
		return err
	})
	return false, err
}

func (w *writer) indexThread(thread int64, first, room int) (left int, err error) {
	talks, more, err := talkOf(w.ctx, w.tx, thread, first, room)
	if err != nil {
		return 0, err
	}
	if err := w.dropWords(thread, first); err != nil {
		return 0, err
	}
	const insert = "INSERT INTO words (rowid, prompt, reply) VALUES (?, ?, ?)"
	for _, t := range talks {
		room -= len(t.prompt) + len(t.reply)
		if err := w.exec(insert, int64(keyOf(thread, t.round)), searchable(t.prompt), searchable(t.reply)); err != nil {
			return 0, err
		}
	}
	if more {
		return 0, w.exec("UPDATE unsearched SET round = ? WHERE thread = ?", talks[len(talks)-1].round+1, thread)
	}
	return room, w.exec("DELETE FROM unsearched WHERE thread = ?", thread)
}

// dropWords removes a thread's rounds from first on. It looks before it
// deletes, since any deletion makes the table write what it has buffered.
func (w *writer) dropWords(thread int64, first int) error {
	keys, err := collect(w.ctx, w.tx, scanValue[int64], "SELECT rowid FROM words WHERE rowid BETWEEN ? AND ?",
		int64(keyOf(thread, first)), int64(keyOf(thread, lastRound)))
	if err != nil || len(keys) == 0 {
		return err
	}
	return w.exec("DELETE FROM words WHERE rowid BETWEEN ? AND ?", keys[0], keys[len(keys)-1])
}

// queueWords notes that a thread's text has changed from a round on.
func (w *writer) queueWords(t *thread, round int) error {
	round = max(round, 1)
	if t.ID.Subagent != "" || t.queued != 0 && t.queued <= round {
		return nil
	}
	t.queued = round
	return w.exec("INSERT INTO unsearched VALUES (?, ?) ON CONFLICT DO UPDATE SET round = min(round, excluded.round)", t.row, round)
}
