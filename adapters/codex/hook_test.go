package codex_test

import (
	"fmt"
	"testing"

	"agentsync/adapters"
	"agentsync/adapters/codex"
	"agentsync/internal/model"
	"agentsync/internal/testkit/adaptertest"
)

var hooker = codex.New(adapters.Env{}).(adapters.Hooker)

func toolCall(tool, command, fields string) adapters.HookCall {
	const payload = `{"session_id":"s","agent_id":"sub","cwd":"/repo","tool_name":%q,"tool_input":{"command":%q}%s}`
	return adapters.HookCall{Event: "PreToolUse", Payload: fmt.Appendf(nil, payload, tool, command, fields)}
}

func TestPatchInAShellCommandIsProposedOnce(t *testing.T) {
	shell, _ := hooker.ParseHook(toolCall("Bash", "cd web && apply_patch <<END\n"+addPatch, ""))
	patch, _ := hooker.ParseHook(toolCall("apply_patch", addPatch, `,"workspace_cwd":"/repo/web"`))
	adaptertest.Equal(t, "edits", []model.Edit{{Path: "/repo/web/a.go", Op: model.OpCreate, After: new("x\n")}}, append(shell.Edits, patch.Edits...))
	adaptertest.Equal(t, "command", "", shell.Command)
	adaptertest.Equal(t, "thread", model.ThreadID{Session: "s", Subagent: "sub"}, patch.Thread)
}

func TestAHooksRolloutSaysWhetherItIsASubagents(t *testing.T) {
	const root, other = "01a2d52e-4bd2-76b0-8e19-5fe37486695c", "01a2d52e-6da3-7c63-9539-9cd15a4408d1"
	const rollout = "/sessions/rollout-2027-01-02T06-55-10-"
	for path, want := range map[string]string{
		rollout + root + ".jsonl":               "",
		rollout + root + "_" + other + ".jsonl": "", // after a rewind
		rollout + other + ".jsonl":              other,
		"":                                      "",
	} {
		payload := fmt.Appendf(nil, `{"session_id":%q,"transcript_path":%q}`, root, path)
		event, _ := hooker.ParseHook(adapters.HookCall{Event: "PostToolUse", Payload: payload})
		adaptertest.Equal(t, path, model.ThreadID{Session: root, Subagent: want}, event.Thread)
	}
}

func TestStopIsAnsweredWithABlock(t *testing.T) {
	got := hooker.AnswerHook(adapters.HookCall{Event: "Stop"}, adapters.HookAnswer{Context: "news"})
	adaptertest.Equal(t, "output", `{"decision":"block","reason":"news"}`+"\n", got.Stdout)
}

func FuzzHook(f *testing.F) {
	adaptertest.FuzzHook(f, hooker, toolCall("apply_patch", addPatch, ""), toolCall("Bash", "ls", ""))
}

func TestIdentify(t *testing.T) {
	shell := map[string]string{"CODEX_THREAD_ID": "sub", "CODEX_SESSION_ID": "root"}
	for _, c := range []struct {
		name, want string
		caller     adapters.Caller
	}{
		{"a subagent's call", "root", adapters.Caller{MCP: true, Meta: map[string]any{"threadId": "sub", "sessionId": "root"}}},
		{"another agent's call", "", adapters.Caller{MCP: true, Meta: map[string]any{"sessionId": "x"}, Vars: shell}},
		{"a command", "root", adapters.Caller{Vars: shell}},
	} {
		if got, ok := hooker.(adapters.Identifier).Identify(c.caller); got != c.want || ok != (c.want != "") {
			t.Errorf("%s: got %q, %t; want %q", c.name, got, ok, c.want)
		}
	}
}
