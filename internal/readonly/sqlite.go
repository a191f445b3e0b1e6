package readonly

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	_ "modernc.org/sqlite" // the driver
	"modernc.org/sqlite/vfs"

	"agentsync/internal/jobs"
)

// Errors that Read wraps.
var (
	ErrNotDatabase = errors.New("not a SQLite database: it is encrypted or damaged")
	ErrBusy        = errors.New("the database changed during every attempt to read it")
	ErrUnfinished  = errors.New("the database has an unfinished transaction, which its owner must complete or roll back")
)

const (
	maxAttempts = 40
	backoffStep = time.Millisecond // pauses grow by this, to about 0.8 s in all
)

// ReadDB calls query on one committed state of the database at path. If the
// owner's writes tear that state, query is called again, so it must have no
// effect but its result, and should be short.
func ReadDB[T any](ctx context.Context, path string, query func(*DB) (T, error)) (T, error) {
	var zero T
	for attempt := 1; ; attempt++ {
		var result T
		err := try(ctx, path, func(db *DB) (err error) {
			result, err = query(db)
			return err
		})
		if err == nil {
			return result, nil
		}
		if transient := errors.Is(err, ErrBusy) || errors.Is(err, ErrUnfinished); !transient || attempt == maxAttempts {
			return zero, fmt.Errorf("read %s: %w", path, err)
		}
		if err := jobs.Sleep(ctx, time.Duration(attempt-1)*backoffStep); err != nil {
			return zero, err
		}
	}
}

func try(ctx context.Context, path string, query func(*DB) error) error {
	snap, err := openSnapshot(path)
	if err != nil {
		return err
	}
	defer snap.close()
	queryErr := run(ctx, snap, query)
	if err := ctx.Err(); err != nil {
		return err
	}
	// A torn page can make a query fail, so the check outranks its error.
	if err := snap.verify(); err != nil {
		return err
	}
	return queryErr
}

func run(ctx context.Context, snap *snapshot, query func(*DB) error) error {
	if err := snap.checkMagic(); err != nil {
		return err
	}
	name, registration, err := vfs.New(snapshotFS{snap})
	if err != nil {
		return err
	}
	defer registration.Close()
	pool, err := sql.Open("sqlite", "file:"+databaseName+"?immutable=1&_pragma=temp_store(memory)&vfs="+name)
	if err != nil {
		return err
	}
	defer pool.Close()
	conn, err := pool.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	return query(&DB{ctx: ctx, conn: conn})
}
