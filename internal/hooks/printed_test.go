package hooks_test

import (
	"fmt"
	"strings"
	"testing"

	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/testkit/servicetest"
)

func TestMailThatACommandPrintsCountsOnceItsResultShowsIt(t *testing.T) {
	f := serve(t)
	s := f.Session(f.Dir, "Add VAT")
	f.prompt(s)
	hook := func(event, command, fields string) string {
		return f.hook("claude", event, fmt.Sprintf(`{"session_id":%q,"tool_use_id":%q,"tool_name":"Bash","tool_input":{"command":%[2]q}%s}`, s.ID, command, fields))
	}
	opening := strings.Repeat("Listen. ", 20)
	words := opening + "\n主线已冻结"
	for _, c := range []struct {
		command, result string // ID and TEXT stand for the message's
		missed          bool
	}{
		{command: "agentsync inbox", result: `{"stdout":"ID TEXT"}`},
		{command: "agentsync inbox --json | cat", result: `{"stdout":"ID ` + opening + `\\n\\u4e3b\\u7ebf\\u5df2\\u51bb\\u7ed3"}`},
		{command: "./mail.sh", result: `{"stdout":"ID TEXT"}`},
		{command: "agentsync inbox | wc -l", result: `{"stdout":"3"}`, missed: true},
		{command: "agentsync inbox | head -2", result: `{"stdout":"ID ` + opening + `"}`, missed: true},
		{command: "agentsync inbox > file", result: `{}`, missed: true},
		{command: "./check.sh", result: `{"stdout":"ok"}`, missed: true},
	} {
		id := f.send(s, words)
		hook("PreToolUse", "sleep 1", "")
		hook("PreToolUse", c.command, "")
		f.readInbox(s.Call())
		servicetest.Want(t, f.stateOf(id), model.Queued)
		servicetest.Want(t, hook("PostToolUse", "sleep 1", `,"tool_response":{"stdout":""}`), "") // a parallel call leaves it to the command
		result := `,"tool_response":` + strings.NewReplacer("ID", id, "TEXT", strings.Trim(quoted(words), `"`)).Replace(c.result)
		if got := strings.Contains(hook("PostToolUse", c.command, result), id); got != c.missed {
			t.Errorf("%s: told again is %v", c.command, got)
		}
		servicetest.Want(t, f.stateOf(id), model.Delivered)
	}
}

func TestMailThatABackgroundCommandPrintsStaysQueuedUntilTheModelReadsIt(t *testing.T) {
	f := serve(t)
	s := f.Session(f.Dir, "Add VAT")
	f.prompt(s)
	id := f.send(s, frozen)
	f.readInbox(s.Call())
	servicetest.Want(t, f.stateOf(id), model.Queued)
	servicetest.WantText(t, f.submit(s, "1", "Go on"), frozen)

	id = f.send(s, "the fee has changed")
	c := s.Call()
	printed := servicetest.Must(f.Mail.Inbox(c, api.InboxArgs{Unread: true})).Messages[0]
	c.OnAck(true)
	s.Inject(printed.Notice + "\n" + id)
	servicetest.Want(t, f.stateOf(id), model.Queued)
	s.Inject(printed.Notice + "\n" + id + "\n" + printed.Text)
	servicetest.Want(t, f.stateOf(id), model.Seen)
}

func TestAgentsWhoseHookAfterACommandPassesNothingOnStillShowItsResult(t *testing.T) {
	f := serve(t)
	for agent, c := range map[string]struct{ prompt, afterTool, fields string }{
		"cursor": {"beforeSubmitPrompt", "postToolUse", `"tool_output":%q`},
		"kiro":   {"UserPromptSubmit", "PostToolUse", `"tool_response":{"result":[%q]}`},
		"trae":   {"UserPromptSubmit", "PostToolUse", `"tool_response":{"output":%q}`},
		"cline":  {"UserPromptSubmit", "PostToolUse", `"postToolUse":{"result":%q}`},
	} {
		common := fmt.Sprintf(`"session_id":"s","taskId":"s","cwd":%[1]s,"workspaceRoots":[%[1]s]`, quoted(f.Dir))
		f.hook(agent, c.prompt, `{`+common+`,"prompt":"Go"}`)
		call := f.Call()
		call.Caller = model.Ref(agent, "s")
		id := servicetest.Must(f.Mail.Send(f.Call(), api.SendArgs{Text: frozen, To: call.Caller})).Messages[0].ID
		f.readInbox(call)
		servicetest.Want(t, f.stateOf(id), model.Queued)
		servicetest.Want(t, f.hook(agent, c.afterTool, `{`+common+`,`+fmt.Sprintf(c.fields, id+" "+frozen)+`}`), "")
		servicetest.Want(t, f.stateOf(id), model.Delivered)
	}
}
