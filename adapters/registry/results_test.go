package registry_test

import (
	"fmt"
	"strings"
	"testing"

	"agentsync/adapters/claude"
	"agentsync/adapters/cline"
	"agentsync/adapters/copilot"
	"agentsync/adapters/kiro"
	"agentsync/adapters/vscode"
	"agentsync/adapters/windsurf"
	"agentsync/internal/model"
	"agentsync/internal/testkit/adaptertest"
)

// read loads a store that holds only the session "s".
func read(t *testing.T, construct adaptertest.Constructor, path string, lines ...string) adaptertest.Session {
	home := adaptertest.Home(t, map[string]string{path: strings.Join(lines, "\n") + "\n"})
	return adaptertest.Load(construct(adaptertest.Env(home))).Session(t, "s")
}

func TestClaudesResults(t *testing.T) {
	record := func(role, content, rest string) string {
		return fmt.Sprintf(`{"type":%q,"sessionId":"s","cwd":"/repo","message":{"content":%s}%s}`, role, content, rest)
	}
	call := func(tool, input, output string, isError bool, details string) string {
		return record("assistant", fmt.Sprintf(`[{"type":"tool_use","id":%q,"name":%q,"input":%s}]`, input, tool, input), "") + "\n" +
			record("user", fmt.Sprintf(`[{"type":"tool_result","tool_use_id":%q,"content":%q,"is_error":%t}]`, input, output, isError), details)
	}
	bash := func(line, output, details string) string {
		if details != "" {
			details = `,"toolUseResult":{"stdout":"",` + details + `}`
		}
		return call("Bash", `{"command":"`+line+`"}`, output, strings.HasPrefix(output, "Exit code"), details)
	}
	notice := func(task, summary string) string {
		return record("user", fmt.Sprintf("%q", "<task-notification><task-id>"+task+"</task-id><summary>"+summary+"</summary></task-notification>"), "")
	}
	session := read(t, claude.New, ".claude/projects/-repo/s.jsonl", record("user", `"go"`, ""),
		bash("zero", "", `"interrupted":false`), bash("one", "Exit code 1", ""), bash("stopped", "", `"interrupted":true`),
		bash("escaped", "Exit code 137\n[Request interrupted by user for tool use]", ""),
		bash("diff a b", "<", `"returnCodeInterpretation":"Files differ"`), bash("diff c d", "<", ""),
		bash("pytest | tail", "3 passed", ""), bash("pytest || true", "1 failed", ""), bash("go test | grep FAIL", "Exit code 1", ""),
		bash("notified", "", `"backgroundTaskId":"a"`), bash("killed", "", `"backgroundTaskId":"b"`),
		bash("polled", "Command did not complete within its 1s timeout and was moved to the background (ID: c). Output", ""),
		call("TaskOutput", `{"task_id":"b"}`, "<status>running</status><output><exit_code>0</exit_code></output>", false, ""),
		call("TaskOutput", `{"task_id":"c"}`, "<exit_code>0</exit_code><output></output>", false, ""),
		notice("a", `Background command "want exit code 0" failed with exit code 3`), notice("b", `Background command "exit code 0" was stopped`),
	)
	adaptertest.Equal(t, "results", []string{
		"zero: passed", "one: failed", "stopped: aborted", "escaped: aborted", "diff a b: unknown", "diff c d: unknown",
		"pytest | tail: hidden", "pytest || true: failed", "go test | grep FAIL: unknown", "notified: failed", "killed: background", "polled: passed",
	}, session.Results())
}

func TestCopilotsResultsOnAutopilot(t *testing.T) {
	event := func(kind, data string) string { return `{"type":"` + kind + `","data":{` + data + `}}` }
	call := func(tool, arguments, output string) string {
		return event("tool.execution_start", fmt.Sprintf(`"toolCallId":%q,"toolName":%q,"arguments":{%s}`, arguments, tool, arguments)) + "\n" +
			event("tool.execution_complete", fmt.Sprintf(`"toolCallId":%q,"success":true,"result":{"content":%q}`, arguments, output))
	}
	bash := func(line, output string) string { return call("bash", `"command":"`+line+`"`, output) }
	session := read(t, copilot.New, ".copilot/session-state/s/events.jsonl", event("user.message", `"content":"go"`),
		bash("zero", "<exited with exit code 0>"), bash("one", "no\n<shellId: 0 completed with exit code 1>"), bash("bare", "fine"),
		bash("polled", "<command with shellId: 1 is still running after 30 seconds. Wait.>"),
		bash("notified", "<command started in background with shellId: 2>"), bash("server", "<command started in background with shellId: 3>"),
		call("read_bash", `"shellId":"1"`, "<shellId: 1 completed with exit code 2>"),
		event("system.notification", `"kind":{"type":"shell_completed","shellId":"2","exitCode":0}`),
		call("ask_user", `"question":"Why?"`, "User responded: The user is not available to respond and will review your work later."),
		event("user.message", `"content":"Keep going.","isAutopilotContinuation":true`),
		call("task_complete", `"summary":"All done."`, "All done."),
	)
	adaptertest.Equal(t, "results", []string{"zero: passed", "one: failed", "bare: unknown", "polled: failed", "notified: passed", "server: background"}, session.Results())
	adaptertest.Equal(t, "prompts", []string{"go"}, session.Texts(model.EntryPrompt))
	adaptertest.Equal(t, "replies", []string{"All done."}, session.Texts(model.EntryReply))
	adaptertest.Equal(t, "the last entry", model.EntryTurnEnd, session.Entries[len(session.Entries)-1].Kind)
}

