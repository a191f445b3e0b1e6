package cursor

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"agentsync/adapters"
	"agentsync/adapters/internal/recorded"
	"agentsync/adapters/internal/storefile"
	"agentsync/internal/model"
	"agentsync/internal/readonly"
)

const cliFile = "store.db"

// chat is one read of a store.db, in which cursor-agent keeps one session as
// blobs that are named by their hashes.
type chat struct {
	*readonly.DB
	thread model.Thread
	ids    []string // of the messages, in order
}

func (a *adapter) readCLI(ctx context.Context, path string, cursor []byte, sink adapters.Sink) (adapters.Progress, error) {
	thread := model.Thread{ID: model.ThreadID{Session: filepath.Base(filepath.Dir(path))}, Rank: rankCLI}
	if parts := a.below("chats", path); len(parts) == 3 {
		thread.CwdKey = parts[0]
	}
	side, _ := readonly.ReadFile(filepath.Join(filepath.Dir(path), "meta.json")) // older versions wrote none
	thread.Cwd = recorded.Path("", gjson.GetBytes(side, "cwd").Str)
	for _, file := range []string{path, path + "-wal"} {
		if info, err := readonly.Stat(file); err == nil && info.ModTime().After(thread.Updated) {
			thread.Updated = info.ModTime().UTC()
		}
	}
	return storefile.ReadRows(ctx, path, cursor, sink, func(db *readonly.DB, book *storefile.Rows) error {
		c := chat{DB: db, thread: thread}
		if err := c.open(); err != nil {
			return err
		}
		messages := storefile.Messages{Stamps: c.ids, Load: c.load}
		book.Update(thread.ID.Session, strings.Join(c.ids, ""), &c.thread, messages)
		return nil
	})
}

var workspacePath = regexp.MustCompile(`(?m)^Workspace Path: (.+?)\r?$`)

// open finds the session's messages, and what else is known of it.
func (c *chat) open() error {
	if tables, err := c.Tables(); err != nil || len(tables) == 0 {
		return err
	}
	encoded, err := c.Text(`SELECT value FROM meta WHERE key = '0'`)
	if err != nil {
		return err
	}
	decoded, err := hex.DecodeString(encoded)
	if err != nil {
		return errors.New("its description is not in hexadecimal; the format may have changed")
	}
	meta := gjson.ParseBytes(decoded)
	c.thread.Started = recorded.Millis(meta.Get("createdAt").Int())
	if title := meta.Get("name").Str; title != "New Agent" {
		c.thread.Title = title
	}
	rootID := meta.Get("latestRootBlobId").Str
	if rootID == "" {
		return nil
	}
	rows, err := c.Rows(`SELECT data FROM blobs WHERE id = ?`, rootID)
	if err != nil {
		return err
	}
	if len(rows) == 0 {
		return errors.New("the blob that lists its messages is missing")
	}
	if c.ids, err = messageIDs([]byte(rows[0].Text(0))); err != nil {
		return err
	}
	// The <user_info> message follows the system prompt.
	for i := 0; i < min(len(c.ids), 2) && c.thread.Cwd == ""; i++ {
		message, _ := c.message(i) // reported when it is read for its entries
		if match := workspacePath.FindStringSubmatch(parseContent(message.Get("content")).text); match != nil {
			c.thread.Cwd = recorded.Path("", match[1])
		}
	}
	return nil
}

func (c *chat) message(i int) (gjson.Result, error) {
	data, err := c.Text(`SELECT data FROM blobs WHERE id = ?`, c.ids[i])
	if err == nil && !recorded.Valid(data) {
		return gjson.Result{}, fmt.Errorf("message %d is missing or not valid JSON", i+1)
	}
	return gjson.Parse(data), err
}

func (c *chat) load(i int) ([]model.Entry, error) {
	message, err := c.message(i)
	b := recorded.Builder{Dir: c.thread.Cwd}
	switch body := message.Get("content"); message.Get("role").Str {
	case "user":
		addUserMessage(&b, parseContent(body), true)
	case "assistant":
		said := parseContent(body)
		addReply(&b, said)
		for _, call := range said.calls {
			if call.isShell() {
				b.Running(call.command())
			}
		}
		if len(said.calls) == 0 {
			b.TurnEnd()
		}
	case "tool":
		calls := c.callsBefore(i)
		for _, result := range body.Array() {
			addCLIResult(&b, calls[result.Get("toolCallId").Str], result)
		}
	}
	return b.List, err
}

// callsBefore returns the calls that the results in message i answer.
func (c *chat) callsBefore(i int) map[string]call {
	for i--; i >= 0; i-- {
		if message, _ := c.message(i); message.Get("role").Str == "assistant" {
			return model.KeyBy(parseContent(message.Get("content")).calls, func(c call) string { return c.id })
		}
	}
	return nil
}

// A result has no flag, so these match the start of its text.
var (
	failure    = regexp.MustCompile(`(?i)^\s*(error|failed|rejected|aborted|the string to replace was not found)`)
	exitStatus = regexp.MustCompile(`(?i)^\s*exit code: (-?\d+)`)
)

func addCLIResult(b *recorded.Builder, c call, result gjson.Result) {
	output := cmp.Or(result.Get("result").Str, result.Get("output.value").Str)
	failed := result.Get("isError").Bool() || failure.MatchString(output)
	if c.isShell() {
		command := c.command()
		command.Failed, command.Output = failed, output
		command.Aborted = strings.HasPrefix(output, "Rejected") || strings.HasPrefix(output, "Aborted")
		if match := exitStatus.FindStringSubmatch(output); match != nil && !command.Background {
			command = recorded.Exited(command, match[1])
		}
		b.Command(command)
	} else if !failed {
		c.addDone(b)
	}
	b.Seen(output)
}
