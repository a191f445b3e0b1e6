package qwen_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"agentsync/adapters"
	"agentsync/adapters/qwen"
	"agentsync/internal/model"
	"agentsync/internal/testkit/adaptertest"
)

const write = `"tool_call_id":"c","tool_use_id":"x","tool_name":"write_file","tool_input":{"file_path":"new.go","content":"text"}`

var hooker = qwen.New(adapters.Env{}).(adapters.Hooker)

func hookCall(event, fields string) adapters.HookCall {
	return adapters.HookCall{Event: event, Payload: []byte(`{"session_id":"s","cwd":"/shop",` + fields + `}`)}
}

func TestParseHook(t *testing.T) {
	edits := []model.Edit{{Path: "/shop/new.go", Op: model.OpCreate, CallID: "c", After: new("text")}}
	for _, c := range []struct {
		event, fields string
		want          adapters.HookEvent
	}{
		{"UserPromptSubmit", `"prompt":"Go, expanded","submitted_prompt":"Go"`, adapters.HookEvent{Phase: adapters.PhasePrompt, Prompt: "Go", CanInform: true, Retraction: adapters.RetractsIfCutOff}},
		{"UserPromptSubmit", `"prompt":""`, adapters.HookEvent{}},
		{"PreToolUse", write, adapters.HookEvent{Phase: adapters.PhaseBeforeTool, CallID: "c", Edits: edits, CanRefuse: true}},
		{"PostToolUse", write + `,"tool_response":{"llmContent":"Successfully created it"}`, adapters.HookEvent{Phase: adapters.PhaseAfterTool, CallID: "c", Edits: edits, CanInform: true}},
		{"PostToolUseFailure", write + `,"error":"no"`, adapters.HookEvent{Phase: adapters.PhaseAfterTool, CallID: "c", CanInform: true}},
	} {
		got, err := hooker.ParseHook(hookCall(c.event, c.fields))
		if err != nil {
			t.Fatal(err)
		}
		c.want.Thread.Session, c.want.Cwd = "s", "/shop"
		if strings.HasPrefix(c.fields, write) {
			c.want.Tool, c.want.Input = "write_file", `{"content":"text","file_path":"new.go"}`
			_, c.want.Output, _ = strings.Cut(c.fields, `"tool_response":`)
		}
		adaptertest.Equal(t, c.event, c.want, got)
	}
}

func TestProcessesShowWhoIsAliveAndWhoCalls(t *testing.T) {
	adapter := qwen.New(adaptertest.Env(adaptertest.Home(t, map[string]string{
		fmt.Sprintf(".qwen/sessions/%d.json", os.Getpid()): `{"sessionId":"open"}`,
		".qwen/sessions/2147483646.json":                   `{"sessionId":"killed"}`,
		".qwen/sessions/1.json":                            `{"sessionId":"in a container","pidNs":1}`,
	})))
	adaptertest.Equal(t, "liveness", map[string]adapters.Liveness{"open": {Alive: true, Terminal: os.Getpid()}, "killed": {}}, adapter.(adapters.Prober).Probe())
	vars := map[string]string{"QWEN_CODE_SESSION_ID": "at start"}
	for want, caller := range map[string]adapters.Caller{
		"open":     {Vars: vars, Ancestors: []int{os.Getpid()}, MCP: true, Client: "qwen-cli-mcp-client"},
		"at start": {Vars: vars},
		"":         {Vars: vars, Ancestors: []int{os.Getpid()}, MCP: true, Client: "other"},
	} {
		got, _ := adapter.(adapters.Identifier).Identify(caller)
		adaptertest.Equal(t, "caller", want, got)
	}
}

// Qwen Code retries a failed or interrupted turn from its inbox without end, so nothing may post there.
func TestAnIdleSessionIsLeftAlone(t *testing.T) {
	wiring := qwen.New(adaptertest.Env(t.TempDir())).(adapters.Wirer).Wiring(adapters.Target{Binary: "agentsync", GOOS: "linux"})
	adaptertest.Equal(t, "wakes", false, wiring.Wakes)
	event, err := hooker.ParseHook(hookCall("Sleep", `"notification_type":"idle_prompt"`))
	adaptertest.Equal(t, "error", nil, err)
	adaptertest.Equal(t, "a background hook", adapters.PhaseOther, event.Phase)
}

func TestWiring(t *testing.T) {
	adaptertest.Wiring(t, qwen.New, `{"session_id":"s","prompt":"Go","notification_type":"permission_prompt"}`)
}

func FuzzHook(f *testing.F) { adaptertest.FuzzHook(f, hooker, hookCall("PostToolUse", write)) }