func TestClinesResults(t *testing.T) {
	call := func(tool, input, result string) string {
		return fmt.Sprintf(`,{"role":"assistant","content":[{"type":"tool_use","id":%q,"name":%q,"input":%s}]},`, input, tool, input) +
			fmt.Sprintf(`{"role":"user","content":[{"type":"tool_result","tool_use_id":%q,"content":%s}]}`, input, result)
	}
	run := func(line, result string) string {
		return call("execute_command", `{"command":"`+line+`"}`, fmt.Sprintf("%q", result))
	}
	session := read(t, cline.New, ".config/Code/User/globalStorage/saoudrizwan.claude-dev/tasks/s/api_conversation_history.json",
		`[{"role":"user","content":[{"type":"text","text":"<task>go</task>"}]}`,
		run("bare", "Command executed.\nOutput:\nExit code: 0"), run("denied", "The user denied this operation."),
		run("zero", "Command executed in terminal within working directory '/repo'. Exit code: 0\nOutput:\nit was interrupted"),
		run("two", "Command failed with exit code 2.\nOutput:\n"), run("server", "Command is still running in the user's terminal."),
		call("run_commands", `{"commands":["a","b"]}`, `[{"query":"a","success":true},{"query":"b","error":"Command failed","success":false}]`), "]",
	)
	adaptertest.Equal(t, "results", []string{
		"bare: unknown", "denied: aborted", "zero: passed", "two: failed", "server: background", "a: passed", "b: failed",
	}, session.Results())
}

func TestKirosResults(t *testing.T) {
	run := func(line, item string) string {
		return `{"kind":"AssistantMessage","data":{"content":[{"kind":"toolUse","data":{"toolUseId":"1","name":"shell","input":{"command":"` + line + `"}}}]}}` + "\n" +
			`{"kind":"ToolResults","data":{"content":[{"kind":"toolResult","data":{"toolUseId":"1","status":"success","content":[{"data":` + item + `}]}}]}}`
	}
	session := read(t, kiro.New, ".kiro/sessions/cli/s.jsonl", `{"kind":"Prompt","data":{"content":[{"kind":"text","data":"go"}]}}`,
		run("zero", `{"exit_status":"exit status: 0"}`), run("killed", `{"exit_status":"signal: 9 (SIGKILL)"}`),
		run("one", `"Output:\nno\n\nExit Code: 1"`), run("lost", `"Output:\n\nExit Code: -1"`), run("bare", `"fine"`),
	)
	adaptertest.Equal(t, "results", []string{"zero: passed", "killed: unknown", "one: failed", "lost: unknown", "bare: unknown"}, session.Results())
}

func TestVSCodesResults(t *testing.T) {
	run := func(line, state string) string {
		return `{"kind":"toolInvocationSerialized","toolCallId":"` + line + `","toolSpecificData":` +
			`{"kind":"terminal","commandLine":{"original":"` + line + `"},"terminalCommandState":{` + state + `}}}`
	}
	session := read(t, vscode.New, ".config/Code/User/globalStorage/emptyWindowChatSessions/s.json",
		`{"sessionId":"s","requests":[{"message":{"text":"go"},"response":[`,
		run("zero", `"exitCode":0`), ",", run("one", `"exitCode":1`), ",", run("bare", ""), "]}]}",
	)
	adaptertest.Equal(t, "results", []string{"zero: passed", "one: failed", "bare: unknown"}, session.Results())
}

func TestWindsurfsResults(t *testing.T) {
	run := func(line, status, rest string) string {
		return `{"type":"run_command","status":"` + status + `","run_command":{"command":"` + line + `"` + rest + `}}`
	}
	session := read(t, windsurf.New, ".windsurf/transcripts/s.jsonl", `{"type":"user_input","user_input":{"user_response":"go"}}`,
		run("zero", "done", `,"exit_code":0`), run("bare", "done", ""), run("server", "running", `,"exit_code":0`),
	)
	adaptertest.Equal(t, "results", []string{"zero: passed", "bare: unknown", "server: unknown"}, session.Results())
}
