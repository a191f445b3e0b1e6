package vscode_test

import (
	"path/filepath"
	"strings"
	"testing"

	"agentsync/adapters"
	"agentsync/adapters/vscode"
	"agentsync/internal/model"
	"agentsync/internal/testkit/adaptertest"
)

const (
	storage = ".config/Code/User/workspaceStorage/a1/"
	taxFile = "/home/dev/my shop/tax.go"
	create  = `{"hookEventName":"PreToolUse","sessionId":"s","tool_name":"create_file","tool_input":{"filePath":"/a.go","content":"x"}}`
)

// home holds chats that were written for these tests, after the editor's own.
var home, _ = filepath.Abs("testdata/home")

func load(dir string) *adaptertest.Store { return adaptertest.Load(vscode.New(adaptertest.Env(dir))) }

func TestContract(t *testing.T) { adaptertest.Contract(t, vscode.New, home) }

func TestLogOfChangesIsReplayed(t *testing.T) {
	s := load(home).Session(t, "log")
	adaptertest.Equal(t, "folder and title", [2]string{"/home/dev/my shop", "Tax rate"}, [2]string{s.Cwd, s.Title})
	adaptertest.Equal(t, "prompts", []string{"Raise the tax."}, s.Texts(model.EntryPrompt))
	adaptertest.Equal(t, "pictures", []model.Image{{MediaType: "image/png", Data: []byte("\x89PNG\r\n\x1a\n")}}, s.Entries[0].Images)
	adaptertest.Equal(t, "replies", []string{"I will look at `tax.go`.", "It is 20 now."}, s.Texts(model.EntryReply))
	adaptertest.Equal(t, "reads", []string{taxFile}, s.Texts(model.EntryRead))
	adaptertest.Equal(t, "edits", []model.Edit{
		{Path: taxFile, Op: model.OpModify, Patches: []model.Patch{{Old: "19", New: "20"}}},
		{Path: "/home/dev/my shop/b.go", From: "/home/dev/my shop/a.go", Op: model.OpRename},
	}, s.Edits())
	adaptertest.Equal(t, "commands", []model.Command{{CallID: "run", Line: "go test", Failed: true, Output: "FAIL"}}, s.Commands())
	adaptertest.Equal(t, "to-dos", []model.Todo{{Text: "Raise it", Done: true}}, s.Todos)
	adaptertest.Equal(t, "injected", []string{"[agentsync] 1 other session"}, s.Texts(model.EntryInjected))
	adaptertest.Equal(t, "last entry", model.EntryTurnEnd, s.Entries[len(s.Entries)-1].Kind)
}

func TestLogRewrittenAsOneLine(t *testing.T) {
	copied := adaptertest.CopyHome(t, home)
	store := load(copied)
	adaptertest.Write(t, filepath.Join(copied, storage, "chatSessions/log.jsonl"), `{"kind":0,"v":{"requests":[{"message":{"text":"Anew."}}]}}`+"\n")
	store.Refresh(vscode.New(adaptertest.Env(copied)))
	adaptertest.Equal(t, "entries", []model.Entry{{Kind: model.EntryPrompt, Text: "Anew."}}, store.Session(t, "log").Entries)
}

func TestDocumentOfAWindowWithoutAFolder(t *testing.T) {
	s := load(home).Session(t, "old")
	adaptertest.Equal(t, "folder", `c:\dev`, s.Cwd)
	adaptertest.Equal(t, "prompt", model.Entry{Kind: model.EntryPrompt, Text: "What is this?", Images: []model.Image{{MediaType: "image/png", Data: []byte{137, 80}}}}, s.Entries[0])
}

func TestLogOfEvents(t *testing.T) {
	s := load(home).Session(t, "events")
	adaptertest.Equal(t, "folder", "/home/dev/my shop", s.Cwd)
	adaptertest.Equal(t, "edits", []model.Edit{{Path: taxFile, Op: model.OpModify, CallID: "1", Patches: []model.Patch{{Old: "a", New: "b"}, {Old: "c", New: "d"}}}}, s.Edits())
}

