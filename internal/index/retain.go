package index

import (
	"context"
	"database/sql"
	"errors"
	"slices"

	"agentsync/internal/model"
)

// Rules say which sessions the index holds. They are called during writes.
type Rules interface {
	// Refuses reports whether a session must stay out. Its folder may be unknown.
	Refuses(ref, dir string) bool
	// Needs reports whether a session must stay, though its source is deleted or the index is full.
	Needs(ref string) bool
}

// Table refused remembers what was kept out, since a source names a session's
// folder only once, and must be read again if the rules come to allow it.
const retentionSchema = `
CREATE TABLE refused (ref TEXT NOT NULL, source INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE, dir TEXT NOT NULL,
	PRIMARY KEY (ref, source));
CREATE TABLE attachment_folders (dir TEXT PRIMARY KEY);
`

// A needed session whose source is deleted moves to a source of this name,
// where any other copy outranks it.
const (
	orphanSource = "kept for a task"
	orphanRank   = -100
)

// Enforce removes the sessions that the rules refuse. Scrub then erases their traces.
func (x *Index) Enforce(ctx context.Context) (Update, error) {
	return x.write(ctx, func(w *writer) error {
		held, err := collect(ctx, w.tx, scanPair, `SELECT ref, coalesce(sessions.data ->> 'cwd', '')
			FROM (SELECT ref FROM threads UNION SELECT ref FROM annotations) LEFT JOIN sessions USING (ref)
			UNION SELECT ref, data ->> 'origin' FROM sessions WHERE data ->> 'origin' IS NOT NULL`)
		for _, session := range held {
			if ref, dir := session[0], session[1]; err == nil && w.rules.Refuses(ref, dir) {
				err = w.expel(ref, dir)
			}
		}
		return err
	})
}

// Readmit drops the sources of sessions that the rules no longer refuse, or
// that were trimmed to fit a lower limit, so that they are read afresh. Call it
// before reading begins.
func (x *Index) Readmit(ctx context.Context, limit int64) error {
	_, err := x.write(ctx, func(w *writer) error {
		refused, err := collect(ctx, w.tx, scanPair, "SELECT ref, dir FROM refused")
		if err != nil {
			return err
		}
		allowed := model.FilterMap(refused, func(session [2]string) (string, bool) {
			return session[0], !w.rules.Refuses(session[0], session[1])
		})
		sources, err := collect(ctx, w.tx, scanPair, `SELECT agent, path FROM sources WHERE length(cursor) > 0 AND id IN (
			SELECT source FROM threads WHERE trimmed > 0 AND (?1 = 0 OR trimmed < ?1))
			OR id IN (SELECT source FROM refused WHERE ref IN (SELECT value FROM json_each(?2)))`, limit, toJSON(allowed))
		for _, source := range sources {
			err = errors.Join(err, w.removeSource(source[0], source[1]))
		}
		return err
	})
	return err
}

// DropOrphans removes what was kept of deleted sources and is no longer needed.
func (x *Index) DropOrphans(ctx context.Context) (Update, error) {
	refs, err := collect(ctx, x.reads, scanValue[string],
		"SELECT DISTINCT ref FROM sources CROSS JOIN threads ON source = sources.id WHERE path = '"+orphanSource+"'")
	if refs = slices.DeleteFunc(refs, x.rules.Needs); len(refs) == 0 {
		return Update{}, err
	}
	return x.write(ctx, func(w *writer) (err error) {
		for _, ref := range refs {
			w.touched[ref] = true
			for _, table := range []string{"threads", "annotations"} {
				const orphans = " WHERE ref = ? AND source IN (SELECT id FROM sources WHERE path = ?)"
				err = errors.Join(err, w.exec("DELETE FROM "+table+orphans, ref, orphanSource))
			}
		}
		return err
	})
}

// AttachmentFolders lists the folders of the files that prompts have attached.
func (x *Index) AttachmentFolders(ctx context.Context) ([]string, error) {
	return collect(ctx, x.reads, scanValue[string], "SELECT dir FROM attachment_folders")
}

func scanPair(rows *sql.Rows, pair *[2]string) error { return rows.Scan(&pair[0], &pair[1]) }

// screen returns the ids of a batch's sessions that must stay out, so that
// their text is never written.
func (w *writer) screen(batch *Batch) (map[string]bool, error) {
	refused := map[string]bool{}
	for id, dir := range batch.folders {
		ref := model.Ref(w.agent, id)
		earlier, err := collect(w.ctx, w.tx, scanValue[string], "SELECT dir FROM refused WHERE ref = ? LIMIT 1", ref)
		if len(earlier) > 0 {
			dir = earlier[0]
		}
		if refused[id] = w.rules.Refuses(ref, dir); err == nil && refused[id] {
			err = errors.Join(w.expel(ref, dir), w.exec("INSERT OR IGNORE INTO refused VALUES (?, ?, ?)", ref, w.source, dir))
		}
		if err != nil {
			return nil, err
		}
	}
	return refused, nil
}

func (w *writer) expel(ref, dir string) error {
	return errors.Join(
		w.touch("SELECT ref FROM sessions WHERE ref = ?", ref),
		w.exec("INSERT OR IGNORE INTO refused SELECT ref, source, ?2 FROM threads WHERE ref = ?1", ref, dir),
		w.exec("DELETE FROM threads WHERE ref = ?", ref),
		w.exec("DELETE FROM annotations WHERE ref = ?", ref),
	)
}

// orphan keeps the current source's copy of a session, if it is needed.
func (w *writer) orphan(ref string) error {
	if !w.rules.Needs(ref) {
		return nil
	}
	const home = "(SELECT id FROM sources WHERE agent = ?1 AND path = ?2)"
	args := []any{w.agent, orphanSource, ref, w.source}
	return errors.Join(
		w.exec("INSERT OR IGNORE INTO sources (agent, path) VALUES (?, ?)", w.agent, orphanSource),
		w.exec("DELETE FROM threads WHERE source = "+home+" AND ref = ?3 AND subagent IN "+
			"(SELECT subagent FROM threads WHERE ref = ?3 AND source = ?4 AND chosen)", args...),
		w.exec("UPDATE threads SET source = "+home+", data = json_set(data, '$.Rank', ?5) "+
			"WHERE ref = ?3 AND source = ?4 AND chosen", append(args, orphanRank)...),
		w.exec("UPDATE OR REPLACE annotations SET source = "+home+" WHERE ref = ?3 AND source = ?4", args...),
	)
}

func (w *writer) removeSource(agent, path string) error {
	if err := w.apply(NewBatch(Source{Agent: agent, Path: path})); err != nil {
		return err
	}
	refs, err := collect(w.ctx, w.tx, scanValue[string], "SELECT DISTINCT ref FROM threads WHERE source = ?", w.source)
	for _, ref := range refs {
		if w.touched[ref] = true; path != orphanSource {
			err = errors.Join(err, w.orphan(ref))
		}
	}
	return errors.Join(err, w.reset(), w.exec("DELETE FROM sources WHERE id = ?", w.source))
}
