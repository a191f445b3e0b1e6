package codex_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"agentsync/adapters"
	"agentsync/adapters/codex"
	"agentsync/internal/model"
	"agentsync/internal/testkit/adaptertest"
)

const (
	id       = "01900000-0000-7000-8000-000000000005"
	fileName = "rollout-2026-01-01T00-00-00-" + id + ".jsonl"
	addPatch = "*** Begin Patch\n*** Add File: a.go\n+x\n*** End Patch"
)

var (
	sampleHome = adaptertest.Sample("codex/home")
	header     = line("session_meta", `"id":"`+id+`","cwd":"/repo"`)
)

func TestContract(t *testing.T) { adaptertest.Contract(t, codex.New, sampleHome) }

func TestSample(t *testing.T) {
	store := adaptertest.Expected(t, codex.New, adaptertest.Sample("codex"))
	session := store.Session(t, "01a2ac9c-902f-7310-8b87-45507fb6834b")
	adaptertest.Equal(t, "title, branch and context", "Cart totals main 5280 258400",
		fmt.Sprint(session.Title, " ", session.Branch, " ", session.ContextUsed, session.ContextWindow))
	adaptertest.Equal(t, "reads", []string{"/home/dev/shop/cart/cart.go"}, session.Texts(model.EntryRead))
	adaptertest.Equal(t, "commands, without the user's own", 3, len(session.Commands()))
	adaptertest.Equal(t, "compactions", 1, len(session.Of(model.EntryCompaction)))
	adaptertest.Equal(t, "first patch's line", 19, session.Edits()[0].Patches[0].Line)
	if image := session.Rounds()[1].Prompt.Images[0]; image.MediaType != "image/png" || len(image.Data) == 0 || image.Path == "" {
		t.Errorf("image = %+v", image)
	}
	adaptertest.Equal(t, "to-dos", []model.Todo{{Text: "添加合计函数", Done: true}, {Text: "写说明"}}, store.Session(t, "01a2ac9d-40bb-78e2-83e1-de5e409dd6a4").Todos)
}

func line(kind, payload string) string {
	return fmt.Sprintf(`{"timestamp":"2026-01-01T00:00:00Z","type":%q,"payload":{%s}}`+"\n", kind, payload)
}

func typed(text string) string {
	return line("event_msg", fmt.Sprintf(`"type":"user_message","message":%q`, text))
}

func message(role, text string) string {
	return line("response_item", fmt.Sprintf(`"type":"message","role":%q,"content":[{"text":%q}]`, role, text))
}

func callAndOutput(callID, tool, arguments, output string) string {
	return line("response_item", fmt.Sprintf(`"type":"function_call","call_id":%q,"name":%q,"arguments":%q`, callID, tool, arguments)) +
		line("response_item", fmt.Sprintf(`"type":"function_call_output","call_id":%q,"output":%q`, callID, output))
}

func load(t *testing.T, lines ...string) *adaptertest.Store {
	home := adaptertest.Home(t, map[string]string{".codex/sessions/" + fileName: strings.Join(lines, "")})
	return adaptertest.Load(codex.New(adaptertest.Env(home)))
}

func TestOnlyTypedWordsArePrompts(t *testing.T) {
	session := load(t, header,
		message("user", "# AGENTS.md instructions\nText with [agentsync] is news."), message("user", "<environment_context>"),
		message("user", "again"), typed("again"), message("user", "again"), typed("again"),
		typed("# Context from my IDE setup:\n## Active file: a.go\n## My request for Codex:\nexplain"),
		typed("<environment_context> is a tag"),
		typed("[agentsync] wake"), message("developer", "[agentsync] hook"), callAndOutput("1", "get_messages", "{}", "[agentsync] mail"),
	).Session(t, id)
	adaptertest.Equal(t, "prompts", []string{"again", "again", "explain", "<environment_context> is a tag"}, session.Texts(model.EntryPrompt))
	adaptertest.Equal(t, "injected", []string{"[agentsync] wake", "[agentsync] hook", "[agentsync] mail"}, session.Texts(model.EntryInjected))
}

func TestRolloutWithoutEnvelopes(t *testing.T) {
	session := load(t, `{"id":"`+id+`","timestamp":"2025-08-01T00:00:00Z","instructions":null}
{"record_type":"state"}
{"type":"message","role":"user","content":[{"type":"input_text","text":"<environment_context><cwd>/repo</cwd></environment_context>"}]}
{"type":"message","role":"user","content":[{"type":"input_text","text":"hello"}]}
{"type":"message","role":"assistant","content":[{"type":"output_text","text":"hi"}]}
`).Session(t, id)
	adaptertest.Equal(t, "folder", "/repo", session.Cwd)
	adaptertest.Equal(t, "entries", []model.Entry{{Kind: model.EntryPrompt, Text: "hello"}, {Kind: model.EntryReply, Text: "hi"}}, session.Entries)
}

