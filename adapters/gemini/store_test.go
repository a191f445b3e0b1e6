package gemini_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"agentsync/adapters"
	"agentsync/adapters/gemini"
	"agentsync/internal/model"
	"agentsync/internal/testkit/adaptertest"
)

const (
	chat   = ".gemini/tmp/shop/chats/session-1.jsonl"
	header = `{"sessionId":"s","projectHash":"h","kind":"main"}` + "\n"
	prompt = `{"id":"u","type":"user","content":[{"text":"Fix it."}]}` + "\n"
)

var (
	sample       = adaptertest.Sample("gemini")
	legacySample = adaptertest.Sample("gemini/legacy")
)

func load(t *testing.T, files map[string]string) *adaptertest.Store {
	return adaptertest.Load(gemini.New(adaptertest.Env(adaptertest.Home(t, files))))
}

func session(t *testing.T, lines ...string) adaptertest.Session {
	files := map[string]string{".gemini/tmp/shop/.project_root": "/shop\n", chat: header + strings.Join(lines, "\n") + "\n"}
	return load(t, files).Session(t, "s")
}

func TestContract(t *testing.T) {
	adaptertest.Contract(t, gemini.New, filepath.Join(sample, "home"))
}

func TestContractOfDocuments(t *testing.T) {
	adaptertest.Contract(t, gemini.New, filepath.Join(legacySample, "home"))
}

func TestRecordedLogs(t *testing.T) {
	store := adaptertest.Expected(t, gemini.New, sample)
	s := store.Session(t, "2f76f4d8-3409-41e9-81b5-1f254d1a9636")
	adaptertest.Equal(t, "title", "Fix the cart total", s.Title)
	adaptertest.Equal(t, "to-dos", 3, len(s.Todos))
	adaptertest.Equal(t, "shown", []string{"/home/dev/shop/cart", "/home/dev/shop", "git status --short"}, store.Shown())
	adaptertest.Equal(t, "turn ends", 3, len(s.Of(model.EntryTurnEnd)))
	adaptertest.Equal(t, "command", "sed -i 's/19/20/' cart/tax.go", s.Commands()[0].Line)
	adaptertest.Equal(t, "first read", "/home/dev/shop/cart/cart.go", s.Texts(model.EntryRead)[0])
	adaptertest.Equal(t, "subagent's edit", "/home/dev/shop/web/price.ts", s.Subagents[0].Edits()[0].Path)
	changed, created := s.Edits()[0], s.Edits()[1]
	adaptertest.Equal(t, "patched text", *changed.After, strings.Replace(*changed.Before, changed.Patches[0].Old, changed.Patches[0].New, 1))
	adaptertest.Equal(t, "operation", model.OpCreate, created.Op)

	compacted := store.Session(t, "aa56c84b-2a0f-4f47-a8a4-e8b1003998fd")
	adaptertest.Equal(t, "compactions", 1, len(compacted.Of(model.EntryCompaction)))
	adaptertest.Equal(t, "replies", []string{"formatQty prints pcs.", "legacy_total accepts None.", "Only tests are missing."}, compacted.Texts(model.EntryReply))
}

func TestRecordedDocumentFindsItsFolderByHash(t *testing.T) {
	for _, s := range adaptertest.Expected(t, gemini.New, legacySample).Sessions() {
		adaptertest.Equal(t, "folder", "/home/dev/shop", s.Cwd)
	}
}

func TestFolderWithoutEditsIsKnownByItsKey(t *testing.T) {
	key := gemini.New(adapters.Env{}).(adapters.Locator).Keys("/home/dev/shop")[0]
	s := load(t, map[string]string{
		".gemini/tmp/" + key + "/chats/session-1.json": `{"sessionId":"s","projectHash":"` + key + `","messages":[{"type":"user","content":"Hi"}]}`,
	}).Session(t, "s")
	adaptertest.Equal(t, "key", "e828acfc792e3bbcd2a6c6c35323cb44b7b438741c168c8ec59aefe347f193bb", s.CwdKey)
}

func TestFolderFromTheRegistry(t *testing.T) {
	files := map[string]string{chat: header + prompt, ".gemini/projects.json": `{"projects":{"/a/shop":"shop-1","C:\\dev\\shop":"shop"}}`}
	adaptertest.Equal(t, "folder", `C:\dev\shop`, load(t, files).Session(t, "s").Cwd)
}

func TestLogWinsOverTheDocumentItCameFrom(t *testing.T) {
	s := load(t, map[string]string{
		chat:                          header + prompt,
		strings.TrimSuffix(chat, "l"): `{"sessionId":"s","messages":[{"type":"user","content":"Old."},{"type":"user","content":"Undone."}]}`,
	}).Session(t, "s")
	adaptertest.Equal(t, "prompts", []string{"Fix it."}, s.Texts(model.EntryPrompt))
}

func TestHookTextIsInjectedAndNoPrompt(t *testing.T) {
	s := session(t,
		`{"id":"1","type":"user","content":[{"text":"<hook_context>[agentsync] a</hook_context>\n\nFix it."},{"text":"<hook_context>[agentsync] b</hook_context>"}]}`,
		`{"id":"2","type":"user","content":[{"text":"[agentsync] c"}],"displayContent":[{"functionResponse":{}}]}`)
	adaptertest.Equal(t, "prompts", []string{"Fix it."}, s.Texts(model.EntryPrompt))
	adaptertest.Equal(t, "injected", []string{"[agentsync] a", "[agentsync] b", "[agentsync] c"}, s.Texts(model.EntryInjected))
}

