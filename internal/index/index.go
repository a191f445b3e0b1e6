package index

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"modernc.org/sqlite"
	sqlitelib "modernc.org/sqlite/lib"
)

const schemaVersion = 5

// readAgain has every source read again, for what the adapters of an earlier version passed
// over or misread. Sessions that no store holds any more stay as they are.
const readAgain = "UPDATE sources SET stamp = '', cursor = NULL;"

// upgrades bring an index of each version to the present one. A new file has the version 0.
var upgrades = map[int]string{0: schema + outlineSchema, 3: readAgain + landmarksSchema + fewSourcesSchema, 4: readAgain}

// These spare a pass over all sources, in questions that are asked often.
const fewSourcesSchema = `
CREATE INDEX sources_failed ON sources (agent, path) WHERE failure != '';
CREATE INDEX sources_kept ON sources (id) WHERE path = '` + orphanSource + `';
`

const schema = `
CREATE TABLE sources (
	id INTEGER PRIMARY KEY, agent TEXT NOT NULL, path TEXT NOT NULL,
	stamp TEXT NOT NULL DEFAULT '', cursor BLOB, failure TEXT NOT NULL DEFAULT '',
	UNIQUE (agent, path));
CREATE TABLE problems (source INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE, reason TEXT NOT NULL,
	PRIMARY KEY (source, reason));
CREATE TABLE threads (
	id INTEGER PRIMARY KEY, source INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE,
	ref TEXT NOT NULL, subagent TEXT NOT NULL, chosen INTEGER NOT NULL DEFAULT 0, data TEXT NOT NULL,
	trimmed INTEGER NOT NULL DEFAULT 0, -- the limit on size that cost it its entries
	UNIQUE (source, ref, subagent));
CREATE INDEX threads_by_ref ON threads (ref, chosen, subagent);
CREATE INDEX threads_trimmed ON threads (ref) WHERE trimmed > 0;
CREATE TABLE entries (
	id INTEGER PRIMARY KEY AUTOINCREMENT, thread INTEGER NOT NULL REFERENCES threads ON DELETE CASCADE,
	n INTEGER NOT NULL, round INTEGER NOT NULL, kind TEXT NOT NULL, time INTEGER NOT NULL,
	text TEXT NOT NULL, data TEXT,
	shape TEXT, plus INTEGER, minus INTEGER); -- of an edit: what like ones share, and its lines
CREATE UNIQUE INDEX entries_in_order ON entries (thread, n);
CREATE INDEX edits_by_path ON entries (text) WHERE kind = 'edit';
CREATE TABLE annotations (source INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE, ref TEXT NOT NULL, data TEXT NOT NULL,
	PRIMARY KEY (ref, source));
CREATE TABLE images (hash TEXT NOT NULL, thread INTEGER NOT NULL REFERENCES threads ON DELETE CASCADE, data BLOB NOT NULL,
	PRIMARY KEY (hash, thread));
CREATE INDEX images_by_thread ON images (thread);
CREATE TABLE sessions (ref TEXT PRIMARY KEY, id TEXT NOT NULL, agent TEXT NOT NULL, updated INTEGER NOT NULL,
	cwd_key TEXT NOT NULL, data TEXT NOT NULL);
CREATE INDEX sessions_by_id ON sessions (id);
CREATE INDEX sessions_by_time ON sessions (updated, ref, agent);
CREATE INDEX sessions_unplaced ON sessions (agent, cwd_key) WHERE cwd_key != '';
CREATE TABLE roots (root TEXT NOT NULL, ref TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE, PRIMARY KEY (root, ref));
CREATE INDEX roots_by_ref ON roots (ref);
CREATE TABLE folders (agent TEXT NOT NULL, key TEXT NOT NULL, dir TEXT NOT NULL, PRIMARY KEY (agent, key));
` + fullTextSchema + retentionSchema + fewSourcesSchema

// discarded is added to the name of an index that is set aside.
const discarded = ".old"

var fileSuffixes = []string{"", "-wal", "-shm"}

