package codex_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"agentsync/internal/model"
	"agentsync/internal/testkit/adaptertest"
)

func TestCommandsResults(t *testing.T) {
	process := func(state string) string {
		return "Wall time: 1.0 seconds\nProcess " + state + "\nOutput:\nExit code: 0"
	}
	run := func(line, output string) string {
		return callAndOutput(line, "exec_command", `{"cmd":"`+line+`"}`, output)
	}
	session := load(t, header, typed("go"),
		run("zero", process("exited with code 0")), run("one", process("exited with code 1")),
		run("sandboxed", `exec_command failed: CreateProcess { message: "Codex(Sandbox(Denied { exit_code: 1 }))" }`),
		run("rejected", `exec_command failed: CreateProcess { message: "Rejected(\"no\")" }`),
		run("stopped", "aborted"), run("killed", process("exited with code -1")),
		run("polled", process("running with session ID 7")), run("server", process("running with session ID 8")),
		run("unwatched", process("running with session ID 9")),
		callAndOutput("p1", "write_stdin", `{"session_id":7}`, process("running with session ID 7")),
		line("event_msg", `"type":"task_complete"`), typed("and now?"),
		callAndOutput("p2", "write_stdin", `{"session_id":7}`, process("exited with code 2")),
		line("event_msg", `"type":"exec_command_end","call_id":"unwatched","exit_code":0`),
	).Session(t, id)
	adaptertest.Equal(t, "results", []string{
		"zero: passed", "one: failed", "sandboxed: unknown", "rejected: aborted", "stopped: aborted", "killed: unknown",
		"polled: failed", "server: background", "unwatched: passed",
	}, session.Results())
}

func scriptCall(source string) string {
	return line("response_item", fmt.Sprintf(`"type":"custom_tool_call","name":"exec","call_id":"s","input":%q`, source))
}

func scriptOutput(state string, printed ...string) string {
	blocks := []map[string]string{{"text": "Script " + state + "\nWall time 1.0 seconds\nOutput:\n"}}
	for _, text := range printed {
		blocks = append(blocks, map[string]string{"text": text})
	}
	encoded, _ := json.Marshal(blocks)
	return line("response_item", `"type":"custom_tool_call_output","call_id":"s","output":`+string(encoded))
}

const (
	zero, one = `{"exit_code":0,"output":""}`, `{"exit_code":1,"output":"no"}`
	runA      = `await tools.exec_command({cmd:"a"})`
	runB      = `await tools.exec_command({workdir: "web", 'cmd': 'b'})`
)

func TestCommandsInScripts(t *testing.T) {
	for _, c := range []struct {
		source  string
		printed []string
		want    string
	}{
		{"text(" + runA + "); text(" + runB + ")", []string{zero, one}, "a: passed, b: failed"},
		{"const x = " + runA + "; const y = " + runB + "; text(JSON.stringify({x, y}))", []string{`{"x":` + one + `,"y":` + zero + `}`}, "a: failed, b: passed"},
		{"const x = " + runA + "; const y = " + runB + "; text(y); text(x)", []string{zero, one}, "a: unknown, b: unknown"},
		{runA + "; text(" + runB + ")", []string{zero}, "a: unknown, b: unknown"},
		{"const r = " + runA + "; text(r.output)", []string{"exit code: 0"}, "a: unknown"},
		{"const r = " + runA + "; text(r.output)", []string{zero}, "a: unknown"},
		{"const r = " + runA + "; text(r.output); text(`exit=${r.exit_code}`)", []string{"no", "exit=2"}, "a: failed"},
		{`const r = await tools.exec_command({cmd:"go test"}); text(r.output)`, []string{"--- FAIL: TestSum"}, "go test: failed"},
		{`const all = ["a", "b"]; text(await Promise.all(all.map(cmd => tools.exec_command({cmd}))))`, []string{"[" + zero + "," + one + "]"}, "a: passed, b: failed"},
		{`await Promise.all(["a", "b"].map(async (c) => text(await tools.exec_command({cmd: c}))))`, []string{zero, one}, "a: unknown, b: unknown"},
		{`await Promise.all(["a", "b"].map(async (c) => text(await tools.exec_command({cmd: c}))))`, []string{zero, zero}, "a: passed, b: passed"},
		{`for (const cmd of ["a", "b"]) text(await tools.exec_command({cmd}))`, []string{one, zero}, "a: failed, b: passed"},
		{"const cmd = `echo \\\"\\u00e9\\\"`; text(await tools.exec_command({cmd}))", []string{zero}, `echo "é": passed`},
		{`text(await tools.exec_command({cmd: "go test " + dir})); text(` + runA + ")", []string{one, zero}, "a: passed"},
		{"// " + runA + "\ntext('" + runA + "')", []string{zero}, ""},
		{"let r = " + runA + "; text(r)", []string{`{"session_id":7,"output":""}`}, "a: background"},
		{"let r = " + runA + "; while (r.session_id) r = await tools.write_stdin({session_id: r.session_id}); text(r)", []string{one}, "a: failed"},
		{"tools.exec_command({cmd: x, ", nil, ""},
	} {
		session := load(t, header, typed("go"), scriptCall(c.source), scriptOutput("completed", c.printed...)).Session(t, id)
		adaptertest.Equal(t, c.source, c.want, strings.Join(session.Results(), ", "))
	}
}

