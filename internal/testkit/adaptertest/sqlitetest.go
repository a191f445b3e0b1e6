package adaptertest

import (
	"database/sql"
	"os"
	"path/filepath"
	"testing"

	_ "modernc.org/sqlite" // the driver
)

// Owner is a writing connection.
type Owner struct {
	Path string
	t    testing.TB
	db   *sql.DB
}

// Open opens or creates a database in WAL mode and runs the statements. It
// stays open until the test ends, so new rows are only in its log.
func Open(t testing.TB, path string, statements ...string) *Owner {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	db, err := sql.Open("sqlite", path)
	must(t, err)
	db.SetMaxOpenConns(1)
	owner := &Owner{Path: path, t: t, db: db}
	t.Cleanup(owner.Close)
	owner.Exec(`PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL`)
	for _, statement := range statements {
		owner.Exec(statement)
	}
	return owner
}

// Exec runs a statement that must succeed.
func (o *Owner) Exec(statement string, args ...any) {
	o.t.Helper()
	if _, err := o.db.Exec(statement, args...); err != nil {
		o.t.Fatalf("%s: %v", statement, err)
	}
}

// Close folds the log into the database and removes the side files.
func (o *Owner) Close() {
	if err := o.db.Close(); err != nil {
		o.t.Error(err)
	}
}