// Index is safe for concurrent use. Readers never wait for the writer.
type Index struct {
	db    *sql.DB
	reads *statements
	path  string
	rules Rules

	writeMu   sync.Mutex
	writeConn *sql.Conn
	writes    *statements // on writeConn

	// littered is set while the files may hold words of a deleted session.
	littered atomic.Bool
	logged   atomic.Int64 // writes since the last Checkpoint
}

// Open opens the index at path. If it had to start afresh, it says why.
func Open(ctx context.Context, path string, rules Rules) (index *Index, rebuilt string, err error) {
	index, err = open(ctx, path, rules)
	if err == nil || !IsDamage(err) && !errors.Is(err, errOtherVersion) {
		return index, "", err
	}
	rebuilt = err.Error()
	if err := Discard(path); err != nil {
		return nil, "", err
	}
	index, err = open(ctx, path, rules)
	return index, rebuilt, err
}

// Discard sets a closed index aside, in place of any that was set aside before.
func Discard(path string) error {
	for _, suffix := range fileSuffixes {
		if err := os.Rename(path+suffix, path+discarded+suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

var errOtherVersion = errors.New("the index was written by another version")

// IsDamage reports whether an error means that the index's file is damaged.
func IsDamage(err error) bool {
	failure, ok := errors.AsType[*sqlite.Error](err)
	return ok && (failure.Code()&0xff == sqlitelib.SQLITE_CORRUPT || failure.Code() == sqlitelib.SQLITE_NOTADB)
}

func open(ctx context.Context, path string, rules Rules) (*Index, error) {
	options := url.Values{"_txlock": {"immediate"}, "_pragma": {
		"busy_timeout(10000)", "auto_vacuum(incremental)", "journal_mode(wal)", "synchronous(normal)",
		"foreign_keys(on)", "secure_delete(on)", "journal_size_limit(8388608)", "wal_autocheckpoint(4000)",
		"cache_size(-512)", // KiB; a reader's cache is emptied by every write, and yet stays resident
	}}
	db, err := sql.Open("sqlite", "file:"+(&url.URL{Path: filepath.ToSlash(path)}).EscapedPath()+"?"+options.Encode())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(4)
	var version int
	err = db.QueryRowContext(ctx, "PRAGMA user_version").Scan(&version)
	if steps, due := upgrades[version]; err == nil && due {
		_, err = db.ExecContext(ctx, fmt.Sprintf("BEGIN; %s PRAGMA user_version = %d; COMMIT", steps, schemaVersion))
	} else if err == nil && version != schemaVersion {
		err = errOtherVersion
	}
	var conn *sql.Conn
	if err == nil {
		conn, err = db.Conn(ctx)
	}
	if err == nil {
		_, err = conn.ExecContext(ctx, "PRAGMA cache_size = -2000")
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", path, err), db.Close())
	}
	return &Index{db: db, reads: &statements{on: db}, path: path, rules: rules, writeConn: conn, writes: &statements{on: conn}}, nil
}

// Close closes the index.
func (x *Index) Close() error {
	x.writeMu.Lock()
	defer x.writeMu.Unlock()
	x.reads.close()
	x.writes.close()
	_ = x.writeConn.Close() // fails only if it is closed already
	return x.db.Close()
}

// querier is a database or a transaction.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// collect runs a query and reads each row with scan.
func collect[T any](ctx context.Context, db querier, scan func(*sql.Rows, *T) error, query string, args ...any) ([]T, error) {
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var all []T
	for rows.Next() {
		var item T
		if err := scan(rows, &item); err != nil {
			return nil, err
		}
		all = append(all, item)
	}
	return all, rows.Err()
}

func scanValue[T any](rows *sql.Rows, value *T) error { return rows.Scan(value) }

func scanJSON[T any](rows *sql.Rows, value *T) error { return rows.Scan(jsonColumn{value}) }

// jsonColumn scans a column of JSON into the value that it points to.
type jsonColumn struct{ target any }

func (c jsonColumn) Scan(value any) error {
	if text, ok := value.(string); ok {
		return json.Unmarshal([]byte(text), c.target)
	}
	return nil
}

func toJSON(value any) string {
	content, _ := json.Marshal(value) // the index's own types always encode
	return string(content)
}
