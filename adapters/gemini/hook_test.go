package gemini_test

import (
	"cmp"
	"path/filepath"
	"strings"
	"testing"

	"agentsync/adapters"
	"agentsync/adapters/gemini"
	"agentsync/internal/model"
	"agentsync/internal/testkit/adaptertest"
)

const replace = `"tool_name":"replace","tool_input":{"file_path":"tax.go","old_string":"19","new_string":"20"}`

var hooker = gemini.New(adapters.Env{}).(adapters.Hooker)

func hookCall(event, fields string) adapters.HookCall {
	return adapters.HookCall{Event: event, Payload: []byte(`{"session_id":"s","cwd":"/shop",` + fields + `}`)}
}

func TestParseHook(t *testing.T) {
	edits := []model.Edit{{Path: "/shop/tax.go", Op: model.OpModify, Patches: []model.Patch{{Old: "19", New: "20"}}}}
	for _, c := range []struct {
		event, fields string
		want          adapters.HookEvent
	}{
		{"BeforeAgent", `"prompt":"<hook_context>x</hook_context>Go"`, adapters.HookEvent{Phase: adapters.PhasePrompt, Prompt: "Go", CanInform: true, Retraction: adapters.RetractsIfCutOff}},
		{"BeforeAgent", `"prompt":"[agentsync] mail"`, adapters.HookEvent{Phase: adapters.PhasePrompt, CanInform: true, Retraction: adapters.RetractsIfCutOff}},
		{"BeforeTool", replace, adapters.HookEvent{Phase: adapters.PhaseBeforeTool, Edits: edits, CanRefuse: true}},
		{"AfterTool", replace + `,"tool_response":{"error":null}`, adapters.HookEvent{Phase: adapters.PhaseAfterTool, Edits: edits, CanInform: true}},
		{"AfterTool", replace + `,"tool_response":{"error":{}}`, adapters.HookEvent{Phase: adapters.PhaseAfterTool, Output: "{}"}},
		{"AfterAgent", `"stop_hook_active":true`, adapters.HookEvent{Phase: adapters.PhaseStop}},
		{"Notification", `"notification_type":"ToolPermission"`, adapters.HookEvent{Phase: adapters.PhaseWaiting}},
		{"PreCompress", `"trigger":"auto"`, adapters.HookEvent{}},
	} {
		got, err := hooker.ParseHook(hookCall(c.event, c.fields))
		if err != nil {
			t.Fatal(err)
		}
		c.want.Thread.Session, c.want.Cwd, c.want.CallID = "s", "/shop", got.CallID
		if strings.HasPrefix(c.fields, replace) {
			c.want.Tool, c.want.Input = "replace", `{"file_path":"tax.go","new_string":"20","old_string":"19"}`
			_, response, _ := strings.Cut(c.fields, `"tool_response":`)
			c.want.Output = cmp.Or(c.want.Output, response)
		}
		for i := range got.Edits {
			got.Edits[i].CallID = ""
		}
		adaptertest.Equal(t, c.event, c.want, got)
	}
}

func TestAnswerHook(t *testing.T) {
	answer := func(event string, answer adapters.HookAnswer) string {
		return strings.TrimSpace(hooker.AnswerHook(adapters.HookCall{Event: event}, answer).Stdout)
	}
	adaptertest.Equal(t, "refusal", `{"decision":"deny","reason":"x"}`, answer("BeforeTool", adapters.HookAnswer{Refusal: "x"}))
	adaptertest.Equal(t, "stop", `{"decision":"block","reason":"x"}`, answer("AfterAgent", adapters.HookAnswer{Context: "x"}))
	adaptertest.Equal(t, "context", `{"hookSpecificOutput":{"additionalContext":"x","hookEventName":"AfterTool"}}`, answer("AfterTool", adapters.HookAnswer{Context: "x"}))
}

func TestIdentifyNeedsExactlyOneOpenCall(t *testing.T) {
	const open = `{"id":"g","type":"gemini","toolCalls":[{"name":"mcp_agentsync_send_message","status":"scheduled"}]}` + "\n"
	home := adaptertest.Home(t, map[string]string{chat: header + open + `{"$set":{}}` + "\n"})
	other := filepath.Join(home, ".gemini/tmp/shop/chats/session-2.jsonl")
	identify := func(client string) string {
		session, _ := gemini.New(adaptertest.Env(home)).(adapters.Identifier).Identify(adapters.Caller{MCP: true, Client: client})
		return session
	}
	adaptertest.Write(t, other, `{"sessionId":"t"}`+"\n"+open)
	adaptertest.Equal(t, "of two callers", "", identify("gemini-cli-mcp-client"))
	adaptertest.Append(t, other, strings.Replace(open, "scheduled", "success", 1))
	adaptertest.Equal(t, "of one caller", "s", identify("gemini-cli-mcp-client"))
	adaptertest.Equal(t, "for another client", "", identify("other"))
}

func TestWiring(t *testing.T) {
	adaptertest.Wiring(t, gemini.New, `{"session_id":"s","notification_type":"ToolPermission"}`)
}

func FuzzHook(f *testing.F) { adaptertest.FuzzHook(f, hooker, hookCall("AfterTool", replace)) }
