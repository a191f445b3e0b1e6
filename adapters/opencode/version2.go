package opencode

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"agentsync/adapters/internal/recorded"
	"agentsync/adapters/internal/storefile"
	"agentsync/internal/model"
	"agentsync/internal/readonly"
)

// OpenCode 2 keeps sessions in session_v2, and each message with all its parts in one row of session_message.

// sessionRowsV2 gives the columns that sessionRows does.
func (d *database) sessionRowsV2() ([]readonly.Row, error) {
	return d.Rows(`SELECT id, parent_id, directory, title, time_created, time_updated, revert,
		(SELECT seq || ' ' || time_updated FROM session_message WHERE session_id = s.id ORDER BY seq DESC LIMIT 1)
		FROM session_v2 s ORDER BY time_updated DESC`)
}

func (d *database) readSessionV2(s session, stamp string) error {
	rows, err := d.Rows(`SELECT id, time_created, time_updated, octet_length(data), type
		FROM session_message WHERE session_id = ? ORDER BY seq`, s.id)
	if err != nil {
		return err
	}
	kinds := map[string]string{}
	for _, row := range rows {
		kinds[row.Text(0)] = row.Text(4)
	}
	thread, headers := d.describe(s, rows, "session_v2", "session_message")
	d.book.Update(s.id, stamp, &thread, storefile.Messages{Stamps: stamps(headers), Load: func(i int) ([]model.Entry, error) {
		id := headers[i].id
		data, err := d.Text(`SELECT data FROM session_message WHERE id = ?`, id)
		if err != nil {
			return nil, fmt.Errorf("message %s: %w", id, err)
		}
		if !recorded.Valid(data) {
			return nil, fmt.Errorf("message %s is not readable as JSON", id)
		}
		return parseMessageV2(&thread, kinds[id], gjson.Parse(data)), nil
	}})
	return nil
}

func parseMessageV2(thread *model.Thread, kind string, message gjson.Result) []model.Entry {
	b := &recorded.Builder{Dir: thread.Cwd, Time: recorded.Millis(message.Get("time.created").Int())}
	byPerson := thread.ID.Subagent == ""
	switch {
	case kind == "user" && byPerson:
		b.Prompt(unquote(message.Get("text").Str), imagesV2(message.Get("files"))...)
	case kind == "assistant":
		addAssistantMessageV2(b, message, byPerson)
		thread.ContextUsed = cmp.Or(contextUsed(message.Get("tokens")), thread.ContextUsed)
	case kind == "compaction" && message.Get("status").Str == "completed":
		b.Compaction(message.Get("summary").Str)
	default:
		b.Seen(message.Get("text").Str)
	}
	return b.List
}

func imagesV2(files gjson.Result) []model.Image {
	return model.FilterMap(files.Array(), func(file gjson.Result) (model.Image, bool) {
		image, ok := recorded.Image(file.Get("mime").Str, cmp.Or(file.Get("data").Str, file.Get("uri").Str))
		return image, ok && strings.HasPrefix(image.MediaType, "image/")
	})
}

func addAssistantMessageV2(b *recorded.Builder, message gjson.Result, byPerson bool) {
	var calledTools, rejected bool
	for _, part := range message.Get("content").Array() {
		switch part.Get("type").Str {
		case "text":
			b.Reply(part.Get("text").Str)
		case "tool":
			call := toolCallV2(part)
			b.Time = cmp.Or(recorded.Millis(part.Get("time.completed").Int()), b.Time)
			call.add(b, byPerson)
			calledTools, rejected = true, rejected || endsTurn(call.output)
		}
	}
	finish, failure := message.Get("finish").Str, message.Get("error")
	if answered := !calledTools && finish != "" && finish != "tool-calls"; answered || rejected || failure.IsObject() {
		b.Time = cmp.Or(recorded.Millis(message.Get("time.completed").Int()), b.Time)
		b.CutOff(stopOf(failure, b.Time))
	}
}

func toolCallV2(part gjson.Result) toolCall {
	state := part.Get("state")
	texts := recorded.Strings(state.Get("content.#.text").Array())
	return toolCall{
		tool: part.Get("name").Str, id: part.Get("id").Str, status: state.Get("status").Str,
		input: state.Get("input"), metadata: state.Get("metadata"),
		output: cmp.Or(state.Get("error.message").Str, strings.Join(texts, "\n")),
	}
}
