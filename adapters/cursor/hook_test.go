package cursor_test

import (
	"testing"

	"agentsync/adapters"
	"agentsync/adapters/cursor"
	"agentsync/internal/model"
	"agentsync/internal/testkit/adaptertest"
)

var agent = cursor.New(adaptertest.Env("/home/dev")).(interface {
	adapters.Hooker
	adapters.HookOwner
	adapters.Identifier
	adapters.Wirer
})

func hookCall(event, members string) adapters.HookCall {
	return adapters.HookCall{Event: event, Payload: []byte(`{"conversation_id":"c","cursor_version":"3","transcript_path":null,` + members + `}`)}
}

const deletion = `"workspace_roots":["/c:/shop"],"tool_name":"Delete","tool_use_id":"t","tool_input":{"file_path":"a"}`

func TestHooks(t *testing.T) {
	deleted := []model.Edit{{Path: `c:\shop\a`, Op: model.OpDelete, CallID: "t"}}
	for _, c := range []struct {
		call   adapters.HookCall
		want   adapters.HookEvent
		answer string
	}{
		{hookCall("sessionStart", `"workspace_roots":[]`), adapters.HookEvent{Phase: adapters.PhaseStart, CanInform: true}, `{"additional_context":"text"}`},
		{hookCall("UserPromptSubmit", `"prompt":"hi"`), adapters.HookEvent{Phase: adapters.PhasePrompt, Prompt: "hi", CanInform: true}, `{"additional_context":"text","continue":true}`},
		{hookCall("preToolUse", deletion), adapters.HookEvent{Phase: adapters.PhaseBeforeTool, Cwd: `c:\shop`, CallID: "t", Edits: deleted, CanRefuse: true}, `{"agent_message":"text","permission":"deny","user_message":"text"}`},
		{hookCall("postToolUse", deletion), adapters.HookEvent{Phase: adapters.PhaseAfterTool, Cwd: `c:\shop`, CallID: "t", Edits: deleted}, ""},
		{hookCall("postToolUseFailure", deletion), adapters.HookEvent{Phase: adapters.PhaseAfterTool, Cwd: `c:\shop`, CallID: "t"}, ""},
		{hookCall("stop", `"status":"completed","loop_count":0`), adapters.HookEvent{Phase: adapters.PhaseStop, CanInform: true}, `{"followup_message":"text"}`},
		{hookCall("stop", `"status":"completed","loop_count":1`), adapters.HookEvent{Phase: adapters.PhaseStop}, ""},
		{hookCall("stop", `"status":"aborted"`), adapters.HookEvent{Phase: adapters.PhaseStop}, ""},
	} {
		got, err := agent.ParseHook(c.call)
		c.want.Thread.Session = "c"
		adaptertest.Equal(t, "error", nil, err)
		adaptertest.Equal(t, c.call.Event, c.want, got)
		answer := adapters.HookAnswer{Context: "text"}
		if got.CanRefuse {
			answer = adapters.HookAnswer{Refusal: "text"}
		}
		if c.answer != "" {
			adaptertest.Equal(t, "answer", c.answer+"\n", agent.AnswerHook(c.call, answer).Stdout)
		}
	}
}

func TestThePayloadDecidesWhoseHookItIs(t *testing.T) {
	adaptertest.Equal(t, "Cursor's", true, agent.OwnsHook(hookCall("Stop", `"x":0`)))
	inherited := adapters.HookCall{Payload: []byte(`{"session_id":"s"}`), Vars: map[string]string{"CURSOR_VERSION": "3"}}
	adaptertest.Equal(t, "that of an agent started from Cursor", false, agent.OwnsHook(inherited))
}

func TestOnlyAShellIsIdentified(t *testing.T) {
	for mcp, want := range map[bool]string{false: "c", true: ""} {
		got, _ := agent.Identify(adapters.Caller{MCP: mcp, Vars: map[string]string{"CURSOR_CONVERSATION_ID": "c"}})
		adaptertest.Equal(t, "session", want, got)
	}
}

func TestEveryWiredEventIsUnderstood(t *testing.T) {
	for _, setting := range agent.Wiring(adapters.Target{Binary: "/bin/agentsync"}).Settings {
		if setting.Form == adapters.FormElement {
			if event, _ := agent.ParseHook(hookCall(setting.Key[1], `"x":0`)); event.Phase == adapters.PhaseOther {
				t.Errorf("%s has no phase", setting.Key[1])
			}
		}
	}
}

func FuzzHook(f *testing.F) { adaptertest.FuzzHook(f, agent, hookCall("preToolUse", deletion)) }