func TestRewrittenReplyGivesEachPartOnce(t *testing.T) {
	const reply = `{"id":"g","type":"gemini","content":"Testing."`
	const call = reply + `,"toolCalls":[{"id":"c","name":"run_shell_command","args":{"command":"make"},"status":%q,` +
		`"result":[{"functionResponse":{"response":{"output":"no rule\nExit Code: 2"}}}]}]}`
	s := session(t, prompt, reply+"}", fmt.Sprintf(call, "scheduled"), fmt.Sprintf(call, "success"), fmt.Sprintf(call, "success"))
	adaptertest.Equal(t, "entries", 4, len(s.Entries))
	adaptertest.Equal(t, "commands", []model.Command{{CallID: "c", Line: "make", Failed: true, Output: "no rule\nExit Code: 2"}}, s.Commands())
}

func TestReplacedContextLosesNoRound(t *testing.T) {
	s := session(t, prompt, `{"$set":{"messages":[{"id":"v","type":"user","content":"Go on."}]}}`)
	adaptertest.Equal(t, "prompts", []string{"Fix it.", "Go on."}, s.Texts(model.EntryPrompt))
}

func TestRewindToAnUnknownMessageDropsAll(t *testing.T) {
	s := session(t, prompt, `{"$rewindTo":"?"}`, `{"id":"v","type":"user","content":"Again."}`)
	adaptertest.Equal(t, "prompts", []string{"Again."}, s.Texts(model.EntryPrompt))
}

func TestRewindToANoticeDropsOnlyWhatFollowsIt(t *testing.T) {
	const later, rewind = `{"id":"v","type":"user","content":"Again."}`, `{"$rewindTo":"n"}`
	for _, kind := range []string{"error", "info", "warning"} {
		notice := fmt.Sprintf(`{"id":"n","type":%q,"content":"[API Error: broken]"}`, kind)
		resumed := session(t, prompt, notice, rewind)
		adaptertest.Equal(t, "prompts after a resume", []string{"Fix it."}, resumed.Texts(model.EntryPrompt))
		adaptertest.Equal(t, "ends of turns", 1, len(resumed.Texts(model.EntryTurnEnd)))
		adaptertest.Equal(t, "prompts", []string{"Fix it."}, session(t, prompt, notice, later, rewind).Texts(model.EntryPrompt))
	}
}

func TestEscEndsATurnInWhichSomeCallsHadFinished(t *testing.T) {
	const (
		finished  = `{"functionResponse":{"response":{"output":"[Operation Cancelled]"}}}`
		cancelled = `{"functionResponse":{"response":{"error":"[Operation Cancelled] Reason: Operation cancelled by user"}}}`
		denied    = `{"functionResponse":{"response":{"error":"[Operation Cancelled] Reason: User denied execution."}}}`
	)
	for responses, ends := range map[string]int{
		finished:                   0,
		cancelled:                  0, // its notice ends it
		cancelled + "," + finished: 1,
		finished + "," + cancelled + "," + denied: 0,
	} {
		s := session(t, prompt, `{"id":"r","type":"user","content":[`+responses+`]}`)
		adaptertest.Equal(t, responses, ends, len(s.Texts(model.EntryTurnEnd)))
	}
}

func TestSubagentWithoutAParentIsNoSession(t *testing.T) {
	store := load(t, map[string]string{chat: strings.Replace(header, "main", "subagent", 1) + prompt})
	adaptertest.Equal(t, "sessions and problems", 0, len(store.Sessions())+len(store.Problems()))
}

func TestVeryLongLine(t *testing.T) {
	long := strings.Repeat("x", 15<<20)
	adaptertest.Equal(t, "length", len(long), len(session(t, `{"id":"u","type":"user","content":"`+long+`"}`).Entries[0].Text))
}

func TestUnknownFormatIsAProblem(t *testing.T) {
	problems := load(t, map[string]string{chat: header + `{"id":"1","type":"turn"}` + "\n", chat + ".json": `{"turns":[]}`}).Problems()
	if len(problems) != 2 || !strings.HasSuffix(problems[0], "types: turn") {
		t.Errorf("got %q", problems)
	}
}

func TestLocations(t *testing.T) {
	for want, env := range map[string]adapters.Env{
		"/h/.gemini/tmp":                       {Home: "/h", GOOS: "windows"},
		"/h/.gemini/tmp /h/.cache/.gemini/tmp": {Home: "/h", GOOS: "darwin"},
		"/g/.gemini/tmp":                       {Home: "/h", Vars: map[string]string{"GEMINI_CLI_HOME": "/g"}},
		"/own/tmp":                             {Home: "/h", GOOS: "darwin", Location: "/own"},
	} {
		var got []string
		for _, root := range gemini.New(env).Roots() {
			got = append(got, filepath.ToSlash(root.Path))
		}
		adaptertest.Equal(t, "roots", want, strings.Join(got, " "))
	}
}

func FuzzLog(f *testing.F) { adaptertest.Fuzz(f, gemini.New, filepath.Join(sample, "home"), chat) }

func FuzzDocument(f *testing.F) {
	adaptertest.Fuzz(f, gemini.New, filepath.Join(legacySample, "home"), strings.TrimSuffix(chat, "l"))
}
