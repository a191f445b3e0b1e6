package index

import (
	"context"
	"database/sql"
	"maps"
	"slices"

	"agentsync/internal/model"
)

// Update is what a write to the index changed.
type Update struct {
	Sessions []Session
	Gone     []string // refs of sessions that no source holds any more
	// Entries are those added to the chosen copy of a thread. A source that is rewritten,
	// or a copy that takes another's place, as after a move, gives its entries again.
	Entries []Entry
	// Shown may be of a session that has no entry yet.
	Shown []Shown
}

// Shown is what a session's model was given beside its entries.
type Shown struct {
	Ref string
	model.Shown
}

// Commit stores batches and their cursors, all or none.
func (x *Index) Commit(ctx context.Context, batches ...*Batch) (Update, error) {
	return x.write(ctx, func(w *writer) error {
		for _, batch := range batches {
			if err := w.apply(batch); err != nil {
				return err
			}
		}
		return nil
	})
}

// RemoveSource drops a source that no longer exists, with all that it gave and is not needed.
func (x *Index) RemoveSource(ctx context.Context, agent, path string) (Update, error) {
	return x.write(ctx, func(w *writer) error { return w.removeSource(agent, path) })
}

// Place says which folder an agent's hashes or slugs stand for.
func (x *Index) Place(ctx context.Context, agent string, keys []string, dir string) (Update, error) {
	return x.write(ctx, func(w *writer) error {
		for _, key := range keys {
			if err := w.exec("INSERT OR REPLACE INTO folders VALUES (?, ?, ?)", agent, key, dir); err != nil {
				return err
			}
			if err := w.touch("SELECT ref FROM sessions WHERE agent = ? AND cwd_key = ? AND cwd_key != ''", agent, key); err != nil {
				return err
			}
		}
		return nil
	})
}

// EachSource visits every source that has been read, without its cursor.
func (x *Index) EachSource(ctx context.Context, visit func(Source)) error {
	_, err := collect(ctx, x.reads, func(rows *sql.Rows, _ *struct{}) error {
		var s Source
		err := rows.Scan(&s.Agent, &s.Path, &s.Stamp, &s.Failure)
		if err == nil {
			visit(s)
		}
		return err
	}, "SELECT agent, path, stamp, failure FROM sources")
	return err
}

// Cursor returns where the last read of a source stopped.
func (x *Index) Cursor(ctx context.Context, agent, path string) ([]byte, error) {
	cursors, err := collect(ctx, x.reads, scanValue[[]byte], "SELECT cursor FROM sources WHERE agent = ? AND path = ?", agent, path)
	if len(cursors) == 0 {
		return nil, err
	}
	return cursors[0], err
}

// Problems lists what could not be read.
func (x *Index) Problems(ctx context.Context) ([]model.Problem, error) {
	return collect(ctx, x.reads, func(rows *sql.Rows, p *model.Problem) error {
		return rows.Scan(&p.Agent, &p.Path, &p.Reason)
	}, `SELECT agent, path, failure FROM sources WHERE failure != ''
		UNION ALL SELECT agent, path, reason FROM problems JOIN sources ON sources.id = source ORDER BY 1, 2`)
}

// write runs change in a transaction, then rebuilds the sessions that it touched.
func (x *Index) write(ctx context.Context, change func(*writer) error) (Update, error) {
	x.writeMu.Lock()
	defer x.writeMu.Unlock()
	if err := ctx.Err(); err != nil {
		return Update{}, err
	}
	// A write is short, and interrupting it would cost the connection.
	ctx, tx := context.WithoutCancel(ctx), x.writes
	if err := tx.exec(ctx, "BEGIN IMMEDIATE"); err != nil {
		return Update{}, err
	}
	committed := false
	defer func() {
		if !committed {
			_ = tx.exec(ctx, "ROLLBACK") // fails if SQLite has rolled back already
		}
	}()
	w := &writer{ctx: ctx, tx: tx, rules: x.rules, touched: map[string]bool{}, added: map[int64][]Entry{}, had: map[int64]int{}}
	if err := change(w); err != nil {
		return Update{}, err
	}
	update := Update{Shown: w.shown}
	for _, ref := range slices.Sorted(maps.Keys(w.touched)) {
		if err := w.rebuild(ref, &update); err != nil {
			return Update{}, err
		}
	}
	if err := tx.exec(ctx, "COMMIT"); err != nil {
		return Update{}, err
	}
	x.logged.Add(1)
	if committed = true; w.deleted {
		x.littered.Store(true)
	}
	return update, nil
}
