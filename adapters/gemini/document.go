package gemini

import (
	"errors"

	"github.com/tidwall/gjson"

	"agentsync/adapters"
	"agentsync/adapters/internal/storefile"
	"agentsync/internal/model"
)

// readDocument reads the older format: the header's fields and all messages in one object.
func readDocument(source string, at place, cursor []byte, sink adapters.Sink) (adapters.Progress, error) {
	file, err := storefile.ReadDocument(source)
	if err != nil {
		return adapters.Progress{}, err
	}
	if !file.Get("messages").IsArray() {
		return adapters.Progress{}, errors.New("the chat has no list of messages; the format may have changed")
	}
	c := newChat(source, at, file, rankDocument)
	messages := file.Get("messages").Array()
	c.findDirectory(messages)
	var read [][]model.Entry
	for _, message := range messages {
		if !isNotice(message) && !isOrphan(file, at) {
			read = append(read, c.wholeMessage(message))
		}
	}
	return storefile.Conversation{Thread: c.Thread, Messages: read}.Send(cursor, sink)
}

// findDirectory looks ahead, so that early relative paths can be resolved too.
func (c *chat) findDirectory(messages []gjson.Result) {
	for _, message := range messages {
		for _, record := range message.Get("toolCalls").Array() {
			if c.Thread.Cwd != "" {
				return
			}
			call := Call{Args: record.Get("args"), Display: record.Get("resultDisplay")}
			c.Thread.Cwd = hashedAncestor(call.Path(), c.Thread.CwdKey)
		}
	}
}

func (c *chat) wholeMessage(message gjson.Result) []model.Entry {
	b := c.builder(message)
	switch message.Get("type").Str {
	case "user":
		c.user(b, message)
	case "gemini":
		b.Reply(replyText(message))
		calls := message.Get("toolCalls").Array()
		if len(b.List) > 0 && len(calls) == 0 {
			b.TurnEnd()
		}
		for _, record := range calls {
			c.call(b, record)
		}
	}
	return b.List
}