func TestCallsStandInForMissingEvents(t *testing.T) {
	const applied = `{"output":"Success. Updated the following files:","metadata":{"exit_code":0}}`
	session := load(t, header, typed("go"),
		callAndOutput("1", "shell", fmt.Sprintf(`{"command":["apply_patch",%q]}`, addPatch), "patch rejected by user"),
		callAndOutput("2", "shell", fmt.Sprintf(`{"command":["bash","-lc",%q]}`, "cd web && apply_patch <<END\n"+addPatch), applied),
		callAndOutput("3", "exec_command", `{"cmd":"make","workdir":"web"}`, "Process exited with code 2\nOutput:\nno rule"),
	).Session(t, id)
	adaptertest.Equal(t, "edits", []model.Edit{{Path: "/repo/web/a.go", Op: model.OpCreate, CallID: "2", After: new("x\n")}}, session.Edits())
	adaptertest.Equal(t, "commands", []model.Command{{CallID: "3", Line: "make", Cwd: "/repo/web", Failed: true, Output: "no rule"}}, session.Commands())
}

func TestDeclinedPatchIsNoEdit(t *testing.T) {
	declined := line("event_msg", `"type":"item_completed","item":{"type":"FileChange","status":"declined","changes":{"/repo/a.go":{"type":"add"}}}`)
	adaptertest.Equal(t, "edits", nil, load(t, header, typed("go"), declined).Session(t, id).Edits())
}

func TestOlderForkLeavesTheCopyToItsParent(t *testing.T) {
	turn := func(last string) string { return line("turn_context", `"turn_id":"`+id[:len(id)-1]+last+`"`) }
	copied := header + line("session_meta", `"id":"parent"`) + turn("1") + typed("inherited")
	for name, own := range map[string]string{
		"a younger turn": turn("9") + typed("own"),
		"a pause":        strings.Replace(typed("own"), "00:00:00", "00:00:09", 1),
	} {
		session := load(t, copied, own).Session(t, id)
		adaptertest.Equal(t, name, []string{"parent", "own"}, append([]string{session.ForkedFrom}, session.Texts(model.EntryPrompt)...))
	}
}

func TestReviewerIsNoSession(t *testing.T) {
	store := load(t, line("session_meta", `"id":"r","source":{"subagent":{"other":"guardian"}}`), typed("approve?"))
	adaptertest.Same(t, &adaptertest.Store{}, store)
}

func TestArchivedAndCompressedCopiesAreOneSession(t *testing.T) {
	encoder, _ := zstd.NewWriter(nil)
	dir := adaptertest.Home(t, map[string]string{
		"sessions/2026/01/01/" + fileName:        header + typed("one"),
		"archived_sessions/" + fileName + ".zst": string(encoder.EncodeAll([]byte(header+typed("one")+typed("two")), nil)),
	})
	store := adaptertest.Load(codex.New(adapters.Env{Vars: map[string]string{"CODEX_HOME": dir}}))
	adaptertest.Equal(t, "prompts", []string{"one", "two"}, store.Session(t, id).Texts(model.EntryPrompt))
}

func TestLostHeaderCostsOnlyItself(t *testing.T) {
	store := load(t, "{\"cut\n", line("turn_context", `"cwd":"/repo"`), typed("go"))
	adaptertest.Equal(t, "folder", "/repo", store.Session(t, id).Cwd)
}

func TestUnknownFormatIsAProblem(t *testing.T) {
	adaptertest.Equal(t, "problems of an unused thread", nil, load(t, header).Problems())
	if problems := load(t, header, line("utterance", "")).Problems(); len(problems) != 1 || !strings.Contains(problems[0], "utterance") {
		t.Errorf("problems = %q", problems)
	}
}

func FuzzRollout(f *testing.F) {
	adaptertest.Fuzz(f, codex.New, sampleHome, ".codex/sessions/"+fileName)
}

func BenchmarkFirstRead(b *testing.B) {
	adaptertest.FirstRead(b, codex.New, sampleHome, "45507fb6834b")
}

func TestThePersonsOwnCommandIsShownToTheModel(t *testing.T) {
	adaptertest.Equal(t, "shown", []string{"git status --short"}, adaptertest.Load(codex.New(adaptertest.Env(sampleHome))).Shown())
}

func TestTheEditorsSelectionIsShownToTheModelAndIsNoPrompt(t *testing.T) {
	const editor = "# Context from my IDE setup:\n\n## Active file: "
	store := load(t, header,
		typed(editor+"/vault/open.go\n\n## Open tabs:\n- open.go: /vault/open.go\n\n## My request for Codex:\nfirst"),
		typed(editor+"/vault/my notes.md\n\n## Active selection of the file:\n## My request:\nquoted\n## My request for Codex:\nsecond"))
	adaptertest.Equal(t, "shown", []string{"/vault/my notes.md"}, store.Shown())
	adaptertest.Equal(t, "prompts", []string{"first", "second"}, store.Session(t, id).Texts(model.EntryPrompt))
}
