package readonly_test

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"

	"github.com/google/go-cmp/cmp"

	"agentsync/internal/readonly"
	"agentsync/internal/testkit/adaptertest"
)

const addRow = `INSERT INTO t VALUES (randomblob(3000))`

// newDatabase has two rows in its main file and one in its log.
func newDatabase(t *testing.T) *adaptertest.Owner {
	return adaptertest.Open(t, filepath.Join(t.TempDir(), "owner.db"),
		`CREATE TABLE t (v)`, addRow, addRow, `PRAGMA wal_checkpoint(TRUNCATE)`, addRow)
}

func countRows(db *readonly.DB) (string, error) { return db.Text(`SELECT count(v) FROM t`) }

func wantRows(t *testing.T, path, want string) {
	t.Helper()
	if got, err := readonly.ReadDB(t.Context(), path, countRows); got != want || err != nil {
		t.Fatalf("got %q rows, %v; want %s", got, err, want)
	}
}

// fingerprint describes a folder and its files: names, times and content.
func fingerprint(t *testing.T, dir string) map[string]string {
	t.Helper()
	prints := map[string]string{}
	must(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		must(t, err)
		info, err := os.Stat(path)
		must(t, err)
		var content []byte
		if !info.IsDir() {
			content, err = os.ReadFile(path)
		}
		prints[path] = fmt.Sprintf("%v %x", info.ModTime(), sha256.Sum256(content))
		return err
	}))
	return prints
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// copyFiles leaves what a killed owner would, but for the files not named.
func copyFiles(t *testing.T, path string, suffixes ...string) string {
	target := filepath.Join(t.TempDir(), "copy.db")
	for _, suffix := range suffixes {
		content, err := os.ReadFile(path + suffix)
		must(t, err)
		must(t, os.WriteFile(target+suffix, content, 0o400))
	}
	return target
}

func TestReadSeesEveryCommitAndTouchesNothing(t *testing.T) {
	inMode := func(mode string) func(*testing.T, *adaptertest.Owner) string {
		return func(_ *testing.T, o *adaptertest.Owner) string {
			o.Exec(`PRAGMA journal_mode = ` + mode + `; UPDATE t SET v = 1`)
			return o.Path
		}
	}
	for name, prepare := range map[string]func(*testing.T, *adaptertest.Owner) string{
		"owner closed": func(_ *testing.T, o *adaptertest.Owner) string { o.Close(); return o.Path },
		"owner killed": func(t *testing.T, o *adaptertest.Owner) string { return copyFiles(t, o.Path, "", "-wal") },
		"transaction spilled into the log": func(t *testing.T, o *adaptertest.Owner) string {
			o.Exec(`PRAGMA cache_size = 1; BEGIN; INSERT INTO t VALUES (randomblob(900000))`)
			return copyFiles(t, o.Path, "", "-wal")
		},
		"log started over": func(t *testing.T, o *adaptertest.Owner) string {
			o.Exec(addRow + `; PRAGMA wal_checkpoint(RESTART); DELETE FROM t WHERE rowid = 1`)
			return copyFiles(t, o.Path, "", "-wal")
		},
		"journal deleted":   inMode("DELETE"),
		"journal truncated": inMode("TRUNCATE"),
		"journal persists":  inMode("PERSIST"),
	} {
		t.Run(name, func(t *testing.T) {
			path := prepare(t, newDatabase(t))
			before := fingerprint(t, filepath.Dir(path))
			wantRows(t, path, "3")
			if diff := cmp.Diff(before, fingerprint(t, filepath.Dir(path))); diff != "" {
				t.Errorf("the read changed files:\n%s", diff)
			}
		})
	}
}

func TestReadFindsTheLogThroughALink(t *testing.T) {
	link := filepath.Join(t.TempDir(), "link.db")
	if err := os.Symlink(newDatabase(t).Path, link); err != nil {
		t.Skip("no symbolic links:", err)
	}
	wantRows(t, link, "3")
}

