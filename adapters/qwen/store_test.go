package qwen_test

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"agentsync/adapters"
	"agentsync/adapters/qwen"
	"agentsync/internal/model"
	"agentsync/internal/testkit/adaptertest"
)

const chat = ".qwen/projects/-shop/chats/s.jsonl"

var sample = adaptertest.Sample("qwen")

func load(t *testing.T, files map[string]string) *adaptertest.Store {
	return adaptertest.Load(qwen.New(adaptertest.Env(adaptertest.Home(t, files))))
}

func session(t *testing.T, lines ...string) adaptertest.Session {
	return load(t, map[string]string{chat: strings.Join(lines, "\n") + "\n"}).Session(t, "s")
}

func user(text, fields string) string {
	return fmt.Sprintf(`{"type":"user","sessionId":"s","cwd":"/shop","message":{"parts":[{"text":%q}]}%s}`, text, fields)
}

func TestContract(t *testing.T) { adaptertest.Contract(t, qwen.New, filepath.Join(sample, "home")) }

func TestRecordedSessions(t *testing.T) {
	store := adaptertest.Expected(t, qwen.New, sample)
	s := store.Session(t, "67ce98ef-ef8b-468c-9993-ef32969851fb")
	adaptertest.Equal(t, "to-dos", []model.Todo{{Text: "Fix Cart.Total"}, {Text: "Write tests"}}, s.Todos)
	adaptertest.Equal(t, "branch", "main", s.Branch)
	adaptertest.Equal(t, "context", [2]int{1240, 200000}, [2]int{s.ContextUsed, s.ContextWindow})
	adaptertest.Equal(t, "turn ends", 2, len(s.Of(model.EntryTurnEnd)))
	adaptertest.Equal(t, "operation", model.OpCreate, s.Edits()[1].Op)
	adaptertest.Equal(t, "command", []model.Command{{CallID: "call_my2thth015", Line: "sed -i 's/19/20/' cart/tax.go", Passed: true}}, s.Commands())
	adaptertest.Equal(t, "subagent's patch", `"$" + cents / 100`, s.Subagents[0].Edits()[0].Patches[0].Old)
	adaptertest.Equal(t, "summary", []string{"refund and fee exist in web/refund.py."},
		store.Session(t, "0fd9b6c7-bc45-4725-887e-fbb3489b6d17").Texts(model.EntryCompaction))
}

func TestOnlyTypedTextIsAPrompt(t *testing.T) {
	s := session(t,
		user("From an older version.", ""),
		user("expanded", `,"provenance":"real_user","systemPayload":{"displayText":"/review"}`),
		user("A peer says: [agentsync] hi", `,"provenance":"system","subtype":"notification"`))
	adaptertest.Equal(t, "prompts", []string{"From an older version.", "/review"}, s.Texts(model.EntryPrompt))
	adaptertest.Equal(t, "injected", []string{"[agentsync] hi"}, s.Texts(model.EntryInjected))
}

func TestRewindDropsTheUndoneTurns(t *testing.T) {
	s := session(t, user("One.", ""), user("Two.", `,"parentUuid":"a"`), user("Three.", `,"parentUuid":"b"`),
		`{"type":"system","subtype":"rewind","parentUuid":"a"}`, user("Four.", `,"parentUuid":"c"`))
	adaptertest.Equal(t, "prompts", []string{"One.", "Four."}, s.Texts(model.EntryPrompt))
}

func TestForkHasOnlyItsOwnRoundsWhileItsParentLasts(t *testing.T) {
	fork := strings.Join([]string{user("Inherited.", `,"forkedFrom":{"sessionId":"p"}`), user("Own.", ""),
		`{"type":"system","subtype":"custom_title","systemPayload":{"customTitle":"Second try"}}`, ""}, "\n")
	s := load(t, map[string]string{chat: fork, ".qwen/projects/-shop/chats/p.jsonl": ""}).Session(t, "s")
	adaptertest.Equal(t, "prompts", []string{"Own."}, s.Texts(model.EntryPrompt))
	adaptertest.Equal(t, "parent and title", [2]string{"p", "Second try"}, [2]string{s.ForkedFrom, s.Title})
	adaptertest.Equal(t, "prompts without the parent", []string{"Inherited.", "Own."}, session(t, fork).Words())
}

func TestShortenedDisplayIsNotTakenForTheFile(t *testing.T) {
	s := session(t,
		`{"type":"assistant","sessionId":"s","message":{"parts":[{"functionCall":{"id":"c","name":"edit","args":{"file_path":"/a","old_string":"1","new_string":"2"}}}]}}`,
		`{"type":"tool_result","message":{"parts":[{"functionResponse":{"id":"c","name":"edit","response":{"output":"ok"}}}]},`+
			`"toolCallResult":{"callId":"c","status":"success","resultDisplay":{"newContent":"…","truncatedForSession":true}}}`)
	adaptertest.Equal(t, "edits", []model.Edit{{Path: "/a", Op: model.OpModify, CallID: "c", Patches: []model.Patch{{Old: "1", New: "2"}}}}, s.Edits())
}

func TestArchivedCopyIsTheSameSession(t *testing.T) {
	store := load(t, map[string]string{
		chat: user("One.", "") + "\n",
		".qwen/projects/-shop/chats/archive/s.jsonl": user("One.", "") + "\n" + user("Two.", "") + "\n",
		".qwen/projects/-shop/chats/s.ledger.jsonl":  `{"type":"other"}` + "\n",
	})
	adaptertest.Equal(t, "prompts", []string{"One.", "Two."}, store.Session(t, "s").Texts(model.EntryPrompt))
	adaptertest.Equal(t, "problems", nil, store.Problems())
}

func TestUnknownFormatIsAProblem(t *testing.T) {
	if problems := load(t, map[string]string{chat: `{"type":"turn"}` + "\n"}).Problems(); len(problems) != 1 || !strings.HasSuffix(problems[0], "turn") {
		t.Errorf("got %q", problems)
	}
}

func TestLocations(t *testing.T) {
	for want, env := range map[string]adapters.Env{
		"/h/.qwen/projects": {Home: "/h"},
		"/q/projects":       {Vars: map[string]string{"QWEN_HOME": "/q"}},
		"/r/projects":       {Vars: map[string]string{"QWEN_HOME": "/q", "QWEN_RUNTIME_DIR": "/r"}},
		"/own/projects":     {Location: "/own", Vars: map[string]string{"QWEN_RUNTIME_DIR": "/r"}},
	} {
		adaptertest.Equal(t, "root", want, filepath.ToSlash(qwen.New(env).Roots()[0].Path))
	}
}

func FuzzChat(f *testing.F) { adaptertest.Fuzz(f, qwen.New, filepath.Join(sample, "home"), chat) }

func TestACommandThatThePersonRanIsShown(t *testing.T) {
	input := func(session, text string, second int) string {
		return fmt.Sprintf(`{"sessionId":%q,"type":"user","message":%q,"timestamp":"2026-01-01T00:00:0%dZ"}`, session, text, second)
	}
	inputs := []string{input("s", "cat ../vault/plan.md", 1), input("other", "ls", 2), input("s", "Go on", 3), input("s", "not yet sent", 5)}
	store := load(t, map[string]string{
		chat: user("Go on", `,"timestamp":"2026-01-01T00:00:04Z"`) + "\n",
		fmt.Sprintf(".qwen/tmp/%x/logs.json", sha256.Sum256([]byte("/shop"))): "[" + strings.Join(inputs, ",") + "]",
	})
	adaptertest.Equal(t, "shown", []string{"cat ../vault/plan.md"}, store.Shown())
}
