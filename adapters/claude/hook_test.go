package claude_test

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"

	"agentsync/adapters"
	"agentsync/adapters/claude"
	"agentsync/internal/model"
	"agentsync/internal/testkit/adaptertest"
)

var hooker = claude.New(adapters.Env{}).(adapters.Hooker)

func hookCall(event, fields string) adapters.HookCall {
	payload := `{"session_id":"s","transcript_path":null` + fields + `}`
	return adapters.HookCall{Event: event, Payload: []byte(payload), Vars: map[string]string{"CLAUDE_PID": fmt.Sprint(os.Getpid())}}
}

const write = `,"tool_name":"Write","tool_input":{"file_path":"/no/such.go","content":"x"}`

func TestParseHook(t *testing.T) {
	created := []model.Edit{{Path: "/no/such.go", Op: model.OpCreate, After: new("x")}}
	for _, c := range []struct {
		event, fields string
		want          adapters.HookEvent
	}{
		{"PreToolUse", write, adapters.HookEvent{Phase: adapters.PhaseBeforeTool, Edits: created, CanInform: true, CanRefuse: true}},
		{"PostToolUse", write + `,"tool_response":{"type":"create"}`, adapters.HookEvent{Phase: adapters.PhaseAfterTool, Edits: created, CanInform: true, Output: `{"type":"create"}`}},
		{"PostToolUseFailure", write, adapters.HookEvent{Phase: adapters.PhaseAfterTool, CanInform: true}},
		{"UserPromptSubmit", `,"prompt":"<task-notification>done"`, adapters.HookEvent{Phase: adapters.PhasePrompt, CanInform: true}},
		{"Notification", `,"notification_type":"permission_prompt"`, adapters.HookEvent{Phase: adapters.PhaseWaiting}},
		{"PostToolUseFailure", write + `,"is_interrupt":true`, adapters.HookEvent{Phase: adapters.PhaseAfterTool}},
		{"PermissionRequest", write, adapters.HookEvent{Phase: adapters.PhaseWaiting, Edits: created}},
		{"PostToolBatch", "", adapters.HookEvent{Phase: adapters.PhaseAnswered}},
		{"StopFailure", "", adapters.HookEvent{Phase: adapters.PhaseStop}},
		{"Stop", "", adapters.HookEvent{Phase: adapters.PhaseStop, CanInform: true}},
		{"Stop", `,"stop_hook_active":true`, adapters.HookEvent{Phase: adapters.PhaseStop}},
		{"SomethingNew", "", adapters.HookEvent{}},
	} {
		got, err := hooker.ParseHook(hookCall(c.event, c.fields))
		c.want.Thread.Session, c.want.CanShow = "s", c.want.CanInform
		if strings.HasPrefix(c.fields, write) {
			c.want.Tool, c.want.Input = "Write", `{"content":"x","file_path":"/no/such.go"}`
		}
		adaptertest.Equal(t, c.event+" error", nil, err)
		adaptertest.Equal(t, c.event, c.want, got)
	}
}

func TestALineForTheUserGoesBesideTheContext(t *testing.T) {
	output := hooker.AnswerHook(hookCall("PostToolUse", ""), adapters.HookAnswer{Context: "for the model", ForUser: "for you"})
	want := `{"hookSpecificOutput":{"additionalContext":"for the model","hookEventName":"PostToolUse"},"systemMessage":"for you"}` + "\n"
	adaptertest.Equal(t, "the output", want, output.Stdout)
}

func TestGarbageIsNoHookCall(t *testing.T) {
	for _, payload := range []string{"", "[]", "{}", `{"session_id":"s"`} {
		if _, err := hooker.ParseHook(adapters.HookCall{Event: "Stop", Payload: []byte(payload)}); err == nil {
			t.Errorf("%q was accepted", payload)
		}
	}
}

func TestSleepIsAnsweredByExitStatus(t *testing.T) {
	got := hooker.AnswerHook(hookCall("Sleep", ""), adapters.HookAnswer{Context: "news"})
	adaptertest.Equal(t, "output", adapters.HookOutput{Stderr: "news\n", Exit: 2}, got)
}

func TestWithoutStreamedInputOnlyATerminalSessionSleeps(t *testing.T) {
	for entrypoint, want := range map[string]adapters.Phase{"cli": adapters.PhaseSleep, "sdk-cli": adapters.PhaseOther, "claude-vscode": adapters.PhaseOther, "": adapters.PhaseOther} {
		event, _ := withProcess(t, fmt.Sprintf(`,"entrypoint":%q`, entrypoint)).(adapters.Hooker).ParseHook(hookCall("Sleep", ""))
		adaptertest.Equal(t, "phase under "+entrypoint, want, event.Phase)
	}
}

func FuzzHook(f *testing.F) {
	adaptertest.FuzzHook(f, hooker, hookCall("PreToolUse", write), hookCall("PostToolUse", write))
}

func withProcess(t *testing.T, fields string) adapters.Adapter {
	return claude.New(adaptertest.Env(adaptertest.Home(t, map[string]string{
		fmt.Sprintf(".claude/sessions/%d.json", os.Getpid()): `{"sessionId":"live","status":"waiting"` + fields + `}`,
		".claude/sessions/99999999.json":                     `{"sessionId":"killed","status":"busy"}`,
	})))
}

func TestProbeChecksTheProcess(t *testing.T) {
	probe := func(fields string) map[string]adapters.Liveness {
		return withProcess(t, fields).(adapters.Prober).Probe()
	}
	waiting := adapters.Liveness{Alive: true, State: model.StateIdle, Waiting: true, Terminal: os.Getpid()}
	adaptertest.Equal(t, "running", map[string]adapters.Liveness{"live": waiting, "killed": {}}, probe(""))
	adaptertest.Equal(t, "in another container", map[string]adapters.Liveness{"killed": {}}, probe(`,"pidDomain":"linux::pid:[1]"`))
	if runtime.GOOS == "linux" {
		adaptertest.Equal(t, "id reused", adapters.Liveness{}, probe(`,"procStart":"1"`)["live"])
	}
}

func TestIdentify(t *testing.T) {
	stale := map[string]string{"CLAUDE_CODE_SESSION_ID": "variable"}
	parent := []int{99999999, os.Getpid()}
	for _, c := range []struct {
		name, want string
		caller     adapters.Caller
	}{
		{"a server after /clear", "live", adapters.Caller{MCP: true, Client: "claude-code", Ancestors: parent, Vars: stale}},
		{"a server with only the variable", "", adapters.Caller{MCP: true, Vars: stale}},
		{"a nested agent's server", "", adapters.Caller{MCP: true, Client: "other", Ancestors: parent}},
		{"a command in a sandbox", "variable", adapters.Caller{Vars: stale}},
	} {
		if got, ok := withProcess(t, "").(adapters.Identifier).Identify(c.caller); ok != (c.want != "") || ok && got != c.want {
			t.Errorf("%s: got %q, %t; want %q", c.name, got, ok, c.want)
		}
	}
}
