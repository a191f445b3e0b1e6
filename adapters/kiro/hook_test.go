package kiro_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/tidwall/gjson"

	"agentsync/adapters"
	"agentsync/adapters/kiro"
	"agentsync/internal/model"
	"agentsync/internal/testkit/adaptertest"
)

type agent interface {
	adapters.Hooker
	adapters.Identifier
	adapters.Launcher
	adapters.Prober
	adapters.Wirer
}

func newAgent(home string) agent { return kiro.New(adaptertest.Env(home)).(agent) }

const failedDeletion = `{"session_id":"s","cwd":"/shop","tool_name":"delete_file","tool_input":{"path":"a"},"tool_response":{"success":false}}`

func TestHooks(t *testing.T) {
	a := newAgent(t.TempDir())
	for trigger, want := range map[string][]model.Edit{"PreToolUse": {{Path: "/shop/a", Op: model.OpDelete}}, "PostToolUse": nil} {
		event, err := a.ParseHook(adapters.HookCall{Event: trigger, Payload: []byte(failedDeletion)})
		adaptertest.Equal(t, "error", nil, err)
		adaptertest.Equal(t, trigger, want, event.Edits)
	}
	adaptertest.Equal(t, "refusal", adapters.HookOutput{Stderr: "no\n", Exit: 2}, a.AnswerHook(adapters.HookCall{}, adapters.HookAnswer{Refusal: "no"}))
}

func TestEveryWiredTriggerWorksWithoutAPayload(t *testing.T) {
	a := newAgent(t.TempDir())
	triggers := gjson.Get(a.Wiring(adapters.Target{Binary: "/bin/agentsync"}).Settings[1].Value.(string), "hooks.#.trigger").Array()
	adaptertest.Equal(t, "triggers", 5, len(triggers))
	for _, trigger := range triggers {
		event, err := a.ParseHook(adapters.HookCall{Event: trigger.Str, Vars: map[string]string{"KIRO_SESSION_ID": "s"}})
		if err != nil || event.Phase == adapters.PhaseOther || event.Thread.Session != "s" {
			t.Errorf("%s gives %+v, %v", trigger, event, err)
		}
	}
}

func TestLocksShowOpenSessions(t *testing.T) {
	a := newAgent(adaptertest.Home(t, map[string]string{
		".kiro/sessions/cli/open.lock":    fmt.Sprintf(`{"pid":%d}`, os.Getpid()),
		".kiro/sessions/cli/unknown.lock": "",
	}))
	adaptertest.Equal(t, "sessions", map[string]adapters.Liveness{"open": {Alive: true}}, a.Probe())
	caller, _ := a.Identify(adapters.Caller{MCP: true, Ancestors: []int{os.Getpid()}, Vars: map[string]string{"KIRO_SESSION_ID": "stale"}})
	adaptertest.Equal(t, "the server's caller", "open", caller)
}

func FuzzHook(f *testing.F) {
	adaptertest.FuzzHook(f, newAgent(f.TempDir()), adapters.HookCall{Event: "PreToolUse", Payload: []byte(failedDeletion)})
}

func TestAPromptHookWithoutItsPromptPassesNothingOn(t *testing.T) {
	for prompt, want := range map[string]bool{"Go": true, "": false} {
		event, _ := newAgent(t.TempDir()).ParseHook(adapters.HookCall{Event: "UserPromptSubmit", Payload: fmt.Appendf(nil, `{"session_id":"s","prompt":%q}`, prompt)})
		adaptertest.Equal(t, "informs", want, event.CanInform)
	}
}
