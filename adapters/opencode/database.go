package opencode

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tidwall/gjson"

	"agentsync/adapters"
	"agentsync/adapters/internal/recorded"
	"agentsync/adapters/internal/storefile"
	"agentsync/internal/model"
	"agentsync/internal/readonly"
)

// database is one read of opencode.db. The file also has tables of accounts
// and credentials, which no query here names.
type database struct {
	*readonly.DB
	book    *storefile.Rows
	tables  map[string]bool
	parents map[string]string // has every session
}

func readDatabase(ctx context.Context, path string, cursor []byte, sink adapters.Sink) (adapters.Progress, error) {
	return storefile.ReadRows(ctx, path, cursor, sink, func(db *readonly.DB, book *storefile.Rows) error {
		d := database{DB: db, book: book, parents: map[string]string{}}
		return d.read()
	})
}

func (d *database) read() (err error) {
	if d.tables, err = d.Tables(); err != nil || len(d.tables) == 0 {
		return err
	}
	old := d.tables["session"] && d.tables["message"] && d.tables["part"]
	current := d.tables["session_v2"] && d.tables["session_message"]
	if !old && !current {
		return fmt.Errorf("no session, message and part tables among %q", slices.Sorted(maps.Keys(d.tables)))
	}
	var rows, oldRows []readonly.Row
	if current {
		if rows, err = d.sessionRowsV2(); err != nil {
			return err
		}
	}
	if old {
		if oldRows, err = d.sessionRows(); err != nil {
			return err
		}
	}
	// An upgrade copies sessions to the new tables, and leaves the old ones to go stale.
	isCurrent := model.SetOf(rows, func(row readonly.Row) string { return row.Text(0) })
	rows = append(rows, slices.DeleteFunc(oldRows, func(row readonly.Row) bool { return isCurrent[row.Text(0)] })...)
	for _, row := range rows {
		d.parents[row.Text(0)] = row.Text(1)
	}
	d.book.Retain(func(id string) bool { _, ok := d.parents[id]; return ok })
	for _, row := range rows {
		s := session{
			id: row.Text(0), parent: row.Text(1), directory: row.Text(2), title: row.Text(3),
			created: row.Int(4), updated: row.Int(5), undoneFrom: gjson.Get(row.Text(6), "messageID").Str,
		}
		read := d.readSession
		if isCurrent[s.id] {
			read = d.readSessionV2
		}
		if stamp := fmt.Sprint(row); s.id != "" && d.book.Due(s.id, stamp) {
			if err := read(s, stamp); err != nil {
				d.book.Problem("session %s: %v", s.id, err)
			}
		}
	}
	return nil
}

// sessionRows ends each row with values that move when the session's parts do,
// and that cost only a look into an index.
func (d *database) sessionRows() ([]readonly.Row, error) {
	columns, err := d.Columns("session")
	if err != nil {
		return nil, err
	}
	revert, sequence := "NULL", "NULL"
	if columns["revert"] {
		revert = "revert"
	}
	if d.tables["event_sequence"] {
		sequence = "(SELECT seq FROM event_sequence WHERE aggregate_id = s.id)"
	}
	return d.Rows(`SELECT id, parent_id, directory, title, time_created, time_updated, ` + revert + `, ` + sequence + `,
		(SELECT max(rowid) FROM part WHERE session_id = s.id)
		FROM session s ORDER BY time_updated DESC`)
}

func (d *database) readSession(s session, stamp string) error {
	rows, err := d.Rows(`SELECT id, time_created, time_updated, octet_length(data),
		(SELECT count(*) || ' ' || total(time_updated % 1000000007) FROM part WHERE message_id = m.id)
		FROM message m WHERE session_id = ? ORDER BY time_created, id`, s.id)
	if err != nil {
		return err
	}
	if len(rows) == 0 && d.hasOnlyUnknownMessages(s.id) {
		return errors.New("its messages are in the table session_message, whose format is not known")
	}
	thread, headers := d.describe(s, rows, "session", "message")
	if thread.Todos, err = d.todos(s.id); err != nil {
		d.book.Problem("session %s: to-dos: %v", s.id, err)
	}
	d.book.Update(s.id, stamp, &thread, storefile.Messages{
		Stamps: stamps(headers),
		Load:   func(i int) ([]model.Entry, error) { return d.message(&thread, headers[i].id) },
	})
	return nil
}

// hasOnlyUnknownMessages looks into a table that version 1 creates but has not
// been seen to use.
func (d *database) hasOnlyUnknownMessages(id string) bool {
	found, _ := d.Text(`SELECT 1 FROM session_message WHERE session_id = ? LIMIT 1`, id) // it may be absent
	return found != ""
}

// describe returns a session's thread and its own messages. Each row starts with a message's id and its two times.
// The tables of sessions and of messages are searched for the author of what a fork has copied.
func (d *database) describe(s session, rows []readonly.Row, sessions, messages string) (model.Thread, []header) {
	thread := s.thread(rankDatabase, func(id string) string { return d.parents[id] })
	headers := make([]header, len(rows))
	for i, row := range rows {
		headers[i] = header{id: row.Text(0), created: row.Int(1), stamp: fmt.Sprint(row[2:])}
		thread.Updated = recorded.Millis(max(thread.Updated.UnixMilli(), row.Int(2)))
	}
	headers, thread.ForkedFrom = s.own(headers, func(created int64) string {
		// Without an answer, the fork is read as a session of its own.
		id, _ := d.Text(`SELECT id FROM `+sessions+` s WHERE time_created <= ?1 AND parent_id IS NULL
			AND EXISTS (SELECT 1 FROM `+messages+` WHERE session_id = s.id AND time_created = ?1)
			ORDER BY time_created DESC LIMIT 1`, created)
		return id
	})
	return thread, headers
}

func (d *database) todos(id string) ([]model.Todo, error) {
	if !d.tables["todo"] {
		return nil, nil
	}
	rows, err := d.Rows(`SELECT content, status FROM todo WHERE session_id = ? ORDER BY position`, id)
	todos := model.Map(rows, func(row readonly.Row) model.Todo { return todo(row.Text(0), row.Text(1)) })
	return model.NonNil(todos), err
}

func (d *database) message(thread *model.Thread, id string) ([]model.Entry, error) {
	data, err := d.Text(`SELECT data FROM message WHERE id = ?`, id)
	if err != nil {
		return nil, fmt.Errorf("message %s: %w", id, err)
	}
	rows, err := d.Rows(`SELECT data FROM part WHERE message_id = ? ORDER BY id`, id)
	if err != nil {
		return nil, fmt.Errorf("message %s: %w", id, err)
	}
	parts := model.Map(rows, func(row readonly.Row) string { return row.Text(0) })
	return parseMessage(thread, id, data, parts)
}
