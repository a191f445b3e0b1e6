package readonly

import (
	"context"
	"database/sql"
	"fmt"
	"strconv"
	"strings"
)

// DB is one state of a database. It is valid only within Read's query.
type DB struct {
	ctx  context.Context
	conn *sql.Conn
}

// Row is a result row. Its getters convert whatever type a value has, as
// SQLite does, so that one odd row cannot fail a query.
type Row []any

// Text returns a column as a string; empty for NULL.
func (r Row) Text(column int) string {
	switch value := r[column].(type) {
	case nil:
		return ""
	case string:
		return value
	case []byte:
		return string(value)
	case int64:
		return strconv.FormatInt(value, 10)
	default:
		return fmt.Sprint(value)
	}
}

// Int returns a column as a number; 0 if it holds none.
func (r Row) Int(column int) int64 {
	switch value := r[column].(type) {
	case int64:
		return value
	case float64:
		return int64(value)
	default:
		n, _ := strconv.ParseInt(r.Text(column), 10, 64)
		return n
	}
}

// Rows returns all rows of a query.
func (db *DB) Rows(query string, args ...any) ([]Row, error) {
	rows, err := db.conn.QueryContext(db.ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return nil, err
	}
	var all []Row
	targets := make([]any, len(columns))
	for rows.Next() {
		row := make(Row, len(columns))
		for i := range row {
			targets[i] = &row[i]
		}
		if err := rows.Scan(targets...); err != nil {
			return nil, err
		}
		all = append(all, row)
	}
	return all, rows.Err()
}

// Text returns the first value of a query; empty if it has no row.
func (db *DB) Text(query string, args ...any) (string, error) {
	rows, err := db.Rows(query, args...)
	if err != nil || len(rows) == 0 {
		return "", err
	}
	return rows[0].Text(0), nil
}

// Tables returns the set of the database's table names.
func (db *DB) Tables() (map[string]bool, error) {
	return db.names(`SELECT name FROM sqlite_schema WHERE type = 'table'`)
}

// Columns returns the set of a table's column names; empty if it is absent.
func (db *DB) Columns(table string) (map[string]bool, error) {
	return db.names(`SELECT name FROM pragma_table_info(?)`, table)
}

func (db *DB) names(query string, args ...any) (map[string]bool, error) {
	rows, err := db.Rows(query, args...)
	set := make(map[string]bool, len(rows))
	for _, row := range rows {
		set[row.Text(0)] = true
	}
	return set, err
}

// MainDBFile returns the database that a -wal or -journal file belongs to, and
// any other path as it is.
func MainDBFile(path string) string {
	return strings.TrimSuffix(strings.TrimSuffix(path, walSuffix), journalSuffix)
}
