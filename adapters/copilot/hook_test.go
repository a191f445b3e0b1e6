package copilot_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"agentsync/adapters"
	"agentsync/adapters/copilot"
	"agentsync/internal/model"
	"agentsync/internal/testkit/adaptertest"
)

const edit = `"toolName":"edit","toolArgs":{"path":"tax.go","old_str":"19","new_str":"20"}`

var hooker = copilot.New(adapters.Env{}).(adapters.Hooker)

func hookCall(event, fields string) adapters.HookCall {
	return adapters.HookCall{Event: event, Payload: []byte(`{"sessionId":"s","cwd":"/shop",` + fields + `}`)}
}

func parse(t *testing.T, event, fields string) adapters.HookEvent {
	parsed, err := hooker.ParseHook(hookCall(event, fields))
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func TestToolHooks(t *testing.T) {
	before, after := parse(t, "preToolUse", edit), parse(t, "postToolUse", edit+`,"toolResult":{"resultType":"success"}`)
	want := []model.Edit{{Path: "/shop/tax.go", Op: model.OpModify, CallID: before.CallID, Patches: []model.Patch{{Old: "19", New: "20"}}}}
	adaptertest.Equal(t, "before", want, before.Edits)
	adaptertest.Equal(t, "after", want, after.Edits)
	adaptertest.Equal(t, "after a failure", nil, parse(t, "postToolUseFailure", edit).Edits)
	adaptertest.Equal(t, "may refuse", [2]bool{true, false}, [2]bool{before.CanRefuse, after.CanRefuse})
	adaptertest.Equal(t, "arguments as a string", "ls", parse(t, "preToolUse", `"toolName":"bash","toolArgs":"{\"command\":\"ls\"}"`).Command)
}

func TestASubagentsStopIsItsOwnAndCannotBeProlonged(t *testing.T) {
	want := adapters.HookEvent{Phase: adapters.PhaseStop, Thread: model.ThreadID{Session: "p", Subagent: "s"}, Cwd: "/shop"}
	adaptertest.Equal(t, "event", want, parse(t, "agentStop", `"parentAgentId":"p"`))
}

func TestAnswerHook(t *testing.T) {
	answer := func(event string, answer adapters.HookAnswer) string {
		return strings.TrimSpace(hooker.AnswerHook(adapters.HookCall{Event: event}, answer).Stdout)
	}
	adaptertest.Equal(t, "refusal", `{"permissionDecision":"deny","permissionDecisionReason":"x"}`, answer("preToolUse", adapters.HookAnswer{Refusal: "x"}))
	adaptertest.Equal(t, "stop", `{"decision":"block","reason":"x"}`, answer("agentStop", adapters.HookAnswer{Context: "x"}))
	adaptertest.Equal(t, "context", `{"additionalContext":"x"}`, answer("postToolUse", adapters.HookAnswer{Context: "x"}))
}

func TestCallsToAnotherAgentsHookAreOwnedAndIgnored(t *testing.T) {
	adapter := copilot.New(adaptertest.Env(adaptertest.Home(t, map[string]string{events: start})))
	for payload, want := range map[string]bool{
		`{"session_id":"s"}`: true, `{"session_id":"x","parent_agent_id":"s"}`: true, `{"session_id":"other"}`: false, `{}`: false,
	} {
		call := adapters.HookCall{Event: "PreToolUse", Payload: []byte(payload), Vars: map[string]string{"COPILOT_CLI": "1"}}
		adaptertest.Equal(t, payload, want, adapter.(adapters.HookOwner).OwnsHook(call))
	}
	adaptertest.Equal(t, "phase", adapters.PhaseOther, parse(t, "PreToolUse", edit).Phase)
}

func TestLocksShowWhoIsAliveAndWhoCalls(t *testing.T) {
	adapter := copilot.New(adaptertest.Env(adaptertest.Home(t, map[string]string{
		fmt.Sprintf(".copilot/session-state/open/inuse.%d.lock", os.Getpid()): "",
		".copilot/session-state/killed/inuse.2147483646.lock":                 "",
		events: start,
	})))
	adaptertest.Equal(t, "liveness", map[string]adapters.Liveness{"open": {Alive: true}, "killed": {}}, adapter.(adapters.Prober).Probe())
	vars := map[string]string{"COPILOT_AGENT_SESSION_ID": "s"}
	for want, caller := range map[string]adapters.Caller{
		"open": {Vars: vars, Ancestors: []int{os.Getpid()}, MCP: true, Client: "copilot-cli"},
		"s":    {Vars: vars},
		"":     {Vars: vars, MCP: true, Client: "other"},
	} {
		got, _ := adapter.(adapters.Identifier).Identify(caller)
		adaptertest.Equal(t, "caller", want, got)
	}
}

func TestWakingIsClaimedOnlyWithExperimentalFeatures(t *testing.T) {
	for settings, want := range map[string]bool{`{}`: false, `{"experimental":true}`: true} {
		adapter := copilot.New(adaptertest.Env(adaptertest.Home(t, map[string]string{".copilot/settings.json": settings})))
		wiring := adapter.(adapters.Wirer).Wiring(adapters.Target{})
		adaptertest.Equal(t, "wakes", want, wiring.Wakes)
		adaptertest.Equal(t, "advice", !want, strings.Contains(strings.Join(wiring.Remaining, " "), "experimental"))
	}
}

func TestWiring(t *testing.T) {
	adaptertest.Wiring(t, copilot.New, `{"sessionId":"s","notification_type":"permission_prompt","errorContext":"model_call"}`)
}

func FuzzHook(f *testing.F) { adaptertest.FuzzHook(f, hooker, hookCall("preToolUse", edit)) }
