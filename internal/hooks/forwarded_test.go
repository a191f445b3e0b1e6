package hooks_test

import (
	"fmt"
	"testing"

	"agentsync/adapters"
	"agentsync/internal/api"
	"agentsync/internal/index"
	"agentsync/internal/model"
	"agentsync/internal/rpc"
	"agentsync/internal/service"
	"agentsync/internal/testkit/servicetest"
)

func (f fixture) send(s *servicetest.Session, words string) (id string) {
	return servicetest.Must(f.Mail.Send(f.Call(), api.SendArgs{Text: words, To: s.Ref})).Messages[0].ID
}

func (f fixture) stateOf(id string) model.Delivery { return servicetest.Must(f.Mail.Find(id)).State }

// toolCall is a model's call of an MCP tool, which may be a subagent's.
func toolCall(s *servicetest.Session) *service.Call {
	c := s.Call()
	c.Request.MCP = &rpc.MCPCaller{ToolCall: "tool", CallID: "call", Meta: map[string]any{"claudecode/toolUseId": "1"}}
	return c
}

// newsInResult returns the news that goes with a tool's result.
func (f fixture) newsInResult(s *servicetest.Session) string {
	// The announcement stands in for the agent's process, by which a real call is known.
	announce := adapters.HookEvent{Thread: model.ThreadID{Session: s.ID}, ToolCall: "tool"}
	f.Sessions.ObserveHook(s.Agent, announce, s.Cwd, f.Vars)
	c := toolCall(s)
	news := servicetest.Must(f.Hooks.News(c, api.None{}))
	if c.OnAck != nil {
		c.OnAck(true)
	}
	return news
}

func (f fixture) readInbox(c *service.Call) {
	servicetest.Must(f.Mail.Inbox(c, api.InboxArgs{}))
	c.OnAck(true)
}

func TestNewsInAResultCountsOnceTheSessionsOwnTranscriptHasIt(t *testing.T) {
	f := serve(t)
	other, s := f.Session(f.Worktree("other"), "Add VAT"), f.Session(f.Worktree("own"), "Round")
	other.Edit("cart.go", "return sum", "return sum * 2")
	s.Edit("cart.go", "return sum", "return sum / 10")
	servicetest.WantText(t, f.prompt(other), "will not merge")
	id := f.send(s, "main is frozen")

	servicetest.WantText(t, f.newsInResult(s), "will not merge", "main is frozen")
	servicetest.Want(t, f.stateOf(id), model.Queued)
	news := f.newsInResult(s)
	servicetest.WantText(t, news, "will not merge", "main is frozen")
	s.Inject(quoted(news)) // as a script prints it
	servicetest.Want(t, f.stateOf(id), model.Seen)
	servicetest.Want(t, f.newsInResult(s), "")
}

func TestASessionWhoseHooksWorkGetsNoNewsInAResult(t *testing.T) {
	f := serve(t)
	s := f.Session(f.Dir, "Add VAT")
	f.prompt(s)
	f.send(s, "main is frozen")
	servicetest.Want(t, f.newsInResult(s), "")
	servicetest.WantText(t, f.prompt(s), "main is frozen")
}

func TestMailThatASubagentFetchesStillReachesItsSession(t *testing.T) {
	f := serve(t)
	s := f.Session(f.Dir, "Add VAT")
	hook := func(event, fields string) string {
		return f.hook("claude", event, fmt.Sprintf(`{"session_id":%q,"tool_use_id":"1",%s}`, s.ID, fields))
	}
	const fetched = `"tool_name":"mcp__agentsync__get_messages","tool_response":[{"text":%q}]`
	id := f.send(s, "by a tool")
	f.readInbox(toolCall(s))
	servicetest.Want(t, hook("PostToolUse", fmt.Sprintf(fetched, id+" by a tool")+`,"agent_id":"a"`), "")
	servicetest.WantText(t, hook("PostToolUse", `"tool_name":"Agent","tool_response":"I read `+id+`"`), "by a tool")

	id = f.send(s, "for itself")
	f.readInbox(toolCall(s))
	servicetest.Want(t, hook("PostToolUse", fmt.Sprintf(fetched, id+" for itself")), "")
	servicetest.Want(t, f.stateOf(id), model.Delivered)

	f.send(s, "by a command")
	hook("PreToolUse", `"tool_name":"Bash","tool_input":{"command":"agentsync inbox"},"agent_id":"a"`)
	f.readInbox(s.Call())
	servicetest.WantText(t, f.prompt(s), "by a command")
}

func TestMailInASubagentsTranscriptIsNotSeen(t *testing.T) {
	f := serve(t)
	s := f.Session(f.Dir, "Add VAT")
	id := f.send(s, "main is frozen")
	f.Mail.Update(index.Update{Entries: []index.Entry{{Ref: s.Ref, Subagent: "a", Kind: model.EntryInjected, Text: model.Marker + id}}})
	servicetest.Want(t, f.stateOf(id), model.Queued)
}

func TestWindsurfHearsItsNewsWithTheResultOfACallThatItsHookAnnounced(t *testing.T) {
	f := serve(t)
	f.hook("windsurf", "pre_run_command", `{"trajectory_id":"s","tool_info":{"command_line":"ls","cwd":`+quoted(f.Dir)+`}}`)
	id := servicetest.Must(f.Mail.Send(f.Call(), api.SendArgs{Text: "main is frozen", To: "windsurf:s"})).Messages[0].ID
	f.hook("windsurf", "pre_mcp_tool_use",
		`{"trajectory_id":"s","tool_info":{"mcp_server_name":"agentsync","mcp_tool_name":"list_sessions","mcp_tool_arguments":{}}}`)
	c := f.Call()
	c.Request.MCP = &rpc.MCPCaller{ToolCall: adapters.ToolCall("list_sessions", nil), CallID: "call"}
	servicetest.WantText(t, servicetest.Must(f.Hooks.News(c, api.None{})), "main is frozen")
	c.OnAck(true)
	servicetest.Want(t, f.stateOf(id), model.Delivered)
}
