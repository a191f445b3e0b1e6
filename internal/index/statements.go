package index

import (
	"context"
	"database/sql"
	"sync"
)

// statements runs queries on a database or on one connection, and has each
// text parsed only once. Values must be arguments, never part of the text.
type statements struct {
	on interface {
		PrepareContext(ctx context.Context, query string) (*sql.Stmt, error)
	}
	prepared sync.Map // by query
}

func (s *statements) prepare(ctx context.Context, query string) (*sql.Stmt, error) {
	if known, ok := s.prepared.Load(query); ok {
		return known.(*sql.Stmt), nil
	}
	statement, err := s.on.PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	if earlier, raced := s.prepared.LoadOrStore(query, statement); raced {
		return earlier.(*sql.Stmt), statement.Close()
	}
	return statement, nil
}

// QueryContext implements querier.
func (s *statements) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	statement, err := s.prepare(ctx, query)
	if err != nil {
		return nil, err
	}
	return statement.QueryContext(ctx, args...)
}

// scan reads the first row of a query into targets, or returns sql.ErrNoRows.
func (s *statements) scan(ctx context.Context, targets []any, query string, args ...any) error {
	statement, err := s.prepare(ctx, query)
	if err != nil {
		return err
	}
	return statement.QueryRowContext(ctx, args...).Scan(targets...)
}

func (s *statements) exec(ctx context.Context, query string, args ...any) error {
	statement, err := s.prepare(ctx, query)
	if err == nil {
		_, err = statement.ExecContext(ctx, args...)
	}
	return err
}

func (s *statements) close() {
	for _, statement := range s.prepared.Range {
		_ = statement.(*sql.Stmt).Close() // it only frees memory
	}
}
