package claude_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"agentsync/adapters"
	"agentsync/adapters/claude"
	"agentsync/internal/model"
	"agentsync/internal/testkit/adaptertest"
)

var sampleHome = adaptertest.Sample("claude/home")

func TestContract(t *testing.T) { adaptertest.Contract(t, claude.New, sampleHome) }

func TestSample(t *testing.T) {
	store := adaptertest.Expected(t, claude.New, adaptertest.Sample("claude"))
	session := store.Session(t, "64ba050f-7ee6-4d63-bd00-376dba78b0e0")
	adaptertest.Equal(t, "title, branch and context", "Cart totals main 5580", fmt.Sprint(session.Title, " ", session.Branch, " ", session.ContextUsed))
	adaptertest.Equal(t, "compaction", []string{"Earlier turns edited the shop code. Nothing is pending."}, session.Texts(model.EntryCompaction))
	adaptertest.Equal(t, "first read", "/home/dev/shop/cart/cart.go", session.Texts(model.EntryRead)[0])
	adaptertest.Equal(t, "turn ends", 5, len(session.Of(model.EntryTurnEnd)))
	if edit := session.Edits()[0]; edit.Patches[0].Line != 20 || strings.Contains(*edit.Before, "* it.Qty") || !strings.Contains(*edit.After, "\t\tsum += it.Price * it.Qty") {
		t.Errorf("first edit = %+v", edit)
	}
	plan := []model.Todo{{Text: "添加合计函数", Done: true}, {Text: "更新笔记本"}}
	adaptertest.Equal(t, "to-dos", plan, store.Session(t, "9197b1e4-169b-4f23-9067-a37c7753f5cc").Todos)
	adaptertest.Equal(t, "the fork's to-dos", plan, store.Session(t, "a6cebd6d-1732-4ac1-837f-f433aa67e9ac").Todos)
}

// line makes a record of the session "s". fields start with a comma.
func line(kind, content, fields string) string {
	return fmt.Sprintf(`{"type":%q,"sessionId":"s","cwd":"/re.po","message":{"content":%s}%s}`+"\n", kind, content, fields)
}

func typed(text string) string { return line("user", fmt.Sprintf("%q", text), "") }

func use(id, tool, input string) string {
	return line("assistant", fmt.Sprintf(`[{"type":"tool_use","id":%q,"name":%q,"input":%s}]`, id, tool, input), "")
}

func result(id, text string, failed bool) string {
	return line("user", fmt.Sprintf(`[{"type":"tool_result","tool_use_id":%q,"content":%q,"is_error":%t}]`, id, text, failed), "")
}

func load(t *testing.T, files map[string]string) *adaptertest.Store {
	home := t.TempDir()
	for name, content := range files {
		adaptertest.Write(t, filepath.Join(home, ".claude", "projects", "-re-po", name), content)
	}
	return adaptertest.Load(claude.New(adaptertest.Env(home)))
}

func read(t *testing.T, lines ...string) adaptertest.Session {
	return load(t, map[string]string{"s.jsonl": strings.Join(lines, "")}).Session(t, "s")
}

func TestOnlyTypedWordsArePrompts(t *testing.T) {
	session := read(t,
		line("user", `"instructions"`, `,"isMeta":true`),
		typed("<command-name>/model</command-name>"), typed("<bash-input>ls</bash-input>"), typed("[Request interrupted by user]"),
		line("user", `"from a peer"`, `,"promptSource":"system"`),
		typed("<ide_opened_file>a.go</ide_opened_file>"),
		line("user", `[{"type":"text","text":"<ide_selection>x</ide_selection>"},{"type":"text","text":"explain"}]`, ""),
		typed("before <ide_opened_file>a.go</ide_opened_file>after"),
		typed("<div> is broken"),
		line("user", `"<bash-input> is a tag"`, `,"promptSource":"typed"`),
		typed(`see <pasted_content id="f6">log</pasted_content id="f6">`),
		typed("<command-message>rv</command-message><command-name>/rv</command-name><command-args>12</command-args>"),
	)
	adaptertest.Equal(t, "prompts", []string{"explain", "before after", "<div> is broken", "<bash-input> is a tag", "see log", "/rv 12"}, session.Texts(model.EntryPrompt))
}

func TestOurOwnTextIsInjectedAndNoPrompt(t *testing.T) {
	session := read(t,
		typed("[agentsync] wake"),
		`{"attachment":{"type":"hook_additional_context","content":["[agentsync] hook"]},"type":"attachment"}`+"\n",
		result("mcp", "[agentsync] mail", false),
		use("r", "Read", `{"file_path":"README.md"}`), result("r", "[agentsync] in a file", false),
		typed("what does [agentsync] mean?"),
	)
	adaptertest.Equal(t, "injected", []string{"[agentsync] wake", "[agentsync] hook", "[agentsync] mail"}, session.Texts(model.EntryInjected))
	adaptertest.Equal(t, "prompts", []string{"what does [agentsync] mean?"}, session.Texts(model.EntryPrompt))
}

