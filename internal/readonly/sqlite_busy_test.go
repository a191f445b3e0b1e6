package readonly_test

import (
	"bufio"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"agentsync/internal/readonly"
	"agentsync/internal/testkit/adaptertest"
)

const (
	writerVariable = "SQLITE_TEST_WRITER"
	accounts       = 60
	transfers      = 3000
	burst          = 7
)

func TestMain(m *testing.M) {
	if dsn := os.Getenv(writerVariable); dsn != "" {
		if err := runWriter(dsn); err != nil {
			fmt.Println(err)
		}
		return
	}
	m.Run()
}

// runWriter moves money between accounts, which keeps their sum at zero. It
// has no busy timeout, so any lock held by the reader fails it. Each byte of
// input releases a burst of transfers. At the end it prints "done", and keeps
// the database open until its input ends.
func runWriter(dsn string) error {
	db, err := sql.Open("sqlite", dsn)
	if err != nil {
		return err
	}
	defer db.Close()
	db.SetMaxOpenConns(1)
	random := rand.New(rand.NewPCG(1, 2))
	for i := 1; i <= transfers; i++ {
		if i%burst == 0 {
			if _, err := os.Stdin.Read(make([]byte, 1)); err != nil {
				return err
			}
		}
		if _, err := db.Exec(fmt.Sprintf(`BEGIN;
			UPDATE account SET balance = balance - %[1]d, moves = moves + 1 WHERE rowid = %[2]d;
			UPDATE account SET balance = balance + %[1]d WHERE rowid = %[3]d;
			COMMIT`, i, 1+random.IntN(accounts), 1+random.IntN(accounts))); err != nil {
			return err
		}
		if i%20 != 10 {
			continue
		}
		mode := []string{"PASSIVE", "RESTART", "TRUNCATE"}[random.IntN(3)]
		var blocked, frames, copied int
		if err := db.QueryRow(`PRAGMA wal_checkpoint(`+mode+`)`).Scan(&blocked, &frames, &copied); err != nil {
			return err
		}
		if blocked != 0 || copied != frames {
			return fmt.Errorf("a %s checkpoint was blocked", mode)
		}
	}
	fmt.Println("done")
	_, err = io.Copy(io.Discard, os.Stdin)
	return err
}

// startWriter returns the writer's input, and a channel for its one line of output.
func startWriter(t *testing.T, dsn string) (io.Writer, <-chan string) {
	writer := exec.Command(os.Args[0])
	writer.Env = append(os.Environ(), writerVariable+"="+dsn)
	input, err := writer.StdinPipe()
	must(t, err)
	output, err := writer.StdoutPipe()
	must(t, err)
	must(t, writer.Start())
	t.Cleanup(func() { must(t, errors.Join(input.Close(), writer.Wait())) })
	verdict := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(output).ReadString('\n')
		verdict <- line
	}()
	return input, verdict
}

func TestReadUnderABusyWriter(t *testing.T) {
	for _, mode := range []string{"WAL", "DELETE"} {
		t.Run(mode, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "bank.db")
			owner := adaptertest.Open(t, path, `CREATE TABLE account (balance, moves, padding)`)
			for range accounts {
				owner.Exec(`INSERT INTO account VALUES (0, 0, randomblob(3000))`) // a page each
			}
			owner.Close()
			input, verdict := startWriter(t, path+"?_pragma=synchronous(OFF)&_pragma=journal_mode("+mode+")")

			var reads, attempts, moves int64
			audit := func() {
				rows, err := readonly.ReadDB(t.Context(), path, func(db *readonly.DB) ([]readonly.Row, error) {
					attempts++
					return db.Rows(`SELECT sum(balance), sum(moves) FROM account`)
				})
				must(t, err)
				if rows[0].Int(0) != 0 || rows[0].Int(1) < moves {
					t.Fatalf("read a sum and a count of %v, after a count of %d", rows[0], moves)
				}
				reads, moves = reads+1, rows[0].Int(1)
			}
			for len(verdict) == 0 {
				_, _ = input.Write([]byte{0}) // a writer that failed says why in its verdict
				audit()
			}
			if line := <-verdict; line != "done\n" {
				t.Fatalf("the writer said %q", line)
			}

			before := fingerprint(t, filepath.Dir(path))
			if audit(); moves != transfers {
				t.Errorf("saw %d of %d transfers", moves, transfers)
			}
			if diff := cmp.Diff(before, fingerprint(t, filepath.Dir(path))); diff != "" {
				t.Errorf("a read beside the open writer changed files:\n%s", diff)
			}
			t.Logf("%d reads in %d attempts", reads, attempts)
		})
	}
}
