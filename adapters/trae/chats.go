package trae

import (
	"cmp"
	"context"
	"path/filepath"

	"github.com/tidwall/gjson"

	"agentsync/adapters"
	"agentsync/adapters/internal/recorded"
	"agentsync/adapters/internal/storefile"
	"agentsync/internal/model"
)

// readOldChats reads the one key in which early builds kept a window's chats.
func readOldChats(ctx context.Context, path string, cursor []byte, sink adapters.Sink) (adapters.Progress, error) {
	chats, err := storefile.WorkspaceChats(ctx, path, "memento/icube-ai-agent-storage")
	if err != nil {
		return adapters.Progress{}, err
	}
	book, held, dir := storefile.OpenRows(cursor), map[string]bool{}, storefile.WorkspaceFolder(filepath.Dir(path))
	for i, chat := range sessionList(chats) {
		id := chat.Get("sessionId").Str
		if id == "" || held[id] {
			book.Problem("chat %d has no id of its own", i+1)
			continue
		}
		if held[id] = true; book.Due(id, dir+chat.Raw) {
			thread := model.Thread{
				ID: model.ThreadID{Session: id}, Cwd: dir, Title: chat.Get("title").Str,
				Started: recorded.Millis(chat.Get("createdAt").Int()), Updated: recorded.Millis(chat.Get("updatedAt").Int()),
			}
			book.Update(id, dir+chat.Raw, &thread, storefile.LoadedMessages(parseMessages(chat.Get("messages"))))
		}
	}
	book.Retain(func(id string) bool { return held[id] })
	return book.Flush(sink)
}

// sessionList finds the chats by their shape, as no sample shows the list's name.
func sessionList(value gjson.Result) []gjson.Result {
	if value.IsArray() {
		return value.Array()
	}
	for _, member := range value.ForEach {
		if member.IsArray() && member.Get("0.messages").Exists() {
			return member.Array()
		}
	}
	return nil
}

func parseMessages(list gjson.Result) (messages [][]model.Entry) {
	for _, message := range list.Array() {
		b := recorded.Builder{Time: recorded.Millis(message.Get("timestamp").Int())}
		switch text := message.Get("content").Str; message.Get("role").Str {
		case "user":
			b.Prompt(text)
		case "assistant":
			task := message.Get("agentTaskContent")
			b.Reply(cmp.Or(text, task.Get("proposal").Str, task.Get("guideline.planItems.@reverse.0.thought").Str))
			b.TurnEnd()
		}
		messages = append(messages, b.List)
	}
	return messages
}
