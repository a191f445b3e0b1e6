package copilot_test

import (
	"path/filepath"
	"strings"
	"testing"

	"agentsync/adapters"
	"agentsync/adapters/copilot"
	"agentsync/internal/model"
	"agentsync/internal/testkit/adaptertest"
)

const (
	events = ".copilot/session-state/s/events.jsonl"
	start  = `{"type":"session.start","data":{"sessionId":"s","context":{"cwd":"/shop"}}}` + "\n"
	prompt = `{"type":"user.message","data":{"content":"Fix it."}}` + "\n"
)

var sample = adaptertest.Sample("copilot")

func load(t *testing.T, files map[string]string) *adaptertest.Store {
	return adaptertest.Load(copilot.New(adaptertest.Env(adaptertest.Home(t, files))))
}

func session(t *testing.T, lines ...string) adaptertest.Session {
	return load(t, map[string]string{events: start + strings.Join(lines, "\n") + "\n"}).Session(t, "s")
}

func TestContract(t *testing.T) { adaptertest.Contract(t, copilot.New, filepath.Join(sample, "home")) }

func TestRecordedSessions(t *testing.T) {
	store := adaptertest.Expected(t, copilot.New, sample)
	s := store.Session(t, "106eae17-4dcc-4647-81ef-c6c9c4699044")
	adaptertest.Equal(t, "title", "Total ignores quantity. Fix it.", s.Title)
	adaptertest.Equal(t, "last to-do", model.Todo{Text: "Write tests"}, s.Todos[len(s.Todos)-1])
	adaptertest.Equal(t, "picture", "\x89PNG", string(s.Entries[0].Images[0].Data[:4]))
	adaptertest.Equal(t, "turn ends", 2, len(s.Of(model.EntryTurnEnd)))
	adaptertest.Equal(t, "subagent's edit", "/home/dev/shop/web/price.ts", s.Subagents[0].Edits()[0].Path)
	patched := store.Session(t, "b51bdd50-46e6-4b8a-b98b-86e9448e491e").Edits()
	adaptertest.Equal(t, "a patch's operations", []model.Op{model.OpModify, model.OpCreate}, []model.Op{patched[0].Op, patched[1].Op})
	adaptertest.Equal(t, "summary", []string{"Done."}, store.Session(t, "eaa8750f-4d25-429f-8ae6-6e8f9e78139d").Texts(model.EntryCompaction))
}

func TestHookTextIsInjectedAndNoPrompt(t *testing.T) {
	s := session(t,
		`{"type":"hook.end","data":{"hookType":"sessionStart","output":{"additionalContext":"[agentsync] a"}}}`,
		`{"type":"user.message","data":{"content":"Go.","transformedContent":"Go.\n[agentsync] b"}}`,
		`{"type":"user.message","data":{"content":"[agentsync] c","transformedContent":"<now/>[agentsync] c"}}`,
		`{"type":"user.message","data":{"content":"A skill's text","source":"skill-review"}}`)
	adaptertest.Equal(t, "prompts", []string{"Go."}, s.Texts(model.EntryPrompt))
	adaptertest.Equal(t, "injected", []string{"[agentsync] a", "[agentsync] b", "[agentsync] c"}, s.Texts(model.EntryInjected))
}

