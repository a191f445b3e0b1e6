package kiro

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"agentsync/adapters"
	"agentsync/adapters/internal/recorded"
	"agentsync/adapters/internal/storefile"
	"agentsync/internal/model"
	"agentsync/internal/readonly"
)

// listings give each conversation's id, folder, time, row and size, the newest
// first. The file also holds the login, in tables that no query here names.
var listings = []struct{ table, query string }{
	{
		"conversations_v2",
		`SELECT conversation_id, key, updated_at, rowid, octet_length(value) FROM conversations_v2 ORDER BY updated_at DESC`,
	},
	{
		"conversations",
		`SELECT iif(json_valid(value), value ->> 'conversation_id', key), key, 0, rowid, octet_length(value) FROM conversations`,
	},
}

func readDatabase(ctx context.Context, path string, cursor []byte, sink adapters.Sink) (adapters.Progress, error) {
	return storefile.ReadRows(ctx, path, cursor, sink, readConversations)
}

func readConversations(db *readonly.DB, book *storefile.Rows) error {
	tables, err := db.Tables()
	if err != nil {
		return err
	}
	held := map[string]bool{}
	for _, listing := range listings {
		if !tables[listing.table] {
			continue
		}
		rows, err := db.Rows(listing.query)
		if err != nil {
			return fmt.Errorf("table %s: %w", listing.table, err)
		}
		for _, row := range rows {
			id, stamp := row.Text(0), fmt.Sprint(row)
			if id == "" || held[id] {
				continue // one id may lie under several folders
			}
			if held[id] = true; !book.Due(id, stamp) {
				continue
			}
			thread := model.Thread{
				ID:      model.ThreadID{Session: id},
				Rank:    rankCurrent,
				Cwd:     recorded.Path("", row.Text(1)),
				Updated: recorded.Millis(row.Int(2)),
			}
			value, err := db.Text(`SELECT value FROM `+listing.table+` WHERE rowid = ?`, row.Int(3))
			history := gjson.Get(value, "history")
			if err == nil && (!recorded.Valid(value) || !history.IsArray()) {
				err = errors.New("it is not JSON with a history")
			}
			if err != nil {
				book.Problem("session %s: %v", id, err)
			}
			book.Update(id, stamp, &thread, storefile.LoadedMessages(parseHistory(thread.Cwd, history)))
		}
	}
	book.Retain(func(id string) bool { return held[id] })
	return nil
}

// parseHistory reads pairs of a request and its answer. A request is a prompt,
// or the results of the calls in the answer before.
func parseHistory(dir string, history gjson.Result) (messages [][]model.Entry) {
	var open openCalls
	for _, pair := range history.Array() {
		user, assistant := field(pair, "user", "0"), field(pair, "assistant", "1")
		request, answer := user.Get("content.*"), assistant.Get("*")
		b := recorded.Builder{Dir: dir, Time: recorded.Time(user.Get("timestamp").Str)}
		for _, result := range request.Get("tool_use_results").Array() {
			open.finish(&b, result.Get("tool_use_id").Str, strings.EqualFold(result.Get("status").Str, "success"), result.Get("content"))
		}
		open.abandon(&b)
		if prompt := request.Get("prompt"); prompt.Type == gjson.String {
			b.Prompt(prompt.Str, images(user.Get("images").Array())...)
		}
		b.Seen(user.Get("additional_context").Str)

		b.Time = cmp.Or(recorded.Millis(pair.Get("request_metadata.stream_end_timestamp_ms").Int()), b.Time)
		b.Reply(answer.Get("content").Str)
		for _, use := range answer.Get("tool_uses").Array() {
			open.start(&b, newCall(use.Get("id").Str, use.Get("name").Str, use.Get("args")))
		}
		if len(open) == 0 {
			b.TurnEnd()
		}
		messages = append(messages, b.List)
	}
	return messages
}
