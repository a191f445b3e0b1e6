package kiro

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"agentsync/adapters"
	"agentsync/adapters/internal/recorded"
	"agentsync/adapters/internal/storefile"
	"agentsync/internal/model"
	"agentsync/internal/readonly"
)

const (
	oldSessionsDir = "workspace-sessions"
	// executionsDir is the same in every project's folder.
	executionsDir = "414d1636299d2b9e4ce7e17fb11f63e9"
	placeholder   = "On it."
	unavailable   = "(Kiro has not kept this reply.)"
)

// readList returns a JSON file, and the list that it must have.
func readList(path, member string) (gjson.Result, []gjson.Result, error) {
	content, err := readonly.ReadFile(path)
	document := gjson.ParseBytes(content)
	list := document.Get(member)
	if err == nil && (!recorded.ValidBytes(content) || !list.IsArray()) {
		err = errors.New("it is not JSON with a list named " + member)
	}
	return document, list.Array(), err
}

func openThread(path, id string) model.Thread {
	thread := model.Thread{ID: model.ThreadID{Session: id}, Rank: rankOld}
	if info, err := readonly.Stat(path); err == nil {
		thread.Updated = info.ModTime().UTC()
	}
	return thread
}

// readOldSession reads a session whose replies are placeholders for the
// executions that did the work.
func readOldSession(_ context.Context, path string, cursor []byte, sink adapters.Sink) (adapters.Progress, error) {
	session, history, err := readList(path, "history")
	if err != nil {
		return adapters.Progress{}, err
	}
	thread, dir := openThread(path, recorded.Stem(path)), session.Get("workspaceDirectory").Str
	thread.Cwd, thread.Title = recorded.Path("", dir), session.Get("title").Str
	executions := indexExecutions(filepath.Join(above(path, 3), folderHash(dir), executionsDir))

	stamps := make([]string, len(history))
	for i, item := range history {
		stamps[i] = item.Raw + executions[item.Get("executionId").Str]
	}
	book := storefile.OpenRows(cursor)
	book.Update(thread.ID.Session, "", &thread, storefile.Messages{Stamps: stamps, Load: func(i int) (_ []model.Entry, err error) {
		b := recorded.Builder{Dir: thread.Cwd}
		text, pictures := contentOf(history[i].Get("message.content"))
		switch role, execution := history[i].Get("message.role").Str, executions[history[i].Get("executionId").Str]; {
		case role == "user":
			b.Prompt(text, pictures...)
		case role != "assistant":
		case execution != "":
			err = addExecution(&b, execution)
		case text == placeholder:
			b.Reply(unavailable)
			b.TurnEnd()
		default:
			b.Reply(text)
			b.TurnEnd()
		}
		return b.List, err
	}})
	return book.Flush(sink)
}

// indexExecutions maps ids to files, whose names are hashes of something else.
func indexExecutions(dir string) map[string]string {
	paths := map[string]string{}
	for _, path := range readonly.Glob(dir, "*") { // Kiro prunes them
		if id := executionID(path); id != "" {
			paths[id] = path
		}
	}
	return paths
}

// executionID reads no further than it must, as the files run to megabytes.
func executionID(path string) string {
	start := storefile.Excerpt(path, 1024)
	if id := gjson.Get(start, "executionId"); len(id.Raw) > 0 && id.Index+len(id.Raw) < len(start) {
		return id.Str
	}
	content, _ := readonly.ReadFile(path) // one that cannot be read has no id
	return gjson.GetBytes(content, "executionId").Str
}

func addExecution(b *recorded.Builder, path string) error {
	execution, actions, err := readList(path, "actions")
	if err != nil {
		return fmt.Errorf("execution %s: %w", filepath.Base(path), err)
	}
	for _, action := range actions {
		b.Time = recorded.Millis(action.Get("emittedAt").Int())
		id, input := action.Get("actionId").Str, action.Get("input")
		// An action without a state is taken to have succeeded.
		succeeded := slices.Contains([]string{"", "Success", "Accepted"}, action.Get("actionState").Str)
		switch kind := action.Get("actionType").Str; {
		case kind == "say":
			b.Reply(action.Get("output.message").Str)
		case kind == "runCommand":
			state := action.Get("actionState").Str
			b.Command(recorded.Exited(model.Command{
				CallID: id, Line: input.Get("command").Str, Output: action.Get("output.output").Str,
				Failed: state == "Error", Aborted: state == "Rejected" || state == "Canceled",
			}, action.Get("output.exitCode").Raw))
		case !succeeded:
		case kind == "create" || kind == "replace":
			edit := model.Edit{Path: input.Get("file").Str, Op: model.OpCreate}
			if before := input.Get("originalContent").Str; before != "" {
				edit.Op, edit.Before = model.OpModify, &before
			} else if kind == "replace" {
				edit.Op = model.OpModify
			}
			if after := input.Get("modifiedContent"); after.Exists() {
				edit.After = &after.Str
			}
			b.Edits(id, edit)
		}
	}
	if execution.Get("status").Str != "running" {
		b.TurnEnd()
	}
	return nil
}

// injectedOpenings start the turns of a .chat file that nobody typed.
var injectedOpenings = []string{"<identity>", "# System Prompt", "# Identity", "## Included Rules", "You are operating in a workspace"}

// readChatFile reads the oldest format, which has only words.
func readChatFile(_ context.Context, path string, cursor []byte, sink adapters.Sink) (adapters.Progress, error) {
	chat, turns, err := readList(path, "chat")
	if err != nil {
		return adapters.Progress{}, err
	}
	thread := openThread(path, cmp.Or(field(chat, "metadata.workflowId", "executionId").Str, recorded.Stem(path)))
	thread.CwdKey = filepath.Base(filepath.Dir(path))
	var messages [][]model.Entry
	var prompted bool // replies to the instructions are not shown either
	for _, turn := range turns {
		var b recorded.Builder
		text := strings.TrimSpace(turn.Get("content").Str)
		switch role := turn.Get("role").Str; {
		case role == "human" && slices.ContainsFunc(injectedOpenings, func(opening string) bool { return strings.HasPrefix(text, opening) }):
			prompted = false
		case role == "human":
			if typed, wrapped := recorded.Element(text, "kiro-ide-message"); wrapped {
				text = typed
			}
			b.Prompt(recorded.WithoutElements(text, "EnvironmentContext"))
			prompted = true
		case role == "bot" && prompted:
			b.Reply(text)
		}
		messages = append(messages, b.List)
	}
	book := storefile.OpenRows(cursor)
	book.Update(recorded.Stem(path), "", &thread, storefile.LoadedMessages(messages))
	return book.Flush(sink)
}
