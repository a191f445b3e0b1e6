package cline_test

import (
	"path/filepath"
	"testing"

	"agentsync/adapters"
	"agentsync/adapters/cline"
	"agentsync/internal/model"
	"agentsync/internal/testkit/adaptertest"
)

const (
	taskID  = "1770000000000"
	history = ".config/Code/User/globalStorage/saoudrizwan.claude-dev/tasks/" + taskID + "/api_conversation_history.json"
	write   = `{"taskId":"t","workspaceRoots":["/shop"],"postToolUse":{"toolName":"write_to_file","parameters":{"path":"a.go","content":"x"},"success":true}}`
)

// home holds conversations that were written for these tests, from the formats' descriptions.
var home, _ = filepath.Abs("testdata/home")

func load(dir string) *adaptertest.Store { return adaptertest.Load(cline.New(adaptertest.Env(dir))) }

func TestContract(t *testing.T) { adaptertest.Contract(t, cline.New, home) }

func TestSessionOfTheCommandLine(t *testing.T) {
	s := load(home).Session(t, "cli")
	adaptertest.Equal(t, "folder and title", [2]string{"/shop", "Tax rate"}, [2]string{s.Cwd, s.Title})
	adaptertest.Equal(t, "prompts", []string{"Raise the tax."}, s.Texts(model.EntryPrompt))
	adaptertest.Equal(t, "pictures", 1, len(s.Entries[0].Images))
	adaptertest.Equal(t, "reads", []string{"/shop/tax.go"}, s.Texts(model.EntryRead))
	adaptertest.Equal(t, "edits", []model.Edit{{Path: "/shop/tax.go", Op: model.OpModify, CallID: "2", Patches: []model.Patch{{Old: "19", New: "20"}}}}, s.Edits())
	if commands := s.Commands(); len(commands) != 1 || commands[0].Line != "go test" || !commands[0].Failed {
		t.Errorf("got the commands %+v", commands)
	}
	adaptertest.Equal(t, "turn ends", 1, len(s.Of(model.EntryTurnEnd)))
	adaptertest.Equal(t, "subagent", []model.Entry{
		{Kind: model.EntryEdit, Edit: &model.Edit{Path: "/shop/new.go", Op: model.OpCreate, CallID: "1", After: new("package tax")}},
	}, s.Subagents[0].Entries)
}

func TestTaskWithCallsInItsText(t *testing.T) {
	s := load(home).Session(t, taskID)
	adaptertest.Equal(t, "prompts", []string{"Fix @/tax.go", "Edit tax.go instead.", "Thanks."}, s.Texts(model.EntryPrompt))
	adaptertest.Equal(t, "pictures", 1, len(s.Entries[0].Images))
	adaptertest.Equal(t, "replies", []string{"Reading.", "It is 20 now."}, s.Texts(model.EntryReply))
	adaptertest.Equal(t, "reads", []string{"/shop/notes.md"}, s.Texts(model.EntryRead))
	adaptertest.Equal(t, "edits", []model.Edit{{Path: "/shop/tax.go", Op: model.OpModify, Patches: []model.Patch{{Old: "19\n", New: "20\n"}}}}, s.Edits())
	adaptertest.Equal(t, "the edit's round", model.EntryEdit, s.Rounds()[1].Entries[0].Kind)
	adaptertest.Equal(t, "the edit's time", 1770000000005, s.Rounds()[1].Entries[0].Time.UnixMilli())
	adaptertest.Equal(t, "to-dos", []model.Todo{{Text: "Raise it", Done: true}, {Text: "Test it"}}, s.Todos)
	adaptertest.Equal(t, "injected", 1, len(s.Of(model.EntryInjected)))
}

func TestTaskOfTheFork(t *testing.T) {
	store := load(home)
	s := store.Session(t, "fork")
	adaptertest.Equal(t, "prompts", []string{"Add a discount."}, s.Texts(model.EntryPrompt))
	adaptertest.Equal(t, "edits", []model.Edit{
		{Path: "/shop/discount.go", Op: model.OpCreate, CallID: "1", After: new("package tax")},
		{Path: "/shop/tax.go", Op: model.OpModify, CallID: "2", Patches: []model.Patch{{Old: "19\n", New: "20\n"}}},
	}, s.Edits())
	adaptertest.Equal(t, "subtask", model.ThreadID{Session: "fork", Subagent: "child"}, s.Subagents[0].ID)
	adaptertest.Equal(t, "sessions", 3, len(store.Sessions()))
}

