package trae_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"agentsync/adapters"
	"agentsync/adapters/trae"
	"agentsync/internal/model"
	"agentsync/internal/testkit/adaptertest"
)

const (
	window = ".config/Trae/User/workspaceStorage/w/"
	chats  = `{"list":[{"sessionId":"s","messages":[{"role":"user","content":"fix it"},
		{"role":"assistant","content":"","agentTaskContent":{"guideline":{"planItems":[{"thought":"First"},{"thought":"Done."}]}}}]}]}`
)

func newHome(t testing.TB, chats string) string {
	home := adaptertest.Home(t, map[string]string{window + "workspace.json": `{"folder":"file:///my%20shop"}`})
	db := adaptertest.Open(t, filepath.Join(home, window, "state.vscdb"), `CREATE TABLE ItemTable (key TEXT UNIQUE, value BLOB)`)
	db.Exec(`INSERT INTO ItemTable VALUES ('memento/icube-ai-agent-storage', ?)`, chats)
	db.Close()
	return home
}

func TestContract(t *testing.T) { adaptertest.Contract(t, trae.New, newHome(t, chats)) }

func TestOldChatsAreReadBesideAnEncryptedStore(t *testing.T) {
	home := newHome(t, chats)
	adaptertest.Write(t, filepath.Join(home, ".config/Trae CN/ModularData/ai-agent/database.db"), strings.Repeat("\x8f", 4096))
	store := adaptertest.Load(trae.New(adaptertest.Env(home)))
	session := store.Session(t, "s")
	adaptertest.Equal(t, "words", []string{"/my shop", "fix it", "Done."},
		slices.Concat([]string{session.Cwd}, session.Texts(model.EntryPrompt), session.Texts(model.EntryReply)))
	if problems := store.Problems(); len(problems) != 1 || !strings.Contains(problems[0], "found, encrypted") {
		t.Errorf("the problems are %q", problems)
	}
}

var edit = adapters.HookCall{Event: "PostToolUse", Payload: []byte(`{"session_id":"s","agent_id":"builder","cwd":"/shop",
	"tool_name":"Edit","tool_input":{"file_path":"a.go","old_string":"x","new_string":"y"}}`)}

func TestHooksAreTheSourceOfEdits(t *testing.T) {
	event, err := trae.New(adapters.Env{}).(adapters.Hooker).ParseHook(edit)
	adaptertest.Equal(t, "error", nil, err)
	adaptertest.Equal(t, "event", adapters.HookEvent{
		Phase: adapters.PhaseAfterTool, Thread: model.ThreadID{Session: "s"}, Cwd: "/shop",
		Tool: "Edit", Input: `{"file_path":"a.go","new_string":"y","old_string":"x"}`,
		Edits: []model.Edit{{Path: "/shop/a.go", Op: model.OpModify, Patches: []model.Patch{{Old: "x", New: "y"}}}},
	}, event)
}

func TestOnlyInstalledEditionsAreWired(t *testing.T) {
	home := adaptertest.Home(t, map[string]string{"Library/Application Support/Trae CN/User/settings.json": "{}"})
	var files []string
	for _, setting := range trae.New(adapters.Env{Home: home, GOOS: "darwin"}).(adapters.Wirer).Wiring(adapters.Target{}).Settings {
		files = append(files, filepath.ToSlash(strings.TrimPrefix(setting.File, home)))
	}
	adaptertest.Equal(t, "files", []string{"/Library/Application Support/Trae CN/User/mcp.json", "/.trae-cn/hooks.json"}, slices.Compact(files))
}

func FuzzOldChats(f *testing.F) {
	f.Add(chats)
	f.Fuzz(func(t *testing.T, chats string) {
		adapter := trae.New(adaptertest.Env(newHome(t, chats)))
		store := adaptertest.Load(adapter)
		store.Refresh(adapter)
		adaptertest.Same(t, adaptertest.Load(adapter), store)
	})
}

func FuzzHook(f *testing.F) {
	adaptertest.FuzzHook(f, trae.New(adapters.Env{}).(adapters.Hooker), edit)
}