func TestToolsAfterAChangeOfDirectory(t *testing.T) {
	s := session(t, `{"type":"session.context_changed","data":{"cwd":"/other"}}`,
		`{"type":"tool.execution_start","data":{"toolCallId":"1","toolName":"apply_patch","arguments":"*** Begin Patch\n*** Update File: a\n*** Move to: b\n*** End Patch"}}`,
		`{"type":"tool.execution_start","data":{"toolCallId":"2","toolName":"bash","arguments":{"command":"make"}}}`,
		`{"type":"tool.execution_complete","data":{"toolCallId":"2","success":true,"shellExecution":{"exitCode":2},"result":{"content":"no rule"}}}`,
		`{"type":"tool.execution_complete","data":{"toolCallId":"1","success":true,"fileEdits":[{"path":"/other/a","kind":"delete"},{"path":"/c","kind":"edit"}]}}`)
	adaptertest.Equal(t, "folder", "/shop", s.Cwd)
	adaptertest.Equal(t, "edits", []model.Edit{{Path: "/other/b", From: "/other/a", Op: model.OpRename, CallID: "1"}, {Path: "/c", Op: model.OpModify, CallID: "1"}}, s.Edits())
	adaptertest.Equal(t, "commands", []model.Command{{CallID: "2", Line: "make", Failed: true, Output: "no rule"}}, s.Commands())
}

func TestForkHasOnlyItsOwnRounds(t *testing.T) {
	const parent = "5e57fd70-32a3-42ec-8c0c-38ecf1dc0c2e"
	s := session(t, `{"type":"session.start","timestamp":"2026-01-02T00:00:00Z"}`,
		`{"type":"user.message","timestamp":"2026-01-01T00:00:00Z","data":{"content":"Inherited."}}`,
		`{"type":"session.info","timestamp":"2026-01-02T00:00:01Z","data":{"infoType":"fork","message":"Forked from \"a\" (`+parent+`) as \"b\" (s)."}}`,
		`{"type":"user.message","timestamp":"2026-01-01T23:00:00Z","data":{"content":"Own, after the clock was set back."}}`)
	adaptertest.Equal(t, "prompts", []string{"Own, after the clock was set back."}, s.Texts(model.EntryPrompt))
	adaptertest.Equal(t, "parent", parent, s.ForkedFrom)
}

func TestTitleInEachFormOfYAML(t *testing.T) {
	for yaml, want := range map[string]string{
		"user_named: x\r\nname: Fix it\r\nid: s": "Fix it",
		"name: 'It''s: done'":                    "It's: done",
		`name: "a \"b\""`:                        `a "b"`,
		"name: |-\n  one\n\n  two\nid: s":        "one two",
		"name:\nsummary: Older":                  "Older",
	} {
		s := load(t, map[string]string{events: prompt, ".copilot/session-state/s/workspace.yaml": yaml}).Session(t, "s")
		adaptertest.Equal(t, yaml, want, s.Title)
	}
}

func TestSessionFromBeforeFolders(t *testing.T) {
	s := load(t, map[string]string{".copilot/session-state/old.jsonl": prompt}).Session(t, "old")
	adaptertest.Equal(t, "prompts", []string{"Fix it."}, s.Texts(model.EntryPrompt))
}

func TestOnlyAnUnknownFormatIsAProblem(t *testing.T) {
	adaptertest.Equal(t, "of an unused session", nil, load(t, map[string]string{events: start}).Problems())
	if problems := load(t, map[string]string{events: start + `{"type":"chat.turn"}` + "\n"}).Problems(); len(problems) != 1 || !strings.HasSuffix(problems[0], "chat.turn") {
		t.Errorf("got %q", problems)
	}
}

func TestLocations(t *testing.T) {
	for want, env := range map[string]adapters.Env{
		"/h/.copilot/session-state": {Home: "/h"},
		"/c/session-state":          {Vars: map[string]string{"COPILOT_HOME": "/c"}},
		"/own/session-state":        {Location: "/own", Vars: map[string]string{"COPILOT_HOME": "/c"}},
	} {
		adaptertest.Equal(t, "root", want, filepath.ToSlash(copilot.New(env).Roots()[0].Path))
	}
}

func FuzzEvents(f *testing.F) {
	adaptertest.Fuzz(f, copilot.New, filepath.Join(sample, "home"), events)
}

func FuzzWorkspace(f *testing.F) {
	adaptertest.Fuzz(f, copilot.New, filepath.Join(sample, "home"), ".copilot/session-state/s/workspace.yaml")
}