func TestFolderFromTheModelsContext(t *testing.T) {
	s := load(adaptertest.Home(t, map[string]string{
		history: `[{"role":"user","content":"<task>Hi</task><environment_details># Current Working Directory (c:/a (b)) Files</environment_details>"}]`,
	})).Session(t, taskID)
	adaptertest.Equal(t, "folder", `c:\a (b)`, s.Cwd)
}

func TestHalfWrittenFileKeepsTheLastGoodRead(t *testing.T) {
	copied := adaptertest.CopyHome(t, home)
	store := load(copied)
	want := store.Session(t, taskID)
	adaptertest.Write(t, filepath.Join(copied, history), `[{"role":"user","con`)
	store.Refresh(cline.New(adaptertest.Env(copied)))
	adaptertest.Equal(t, "session", want, store.Session(t, taskID))
	adaptertest.Equal(t, "problems", 1, len(store.Problems()))
}

func TestUnknownFormatIsAProblem(t *testing.T) {
	for _, content := range []string{`{"turns":[]}`, `[{"by":"person"},{"by":"model"}]`} {
		adaptertest.Equal(t, content, 1, len(load(adaptertest.Home(t, map[string]string{history: content})).Problems()))
	}
}

func TestLocations(t *testing.T) {
	for path, env := range map[string]adapters.Env{
		"/c/data/sessions/s/s.json":     {Vars: map[string]string{"CLINE_DIR": "/c"}},
		"/d/sessions/s/s.json":          {Vars: map[string]string{"CLINE_DIR": "/c", "CLINE_DATA_DIR": "/d"}},
		"/e/s/s.messages.json":          {Vars: map[string]string{"CLINE_SESSION_DATA_DIR": "/e"}},
		"/own/tasks/1/ui_messages.json": {Location: "/own"},
		"/h/Library/Application Support/VSCodium/User/globalStorage/saoudrizwan.claude-dev/tasks/1/ui_messages.json": {Home: "/h", GOOS: "darwin"},
		"/h/AppData/Roaming/Code/User/globalStorage/saoudrizwan.claude-dev/tasks/1/ui_messages.json":                 {Home: "/h", GOOS: "windows"},
	} {
		if _, ok := cline.New(env).Claim(filepath.FromSlash(path)); !ok {
			t.Errorf("%s is not claimed", path)
		}
	}
}

func TestHook(t *testing.T) {
	hooker := cline.New(adaptertest.Env(home)).(adapters.Hooker)
	call := adapters.HookCall{Event: "PostToolUse", Payload: []byte(write)}
	event, err := hooker.ParseHook(call)
	if err != nil {
		t.Fatal(err)
	}
	adaptertest.Equal(t, "event", adapters.HookEvent{
		Phase: adapters.PhaseAfterTool, Thread: model.ThreadID{Session: "t"}, Cwd: "/shop", CallID: event.CallID, CanInform: true,
		Edits: []model.Edit{{Path: "/shop/a.go", Op: model.OpModify, CallID: event.CallID, After: new("x")}},
	}, event)
	adaptertest.Equal(t, "answer", `{"cancel":false,"contextModification":"x"}`+"\n", hooker.AnswerHook(call, adapters.HookAnswer{Context: "x"}).Stdout)
	if event, _ := hooker.ParseHook(adapters.HookCall{Event: "PostToolUse", Payload: []byte(`{"taskId":"cli"}`)}); event.CanInform {
		t.Error("a message would be lost on the command-line program, which drops context")
	}
}

func TestOnlySessionsOfTheCommandLineResume(t *testing.T) {
	launcher := cline.New(adaptertest.Env(home)).(adapters.Launcher)
	adaptertest.Equal(t, "session", []string{"cline", "--id", "cli"}, launcher.Resume("cli"))
	adaptertest.Equal(t, "task", nil, launcher.Resume(taskID))
}

func TestWiring(t *testing.T) {
	adaptertest.Wiring(t, cline.New, `{"taskId":"t","notification":{"source":"tool"}}`)
}

func FuzzTask(f *testing.F) { adaptertest.Fuzz(f, cline.New, home, history) }

func FuzzSession(f *testing.F) {
	adaptertest.Fuzz(f, cline.New, home, ".cline/data/sessions/s/s.messages.json")
}

func FuzzHook(f *testing.F) {
	adaptertest.FuzzHook(f, cline.New(adaptertest.Env(home)).(adapters.Hooker), adapters.HookCall{Event: "PostToolUse", Payload: []byte(write)})
}
