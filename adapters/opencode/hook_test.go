package opencode_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agentsync/adapters"
	"agentsync/adapters/opencode"
	"agentsync/internal/model"
	"agentsync/internal/testkit/adaptertest"
)

type agent interface {
	adapters.Hooker
	adapters.Identifier
	adapters.Launcher
	adapters.Summariser
	adapters.Wirer
}

func newAgent(home string) agent { return opencode.New(adaptertest.Env(home)).(agent) }

var editCall = adapters.HookCall{Event: "before-tool", Payload: []byte(`{"session":"s","subagent":"child","cwd":"/repo",
	"tool":"edit","call":"c","args":{"filePath":"a.go","oldString":"x","newString":"y","replaceAll":true}}`)}

func TestHookBeforeAnEdit(t *testing.T) {
	a := newAgent(t.TempDir())
	event, err := a.ParseHook(editCall)
	adaptertest.Equal(t, "error", nil, err)
	adaptertest.Equal(t, "event", adapters.HookEvent{
		Phase: adapters.PhaseBeforeTool, Thread: model.ThreadID{Session: "s", Subagent: "child"}, Cwd: "/repo", CallID: "c", CanRefuse: true,
		Tool: "edit", Input: `{"filePath":"a.go","newString":"y","oldString":"x","replaceAll":true}`,
		Edits: []model.Edit{{Path: "/repo/a.go", Op: model.OpModify, CallID: "c", Patches: []model.Patch{{Old: "x", New: "y", All: true}}}},
	}, event)
	adaptertest.Equal(t, "answer", `{"refusal":"no"}`+"\n", a.AnswerHook(editCall, adapters.HookAnswer{Refusal: "no"}).Stdout)
}

func TestTheServersCallerIsTheOnlySessionCallingIt(t *testing.T) {
	a := newAgent(t.TempDir())
	for _, step := range []struct{ event, session, want string }{
		{"prompt", "one", ""},
		{"before-tool", "two", "two"},
		{"before-tool", "one", ""},
		{"after-tool", "two", "one"},
		{"idle", "one", ""},
		{"end", "one", ""},
	} {
		payload := fmt.Appendf(nil, `{"session":%q,"pid":%d,"tool":"agentsync_claim_paths","call":"c"}`, step.session, os.Getpid())
		_, err := a.ParseHook(adapters.HookCall{Event: step.event, Payload: payload})
		adaptertest.Equal(t, "error", nil, err)
		got, _ := a.Identify(adapters.Caller{MCP: true, Client: "opencode", Ancestors: []int{os.Getpid()}})
		adaptertest.Equal(t, fmt.Sprint("caller after ", step), step.want, got)
	}
}

func TestWiringPointsThePluginAtTheBinary(t *testing.T) {
	home := adaptertest.Home(t, map[string]string{".config/opencode/opencode.jsonc": "{}"})
	settings := newAgent(home).Wiring(adapters.Target{Binary: `C:\a b\agentsync.exe`, Vars: map[string]string{}}).Settings
	adaptertest.Equal(t, "settings file", "opencode.jsonc", filepath.Base(settings[0].File))
	if want := `const settings = {"binary":"C:\\a b\\agentsync.exe","vars":{}};`; !strings.Contains(settings[1].Value.(string), want) {
		t.Errorf("the plugin lacks %s", want)
	}
}

func FuzzHook(f *testing.F) { adaptertest.FuzzHook(f, newAgent(f.TempDir()), editCall) }

func FuzzSessionFile(f *testing.F) {
	adaptertest.Fuzz(f, opencode.New, filepath.Join(treeSample, "home"), dataDir+"/storage/session/p/s.json")
}