func TestScriptsThatEndLater(t *testing.T) {
	yielded := header + typed("go") + scriptCall("text("+runA+"); text("+runB+")") + scriptOutput("running with cell ID 5", zero)
	adaptertest.Equal(t, "meanwhile", []string{"a: background", "b: background"}, load(t, yielded).Session(t, id).Results())
	session := load(t, yielded,
		callAndOutput("w", "wait", `{"cell_id":"5"}`, "Script completed\nWall time 1.0 seconds\nOutput:\n"+`{"session_id":7,"output":""}`),
		scriptCall(`text(await tools.write_stdin({session_id: 7, chars: ""}))`), scriptOutput("completed", one),
	).Session(t, id)
	adaptertest.Equal(t, "in the end", []string{"a: passed", "b: failed"}, session.Results())
	adaptertest.Equal(t, "folder", "/repo/web", session.Commands()[1].Cwd)
}

func TestPaginatedCommandsWithAndWithoutEvents(t *testing.T) {
	event := func(command, rest string) string {
		return line("event_msg", `"type":"item_completed","item":{"type":"CommandExecution","id":"`+command+`","command":["sh","-c","`+command+`"],`+rest+`}`)
	}
	session := load(t, line("session_meta", `"id":"`+id+`","cwd":"/repo","history_mode":"paginated"`), typed("go"),
		scriptCall("text("+runA+"); text("+runB+")"), event("a", `"status":"failed","exit_code":1`), scriptOutput("completed", one, one),
		event("refused", `"status":"failed"`), event("killed", `"status":"failed","exit_code":-1`), event("silent", `"status":"completed"`),
	).Session(t, id)
	adaptertest.Equal(t, "results", []string{"a: failed", "b: failed", "refused: aborted", "killed: unknown", "silent: unknown"}, session.Results())
}

func TestPreambles(t *testing.T) {
	const own = "# Bug\nIt is slow.\n## My request:\nFix it"
	for text, want := range map[string]string{
		"\n# Some new section:\n- a page\n\n## My request for Codex:\nFix it":                                       "Fix it",
		"# Files mentioned by the user:\n\n## a.png: /a.png\n\n## My request:\nFix it":                              "Fix it",
		"<in-app-browser-context source=\"ui\">\nurl\n</in-app-browser-context>\n## My request:\nFix it":            "Fix it",
		"<in-app-browser-context source=\"ui\">\nurl\n</in-app-browser-context>\nFix it":                            "Fix it",
		"## My request for Codex:\nFix it":                                                                          "Fix it",
		"# Diff comments:\n\n## Comment 1\nFile: a.go\nComment:\nRemove this\n\n## My request:\n":                   "Remove this",
		"# Notes:\n<response-annotations>[{\"annotation\":\"Why?\"}]</response-annotations>\n## My request:\nSay":   "Why?\n\nSay",
		`<send_user_message_question_reply>[{"question":"Now?","answer":"Yes"}]</send_user_message_question_reply>`: "Yes",
		"<my-button>a</my-button> is too small":                                                                     "<my-button>a</my-button> is too small",
		own:                                                                                                         own,
	} {
		adaptertest.Equal(t, text, []string{want}, load(t, header, typed(text)).Session(t, id).Texts(model.EntryPrompt))
	}
}

// A script may be cut off anywhere, as when the model runs out of room.
func TestBrokenScriptsAreRead(t *testing.T) {
	const source = `const c = ["a"]; for (const x of c) text(await tools.exec_command({cmd: x})); const d = "b";` +
		`await Promise.all([1].map(async (s, i) => text(await tools.write_stdin({session_id: s, d})))); tools.exec_command({cmd: d})`
	lines := []string{header, typed("go")}
	for cut := range len(source) {
		for _, part := range []string{source[:cut], source[cut:], source[:cut] + source[cut+1:]} {
			lines = append(lines, scriptCall(part), scriptOutput("completed", zero))
		}
	}
	store := load(t, lines...)
	adaptertest.Equal(t, "problems", 0, len(store.Problems()))
	adaptertest.Equal(t, "prompts", []string{"go"}, store.Session(t, id).Texts(model.EntryPrompt))
}
