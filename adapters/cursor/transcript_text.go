package cursor

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"agentsync/adapters"
	"agentsync/adapters/internal/recorded"
	"agentsync/adapters/internal/storefile"
	"agentsync/internal/model"
	"agentsync/internal/readonly"
)

var (
	sectionStart = regexp.MustCompile(`(?m)^(?:(?:user|assistant):\r?$|\[(?:Tool call|Tool result|Thinking)\])`)
	// Other arguments can span lines, and cannot be told from those that follow.
	simpleArgument = regexp.MustCompile(`(?m)^\s+(path|file_path|command): (.*?)\r?$`)
)

// readTextTranscript reads the oldest transcripts, which are written for people.
func (a *adapter) readTextTranscript(_ context.Context, path string, cursor []byte, sink adapters.Sink) (adapters.Progress, error) {
	thread, err := a.openTranscript(path)
	if err != nil {
		return adapters.Progress{}, err
	}
	data, err := readonly.ReadFile(path)
	if err != nil {
		return adapters.Progress{}, err
	}
	text := string(data)
	starts := sectionStart.FindAllStringIndex(text, -1)
	if len(starts) == 0 && strings.TrimSpace(text) != "" {
		return adapters.Progress{}, errors.New(`it has no "user:" or "assistant:" line`)
	}
	var state transcriptState
	messages := make([][]model.Entry, len(starts))
	for i, start := range starts {
		end := len(text)
		if i+1 < len(starts) {
			end = starts[i+1][0]
		}
		var b recorded.Builder
		switch body := text[start[1]:end]; strings.TrimSpace(text[start[0]:start[1]]) {
		case "user:":
			addUserMessage(&b, content{text: body}, thread.ID.Subagent == "")
		case "assistant:":
			addReply(&b, content{text: body})
		case "[Tool call]":
			state.addAssistantMessage(&b, thread, content{calls: []call{textCall(body)}})
		}
		messages[i] = b.List
	}
	thread.Rank, thread.Cwd = rankTextTranscript, state.Dir
	book := storefile.OpenRows(cursor)
	book.Update(thread.ID.Session, "", &thread, storefile.LoadedMessages(messages))
	return book.Flush(sink)
}

func textCall(body string) call {
	tool, rest, _ := strings.Cut(body, "\n")
	args := map[string]string{}
	for _, match := range simpleArgument.FindAllStringSubmatch(rest, -1) {
		args[match[1]] = cmp.Or(args[match[1]], match[2])
	}
	encoded, _ := json.Marshal(args) // strings cannot fail
	return call{tool: strings.TrimSpace(tool), args: gjson.ParseBytes(encoded)}
}