func TestReadFollowsALargeLog(t *testing.T) {
	owner := newDatabase(t)
	owner.Exec(`PRAGMA wal_autocheckpoint = 0; INSERT INTO t VALUES (randomblob(8000000))`)
	path := copyFiles(t, owner.Path, "", "-wal")
	backup, err := os.ReadFile(path + "-wal")
	must(t, err)
	wantRows(t, path, "4")

	owner.Exec(addRow)
	longer, err := os.ReadFile(owner.Path + "-wal")
	must(t, err)
	must(t, os.Chmod(path+"-wal", 0o600))
	must(t, os.WriteFile(path+"-wal", longer, 0o600))
	wantRows(t, path, "5")

	must(t, os.WriteFile(path+"-wal", backup, 0o600))
	wantRows(t, path, "4")
}

func TestReadRetriesOnlyWhenTorn(t *testing.T) {
	const rewrite = `UPDATE t SET v = NULL WHERE rowid = 1; `
	for name, c := range map[string]struct {
		before, during, want string
		attempts             int
	}{
		"commit elsewhere": {`CREATE TABLE other (v)`, `INSERT INTO other VALUES (1)`, "3", 1},
		"checkpoint":       {``, rewrite + `PRAGMA wal_checkpoint(PASSIVE)`, "2", 2},
		"log truncated":    {``, rewrite + `PRAGMA wal_checkpoint(TRUNCATE)`, "2", 2},
		"log came and went": {`PRAGMA wal_checkpoint(TRUNCATE)`,
			rewrite + `PRAGMA wal_checkpoint(TRUNCATE)`, "2", 2},
		"rollback journal": {`PRAGMA journal_mode = DELETE`, rewrite, "2", 2},
	} {
		t.Run(name, func(t *testing.T) {
			owner := newDatabase(t)
			owner.Exec(c.before)
			attempts := 0
			got, err := readonly.ReadDB(t.Context(), owner.Path, func(db *readonly.DB) (string, error) {
				count, err := countRows(db)
				if attempts++; attempts == 1 {
					owner.Exec(c.during)
				}
				return count, err
			})
			if got != c.want || attempts != c.attempts || err != nil {
				t.Errorf("got %q rows in %d attempts, %v; want %s in %d", got, attempts, err, c.want, c.attempts)
			}
		})
	}
}

func TestReadNamesWhatIsWrong(t *testing.T) {
	owner := newDatabase(t)
	owner.Exec(`PRAGMA journal_mode = DELETE; PRAGMA cache_size = 1; BEGIN; INSERT INTO t VALUES (randomblob(900000))`)
	encrypted := filepath.Join(t.TempDir(), "encrypted.db")
	must(t, os.WriteFile(encrypted, []byte("\x8f\x01 no header to be seen here"), 0o600))
	for path, want := range map[string]error{
		copyFiles(t, owner.Path, "", "-journal"): readonly.ErrUnfinished,
		encrypted:                                readonly.ErrNotDatabase,
		encrypted + ".absent":                    fs.ErrNotExist,
	} {
		synctest.Test(t, func(t *testing.T) {
			if _, err := readonly.ReadDB(t.Context(), path, countRows); !errors.Is(err, want) {
				t.Errorf("got %v, want %v", err, want)
			}
		})
	}
}

func TestQueriesCannotWrite(t *testing.T) {
	path := newDatabase(t).Path
	if _, err := readonly.ReadDB(t.Context(), path, func(db *readonly.DB) (string, error) { return db.Text(addRow) }); err == nil {
		t.Error("an insert succeeded")
	}
	wantRows(t, path, "3")
}

func TestEmptyFileHasNoTables(t *testing.T) {
	path := filepath.Join(t.TempDir(), "empty.db")
	must(t, os.WriteFile(path, nil, 0o600))
	if tables, err := readonly.ReadDB(t.Context(), path, (*readonly.DB).Tables); len(tables) != 0 || err != nil {
		t.Errorf("got %v, %v", tables, err)
	}
}