func TestOnlySuccessfulCallsAreEdits(t *testing.T) {
	const input = `{"file_path":"a.go","edits":[{"old_string":"a","new_string":"b","replace_all":true}]}`
	session := read(t, typed("go"),
		use("1", "MultiEdit", input), result("1", "denied", true),
		use("2", "MultiEdit", input), result("2", "ok", false),
		use("3", "MultiEdit", input),
	)
	want := []model.Edit{{Path: "/re.po/a.go", Op: model.OpModify, CallID: "2", Patches: []model.Patch{{Old: "a", New: "b", All: true}}}}
	adaptertest.Equal(t, "edits", want, session.Edits())
}

func TestCommandsFailOrAreAbandoned(t *testing.T) {
	session := read(t, typed("go"),
		use("1", "Bash", `{"command":"make"}`), result("1", "no rule", true),
		use("2", "Bash", `{"command":"killed"}`), typed("again"),
		use("3", "Bash", `{"command":"serve"}`),
	)
	adaptertest.Equal(t, "commands", []model.Command{
		{CallID: "1", Line: "make", Cwd: "/re.po", Failed: true, Output: "no rule"},
		{CallID: "2", Line: "killed", Cwd: "/re.po", Aborted: true},
		{CallID: "3", Line: "serve", Cwd: "/re.po", Running: true},
	}, session.Commands())
}

func TestOlderLayouts(t *testing.T) {
	const sidechain = `,"isSidechain":true`
	write := use("w", "Write", `{"file_path":"a.go","content":""}`) + result("w", "ok", false)
	store := load(t, map[string]string{
		"s.jsonl": `{"type":"summary","summary":"Old title"}` + "\n" + typed("go") + line("user", `"task"`, sidechain) +
			use("t", "TodoWrite", `{"todos":[{"content":"test","status":"completed"}]}`) + result("t", "ok", false),
		"agent-1.jsonl": line("user", `"task"`, sidechain) + write,
		"resumed.jsonl": typed("go") + strings.ReplaceAll(typed("go on"), `"s"`, `"resumed"`),
	})
	session, resumed := store.Session(t, "s"), store.Session(t, "resumed")
	adaptertest.Equal(t, "thread", model.Thread{ID: session.ID, Cwd: "/re.po", Title: "Old title", Todos: []model.Todo{{Text: "test", Done: true}}}, session.Thread.Thread)
	adaptertest.Equal(t, "prompts", []string{"go"}, session.Texts(model.EntryPrompt))
	adaptertest.Equal(t, "the subagent's edits", 1, len(session.Subagents[0].Edits()))
	adaptertest.Equal(t, "the copy's parent and prompts", []string{"s", "go on"}, append([]string{resumed.ForkedFrom}, resumed.Texts(model.EntryPrompt)...))
}

func TestLongLineIsReadLikeAnyOther(t *testing.T) {
	session := read(t, typed(strings.Repeat("x", 15<<20)), typed("next"))
	if prompts := session.Texts(model.EntryPrompt); len(prompts) != 2 || len(prompts[0]) != 15<<20 {
		t.Errorf("got %d prompts", len(prompts))
	}
}

func TestUnknownFormatIsAProblem(t *testing.T) {
	problems := load(t, map[string]string{"new.jsonl": `{"type":"utterance"}` + "\n", "unused.jsonl": `{"type":"mode"}` + "\n"}).Problems()
	if len(problems) != 1 || !strings.HasPrefix(problems[0], "new.jsonl") || !strings.Contains(problems[0], "utterance") {
		t.Errorf("problems = %q", problems)
	}
}

func TestStoreFollowsTheVariable(t *testing.T) {
	env := adapters.Env{Home: t.TempDir(), Vars: map[string]string{"CLAUDE_CONFIG_DIR": filepath.Join(sampleHome, ".claude")}}
	adaptertest.Equal(t, "sessions", 5, len(adaptertest.Load(claude.New(env)).Sessions()))
}

func FuzzTranscript(f *testing.F) {
	adaptertest.Fuzz(f, claude.New, sampleHome, ".claude/projects/p/s.jsonl")
}

func BenchmarkFirstRead(b *testing.B) { adaptertest.FirstRead(b, claude.New, sampleHome, "64ba050f") }

func TestWhatTheModelIsShownBesideItsPrompts(t *testing.T) {
	attachment := func(fields string) string {
		return `{"attachment":{` + fields + `},"type":"attachment","sessionId":"s"}` + "\n"
	}
	store := load(t, map[string]string{"s.jsonl": typed("<bash-input>cat ../vault/a</bash-input>") +
		typed("<ide_selection>The user selected the lines 1 to 2 from /vault/b:\ntext</ide_selection>explain") +
		attachment(`"type":"environment","snapshot":{"additionalWorkingDirectories":["/vault"]}`) +
		attachment(`"type":"instructions","files":[{"path":"/dotfiles/CLAUDE.md","type":"User"},{"path":"/vault/CLAUDE.md","type":"Project"}]`)})
	adaptertest.Equal(t, "shown", []string{"cat ../vault/a", "/vault/b", "/vault", "/vault/CLAUDE.md"}, store.Shown())
}