func TestOnlyWhatCannotBeReadIsAProblem(t *testing.T) {
	for content, want := range map[string]string{
		`{"kind":0,"v":{"requests":[]}}`:             "",
		`{"kind":0,"v":{"requests":[{"turn":"x"}]}}`: "not in a known form",
		`{"kind":7}`: "line 1: a change of the unknown kind",
		`{"kind":0,"v":{"requests":[]}}` + "\n" + `{"kind":1,"k":["requests",9,"result"],"v":{}}`: "line 2: a change to a part",
	} {
		got := strings.Join(load(adaptertest.Home(t, map[string]string{storage + "chatSessions/s.jsonl": content + "\n"})).Problems(), "\n")
		if !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", content, got, want)
		}
	}
}

func TestLocations(t *testing.T) {
	for want, env := range map[string]adapters.Env{
		"/h/Library/Application Support/Code/User": {Home: "/h", GOOS: "darwin"},
		"/roaming/Code/User":                       {GOOS: "windows", Vars: map[string]string{"APPDATA": "/roaming"}},
		"/xdg/Code/User":                           {GOOS: "linux", Vars: map[string]string{"XDG_CONFIG_HOME": "/xdg"}},
		"/own":                                     {Location: "/own"},
	} {
		adaptertest.Equal(t, "root", want+"/workspaceStorage", filepath.ToSlash(vscode.New(env).Roots()[0].Path))
	}
}

func TestHookInstalledForAnotherAgent(t *testing.T) {
	adapter := vscode.New(adapters.Env{})
	call := adapters.HookCall{Event: "preToolUse", Payload: []byte(create)}
	owner := adapter.(adapters.HookOwner)
	if !owner.OwnsHook(call) || owner.OwnsHook(adapters.HookCall{Payload: []byte(`{"hook_event_name":"Stop","session_id":"s"}`)}) {
		t.Error("the caller is not told from the payload")
	}
	event, err := adapter.(adapters.Hooker).ParseHook(call)
	if err != nil {
		t.Fatal(err)
	}
	adaptertest.Equal(t, "event", adapters.HookEvent{
		Phase: adapters.PhaseBeforeTool, Thread: model.ThreadID{Session: "s"}, CanInform: true, CanRefuse: true,
		Tool: "create_file", Input: `{"content":"x","filePath":"/a.go"}`,
		Edits: []model.Edit{{Path: "/a.go", Op: model.OpCreate, After: new("x")}},
	}, event)
	// A permissionDecision here would approve the tool.
	adaptertest.Equal(t, "answer", `{"hookSpecificOutput":{"additionalContext":"x","hookEventName":"PreToolUse"}}`+"\n",
		adapter.(adapters.Hooker).AnswerHook(call, adapters.HookAnswer{Context: "x"}).Stdout)
}

func TestIdentify(t *testing.T) {
	identifier := vscode.New(adapters.Env{}).(adapters.Identifier)
	session, _ := identifier.Identify(adapters.Caller{Meta: map[string]any{"vscode.conversationId": "s"}})
	if _, guessed := identifier.Identify(adapters.Caller{Client: "Visual Studio Code"}); session != "s" || guessed {
		t.Errorf("got %q, and without an id %v", session, guessed)
	}
}

func TestWiring(t *testing.T) { adaptertest.Wiring(t, vscode.New, `{"sessionId":"s"}`) }

func FuzzChanges(f *testing.F) { adaptertest.Fuzz(f, vscode.New, home, storage+"chatSessions/s.jsonl") }

func FuzzDocument(f *testing.F) { adaptertest.Fuzz(f, vscode.New, home, storage+"chatSessions/s.json") }

func FuzzEvents(f *testing.F) {
	adaptertest.Fuzz(f, vscode.New, home, storage+"GitHub.copilot-chat/transcripts/s.jsonl")
}

func FuzzHook(f *testing.F) {
	adaptertest.FuzzHook(f, vscode.New(adapters.Env{}).(adapters.Hooker), adapters.HookCall{Payload: []byte(create)})
}
