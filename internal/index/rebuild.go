package index

import (
	"cmp"
	"database/sql"
	"errors"
	"slices"
	"strings"
	"time"

	"agentsync/internal/model"
	"agentsync/internal/text"
)

// rebuild merges a session's threads and annotations into its row of sessions.
func (w *writer) rebuild(ref string, update *Update) error {
	threads, err := collect(w.ctx, w.tx, func(rows *sql.Rows, t *thread) error {
		return rows.Scan(&t.row, &t.chosen, jsonColumn{t})
	}, "SELECT id, chosen, data FROM threads WHERE ref = ?", ref)
	if err != nil {
		return err
	}
	// From the worst copy to the best, so that the best has the last word.
	slices.SortFunc(threads, func(a, b thread) int {
		return cmp.Or(cmp.Compare(min(a.Entries, 1), min(b.Entries, 1)), cmp.Compare(a.Rank, b.Rank),
			cmp.Compare(a.Entries, b.Entries), cmp.Compare(b.row, a.row))
	})
	chosen := map[string]thread{}
	var merged model.Thread
	for _, t := range threads {
		if chosen[t.ID.Subagent] = t; t.ID.Subagent == "" {
			overlay(&merged, t.Thread)
		}
		merged.Updated = model.Later(merged.Updated, t.Updated)
	}
	main, hasMain := chosen[""]
	if !hasMain || main.Entries == 0 && merged.ForkedFrom == "" {
		update.Gone = append(update.Gone, ref)
		deleted, err := collect(w.ctx, w.tx, scanValue[string], "DELETE FROM sessions WHERE ref = ? RETURNING ref", ref)
		w.deleted = w.deleted || len(deleted) > 0
		return err
	}
	var edited []string
	var added []Entry
	for _, t := range threads {
		isChosen := chosen[t.ID.Subagent].row == t.row
		if isChosen != t.chosen {
			if err := w.exec("UPDATE threads SET chosen = ? WHERE id = ?", isChosen, t.row); err != nil {
				return err
			}
		}
		if isChosen {
			unheard, err := w.unheard(t)
			if err != nil {
				return err
			}
			edited, added = model.Union(edited, t.Roots...), append(append(added, unheard...), w.added[t.row]...)
		}
	}
	edited = slices.DeleteFunc(edited, func(root string) bool { return w.rules.Refuses(ref, root) })
	session, err := w.session(ref, main, merged, edited)
	if err != nil {
		return err
	}
	for _, dir := range model.Union([]string{session.Cwd}, cmp.Or(session.Origin, session.Cwd)) {
		if w.rules.Refuses(ref, dir) { // its folder may have come to light only now
			return errors.Join(w.expel(ref, dir), w.rebuild(ref, update))
		}
	}
	update.Sessions, update.Entries = append(update.Sessions, session), append(update.Entries, added...)
	return w.save(session)
}

// unheard returns the recent entries that a thread gained while another copy of it was the chosen one.
func (w *writer) unheard(t thread) ([]Entry, error) {
	had, loaded := w.had[t.row]
	if !loaded {
		had = t.Entries
	}
	if t.chosen || had == 0 {
		return nil, nil
	}
	return collect(w.ctx, w.tx, func(rows *sql.Rows, entry *Entry) error {
		entry.Subagent = t.ID.Subagent
		return scanEntry(rows, entry)
	}, "SELECT "+entryColumns+" FROM "+threadEntries+" WHERE thread = ? AND n <= ? AND kind != 'injected' AND (time = 0 OR time >= ?) ORDER BY n",
		t.row, had, time.Now().Add(-model.Recent).UnixMilli())
}

func (w *writer) session(ref string, main thread, merged model.Thread, edited []string) (Session, error) {
	agent, id, _ := strings.Cut(ref, ":")
	annotations, err := collect(w.ctx, w.tx, scanJSON[model.Annotation], "SELECT data FROM annotations WHERE ref = ? ORDER BY source", ref)
	if err != nil {
		return Session{}, err
	}
	for _, annotation := range annotations {
		overlay(&merged, model.Thread{Title: annotation.Title, Cwd: cmp.Or(merged.Cwd, annotation.Cwd), Todos: annotation.Todos})
	}
	session := Session{Busy: main.Busy, Entries: main.Entries, Session: model.Session{
		Ref: ref, Agent: agent, ID: id, Cwd: merged.Cwd, Branch: merged.Branch, Title: text.Line(merged.Title, previewLength),
		Preview: main.Preview, Goal: main.Goal, Started: cmp.Or(merged.Started, merged.Updated), Updated: merged.Updated, Rounds: main.Prompts,
		Todos: merged.Todos, ContextUsed: merged.ContextUsed, ContextWindow: merged.ContextWindow,
	}}
	session.UsageLimit = main.Limit
	if main.MovedTo != "" {
		session.Origin, session.Cwd = session.Cwd, main.MovedTo
	}
	if merged.ForkedFrom != "" {
		session.ForkedFrom = model.Ref(agent, merged.ForkedFrom)
	}
	if session.Cwd == "" {
		dirs, err := collect(w.ctx, w.tx, scanValue[string], "SELECT dir FROM folders WHERE agent = ? AND key = ?", agent, merged.CwdKey)
		if err != nil {
			return Session{}, err
		}
		if session.cwdKey = merged.CwdKey; len(dirs)+len(edited) > 0 {
			session.Cwd = append(dirs, edited...)[0]
		}
	}
	err = w.place(&session, merged.Remote, edited)
	return session, err
}

func (w *writer) save(session Session) error {
	err := w.exec(`INSERT INTO sessions VALUES (?, ?, ?, ?, ?, ?)
		ON CONFLICT DO UPDATE SET updated = excluded.updated, cwd_key = excluded.cwd_key, data = excluded.data`,
		session.Ref, session.ID, session.Agent, session.Updated.UnixMilli(), session.cwdKey, toJSON(session))
	if err == nil {
		err = w.exec("DELETE FROM roots WHERE ref = ?", session.Ref)
	}
	for _, root := range session.Roots {
		if err == nil {
			err = w.exec("INSERT INTO roots VALUES (?, ?)", root, session.Ref)
		}
	}
	return err
}
