package index

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"os"
	"time"
)

// Usage is how much the index holds.
type Usage struct {
	Bytes   int64
	Trimmed int // sessions whose text made way for newer ones
}

// Usage measures the index.
func (x *Index) Usage(ctx context.Context) (usage Usage, err error) {
	return usage, x.db.QueryRowContext(ctx, `SELECT page_count * page_size, (SELECT count(DISTINCT ref) FROM threads WHERE trimmed > 0)
		FROM pragma_page_count, pragma_page_size`).Scan(&usage.Bytes, &usage.Trimmed)
}

// Trimmed reports whether a session has lost text to the limit on size.
func (x *Index) Trimmed(ctx context.Context, ref string) (trimmed bool, err error) {
	return trimmed, x.db.QueryRowContext(ctx, "SELECT count(*) > 0 FROM threads WHERE ref = ? AND chosen AND trimmed > 0", ref).
		Scan(&trimmed)
}

// Trim drops the text of the oldest sessions until the index is within limit
// bytes. They stay listed. Needed sessions, and those written after spared, stay whole.
func (x *Index) Trim(ctx context.Context, limit int64, spared time.Time) error {
	for {
		usage, err := x.Usage(ctx)
		if err != nil || usage.Bytes <= limit {
			return err
		}
		if x.littered.Load() { // that may be enough
			if err := x.Sweep(ctx); err != nil {
				return err
			}
			continue
		}
		// Going a tenth below the limit keeps this from running at every write.
		freed, err := x.trimOldest(ctx, usage.Bytes-limit*9/10, limit, spared)
		if err != nil || freed == 0 {
			return err
		}
		if err := x.compact(ctx); err != nil {
			return err
		}
	}
}

// Sweep removes the words and the room of sessions deleted since the last one.
func (x *Index) Sweep(ctx context.Context) error {
	if !x.littered.Swap(false) {
		return nil
	}
	return x.compact(ctx)
}

func (x *Index) compact(ctx context.Context) error {
	return errors.Join(x.mergeWords(ctx), x.maintain(ctx, "PRAGMA incremental_vacuum"))
}

// trimOldest frees about as many bytes as wanted, a session to a transaction.
func (x *Index) trimOldest(ctx context.Context, wanted, limit int64, spared time.Time) (freed int64, err error) {
	refs, err := collect(ctx, x.reads, scanValue[string], `SELECT ref FROM sessions WHERE updated < ?
		AND EXISTS (SELECT 1 FROM `+threadEntries+` WHERE threads.ref = sessions.ref) ORDER BY updated`, spared.UnixMilli())
	for ; err == nil && freed < wanted && len(refs) > 0; refs = refs[1:] {
		if ref := refs[0]; !x.rules.Needs(ref) {
			_, err = x.write(ctx, func(w *writer) error {
				size, err := w.trim(ref, limit)
				freed += size
				return err
			})
		}
	}
	return freed, err
}

// trim returns an estimate of the room that the session took, its words included.
func (w *writer) trim(ref string, limit int64) (size int64, err error) {
	const ofSession = " WHERE thread IN (SELECT id FROM threads WHERE ref = ?1)"
	const estimate = "SELECT (SELECT total(80 + 1.5 * octet_length(text) + coalesce(octet_length(data), 0)) " +
		"FROM entries" + ofSession + ") + (SELECT total(length(data)) FROM images" + ofSession + ") >> 0"
	err = w.tx.scan(w.ctx, []any{&size}, estimate, ref)
	for _, table := range []string{"entries", "images"} {
		err = errors.Join(err, w.exec("DELETE FROM "+table+ofSession, ref))
	}
	threads, failure := collect(w.ctx, w.tx, scanValue[int64], "UPDATE threads SET trimmed = ? WHERE ref = ? RETURNING id", limit, ref)
	for _, thread := range threads {
		err = errors.Join(err, w.dropWords(thread, 0))
	}
	return size, errors.Join(err, failure)
}

// Scrub rewrites the files, so that nothing deleted can be found in them.
func (x *Index) Scrub(ctx context.Context) error {
	x.littered.Store(false)
	err := errors.Join(x.mergeWords(ctx), x.maintain(ctx, "VACUUM"))
	for _, suffix := range fileSuffixes {
		if failure := os.Remove(x.path + discarded + suffix); !errors.Is(failure, fs.ErrNotExist) {
			err = errors.Join(err, failure)
		}
	}
	return err
}

// mergeWords rewrites the full-text table in steps. Until then it only marks
// the words of a deleted round.
func (x *Index) mergeWords(ctx context.Context) (err error) {
	for merging := true; merging && err == nil; {
		_, err = x.write(ctx, func(w *writer) error {
			var before, after int64
			const changes = "SELECT total_changes()"
			err := errors.Join(w.tx.scan(w.ctx, []any{&before}, changes),
				w.exec("INSERT INTO words (words, rank) VALUES ('merge', -200)"), w.tx.scan(w.ctx, []any{&after}, changes))
			merging = after-before > 1 // the command itself counts as one
			return err
		})
	}
	return err
}

// Checkpoint moves the log into the database, once it holds a good deal. Left
// to SQLite, that falls on whichever write fills the log, and holds it up for two syncs.
func (x *Index) Checkpoint(ctx context.Context) error {
	const writesBetween = 50
	if x.logged.Load() < writesBetween {
		return nil
	}
	x.logged.Store(0)
	_, err := x.db.ExecContext(ctx, "PRAGMA wal_checkpoint(passive)")
	return err
}

// maintain runs a statement that takes no transaction, and then empties the log.
func (x *Index) maintain(ctx context.Context, statement string) error {
	x.writeMu.Lock()
	defer x.writeMu.Unlock()
	if _, err := collect(ctx, x.db, func(*sql.Rows, *struct{}) error { return nil }, statement); err != nil {
		return err
	}
	_, err := x.db.ExecContext(ctx, "PRAGMA wal_checkpoint(truncate)")
	return err
}
