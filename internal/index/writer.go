package index

import (
	"context"
	"database/sql"
	"errors"
	"reflect"
	"slices"

	"agentsync/internal/model"
	"agentsync/internal/text"
)

// writer applies batches within one transaction.
type writer struct {
	ctx     context.Context
	tx      *statements
	rules   Rules
	touched map[string]bool   // refs of sessions to rebuild
	added   map[int64][]Entry // by thread row
	had     map[int64]int     // by thread row: its entries before this write, if the write has loaded it
	shown   []Shown
	deleted bool // a session has gone

	// These belong to the batch being applied.
	agent   string
	source  int64
	threads map[model.ThreadID]*thread
}

func (w *writer) exec(query string, args ...any) error { return w.tx.exec(w.ctx, query, args...) }

func (w *writer) touch(query string, args ...any) error {
	refs, err := collect(w.ctx, w.tx, scanValue[string], query, args...)
	for _, ref := range refs {
		w.touched[ref] = true
	}
	return err
}

func (w *writer) apply(batch *Batch) error {
	source := batch.Source
	w.agent, w.threads = source.Agent, map[model.ThreadID]*thread{}
	err := w.tx.scan(w.ctx, []any{&w.source}, `INSERT INTO sources (agent, path, stamp, cursor, failure) VALUES (?, ?, ?, ?, ?)
		ON CONFLICT DO UPDATE SET stamp = excluded.stamp, cursor = excluded.cursor, failure = excluded.failure RETURNING id`,
		source.Agent, source.Path, source.Stamp, source.Cursor, source.Failure)
	if err != nil {
		return err
	}
	refused, err := w.screen(batch)
	if err != nil {
		return err
	}
	for _, step := range batch.steps {
		if refused[step.session] {
			continue
		}
		if err := step.apply(w); err != nil {
			return err
		}
	}
	for _, t := range w.threads {
		if err := w.exec("UPDATE threads SET data = ? WHERE id = ?", toJSON(t), t.row); err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) thread(id model.ThreadID) (*thread, error) {
	if t, loaded := w.threads[id]; loaded {
		return t, nil
	}
	t, ref := &thread{Thread: model.Thread{ID: id}}, model.Ref(w.agent, id.Session)
	w.threads[id], w.touched[ref] = t, true
	err := w.tx.scan(w.ctx, []any{&t.row, jsonColumn{t}}, "SELECT id, data FROM threads WHERE source = ? AND ref = ? AND subagent = ?",
		w.source, ref, id.Subagent)
	if errors.Is(err, sql.ErrNoRows) {
		err = w.tx.scan(w.ctx, []any{&t.row}, "INSERT INTO threads (source, ref, subagent, data) VALUES (?, ?, ?, '{}') RETURNING id",
			w.source, ref, id.Subagent)
		w.had[t.row] = 0 // a row's number may be used again
	} else if _, loaded := w.had[t.row]; !loaded {
		w.had[t.row] = t.Entries
	}
	return t, err
}

func (w *writer) describe(known model.Thread) error {
	t, err := w.thread(known.ID)
	if err == nil {
		overlay(&t.Thread, known)
	}
	return err
}

func (w *writer) add(id model.ThreadID, entry Entry, images map[string][]byte, root string) error {
	t, err := w.thread(id)
	if err != nil {
		return err
	}
	t.take(entry, root)
	if entry.Kind == model.EntryPrompt || entry.Kind == model.EntryReply {
		if err := w.queueWords(t, t.Prompts); err != nil {
			return err
		}
	}
	var data, shape, plus, minus any
	if edit := entry.Edit; edit != nil {
		shape, plus, minus = toJSON(model.RoundEdit{Op: edit.Op, From: edit.From, Symbols: edit.Symbols}), edit.Plus, edit.Minus
	}
	if !reflect.ValueOf(entry.Details).IsZero() {
		data = toJSON(entry.Details)
	}
	if entry.Kind == model.EntryTakeBack {
		if err := w.takeBack(t, entry.Count); err != nil {
			return err
		}
	}
	var millis int64
	if !entry.Time.IsZero() {
		millis = entry.Time.UnixMilli()
	}
	for hash, image := range images {
		if err := w.exec("INSERT OR IGNORE INTO images VALUES (?, ?, ?)", hash, t.row, image); err != nil {
			return err
		}
	}
	entry.Ref, entry.Subagent = model.Ref(w.agent, id.Session), id.Subagent
	if isRecent(entry.Time) {
		w.added[t.row] = append(w.added[t.row], entry)
	}
	if entry.Kind == model.EntryInjected {
		entry.Text = "" // needed only as it arrives, and it may quote a session that is later forgotten
	}
	const insert = "INSERT INTO entries (thread, n, round, kind, time, text, data, shape, plus, minus) " +
		"VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
	return w.exec(insert, t.row, t.Entries, t.Prompts, string(entry.Kind), millis, entry.Text, data, shape, plus, minus)
}

// takeBack marks the latest prompts that still stand, and takes them out of the search.
// Their rounds stay, as their edits may be in the files.
func (w *writer) takeBack(t *thread, count int) error {
	rounds, err := collect(w.ctx, w.tx, scanValue[int], `UPDATE entries
		SET data = json_set(coalesce(data, '{}'), '$.taken_back', json('true')) WHERE id IN (
			SELECT id FROM entries WHERE thread = ? AND kind = 'prompt' AND data ->> 'taken_back' IS NULL ORDER BY n DESC LIMIT ?)
		RETURNING round`, t.row, count)
	if len(rounds) == 0 {
		return err
	}
	return w.queueWords(t, slices.Min(rounds))
}

func (w *writer) rewind(id model.ThreadID, keep int) error {
	t, err := w.thread(id)
	if err != nil || keep >= t.Entries {
		return err
	}
	if err := w.exec("DELETE FROM entries WHERE thread = ? AND n > ?", t.row, keep); err != nil {
		return err
	}
	kept, err := collect(w.ctx, w.tx, scanEntry, "SELECT "+entryColumns+" FROM "+threadEntries+
		" WHERE thread = ? AND kind IN ('prompt', 'take-back', 'turn-end') ORDER BY n", t.row)
	t.recount(kept, keep)
	return errors.Join(err, w.queueWords(t, t.Prompts))
}

func (w *writer) remove(id model.ThreadID) error {
	ref := model.Ref(w.agent, id.Session)
	delete(w.threads, id)
	w.touched[ref] = true
	if id.Subagent == "" {
		if err := w.orphan(ref); err != nil {
			return err
		}
	}
	return w.exec("DELETE FROM threads WHERE source = ? AND ref = ? AND subagent = ?", w.source, ref, id.Subagent)
}

func (w *writer) annotate(session string, known model.Annotation) error {
	ref := model.Ref(w.agent, session)
	w.touched[ref] = true
	// Merging as a JSON patch keeps what an earlier annotation said.
	type patch struct {
		Title, Cwd string       `json:",omitzero"`
		Todos      []model.Todo `json:",omitzero"`
	}
	const merge = "INSERT INTO annotations VALUES (?, ?, ?) " +
		"ON CONFLICT DO UPDATE SET data = json_patch(data, excluded.data)"
	return w.exec(merge, w.source, ref, toJSON(patch(known)))
}

func (w *writer) reset() error {
	clear(w.threads)
	return errors.Join(
		w.touch("SELECT ref FROM threads WHERE source = ?1 UNION SELECT ref FROM annotations WHERE source = ?1", w.source),
		w.exec("DELETE FROM threads WHERE source = ?", w.source),
		w.exec("DELETE FROM annotations WHERE source = ?", w.source),
		w.exec("DELETE FROM problems WHERE source = ?", w.source),
	)
}

func (w *writer) problem(reason string) error {
	return w.exec(`INSERT OR IGNORE INTO problems SELECT ?1, iif(count(*) < ?3, ?2, 'more problems than are listed here')
		FROM problems WHERE source = ?1`, w.source, text.Line(reason, 500), maxProblems)
}
