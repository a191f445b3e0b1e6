package teams

import (
	"maps"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"agentsync/adapters"
	"agentsync/internal/demo"
	"agentsync/internal/testkit/testbed"
)

// with is a host whose commands have one more variable. It shares the node.
func with(h *testbed.Host, name, value string) *testbed.Host {
	changed := h.In(h.Dir)
	changed.Host = &demo.Host{Name: h.Name, Home: h.Home, Program: h.Program, Vars: maps.Clone(h.Vars)}
	changed.Vars[name] = value
	return changed
}

func TestACommandThatSharesRefusesAnAgentWithNoHookToHelp(t *testing.T) {
	bed := newBed(t)
	hub := bed.Hub()
	ann := member(bed, hub, "ann", "--level", "edits")
	for _, mark := range []string{
		"CLAUDE_CODE_SESSION_ID", "CLAUDECODE", "CODEX_THREAD_ID", "GEMINI_CLI", "OPENCODE", "CURSOR_AGENT",
		"COPILOT_AGENT_SESSION_ID", "QWEN_CODE_SESSION_ID", "COPILOT_AGENT", "TRAE_AI_SHELL_ID", "WINDSURF_CASCADE_TERMINAL",
	} {
		wantFailure(t, with(ann, mark, "1").Try("share", "--code"), "their own terminal")
	}
	agent := with(ann, "CODEX_THREAD_ID", "1")
	for _, args := range [][]string{
		{"share", "--level", "transcripts"}, {"share", "--admit", "bob", "--yes"}, {"share", "--dry-run=false"},
		{"join", hub.Invite("ann"), "--yes"}, {"link", "devbox", "--ssh", "false"}, {"link", "--accept"}, {"invite"},
	} {
		wantFailure(t, agent.Try(args...), "their own terminal")
	}
	wantFailure(t, with(hub.Host, "CODEX_THREAD_ID", "1").Try("invite", "eve"), "their own terminal")
	agent.Run("share", "--dry-run")
	agent.Run("invite", "--list")
	if share := hosts(ann).Shares[0]; share.Level != "edits" || share.Code {
		t.Errorf("the share has changed: %+v", share)
	}
}

func TestAnApprovalIsGoodForOneRunOfTheCommandThatWasAskedAbout(t *testing.T) {
	bed := newBed(t)
	ann := member(bed, bed.Hub(), "ann")
	session := ann.Session("claude", "Share the code")
	const line = "agentsync share --code"
	args, payload := session.HookCall(adapters.HookEvent{Phase: adapters.PhaseBeforeTool, CallID: "1", Command: line})
	asked := gjson.Get(ann.Pipe(string(payload), args...).Stdout, "hookSpecificOutput.updatedInput.command").Str
	code := strings.TrimSuffix(strings.TrimPrefix(asked, "export "+adapters.ApprovalVariable+"="), "; "+line)

	agent := with(ann, "CLAUDE_CODE_SESSION_ID", session.ID)
	approved := with(agent, adapters.ApprovalVariable, code)
	wantFailure(t, agent.Try("share", "--code"), "their own terminal") // the person said no, and the next hook was late
	wantFailure(t, with(agent, adapters.ApprovalVariable, "yes").Try("share", "--code"), "their own terminal")
	wantFailure(t, approved.Try("invite"), "their own terminal")
	approved.Run("share", "--code")
	wantFailure(t, approved.Try("share", "--level", "transcripts"), "their own terminal")
}

func TestALateHookStopsAnAgentThatUsesAnEditorsTerminal(t *testing.T) {
	bed := newBed(t)
	ann := member(bed, bed.Hub(), "ann")
	const payload = `{"trajectory_id":"t","tool_info":{"command_line":"agentsync share --code"}}`
	testbed.WantText(t, ann.Pipe(payload, "hook", "windsurf", "pre_run_command").Stderr, "their own terminal")
	ann.Run("share") // the hook was in time, so this is the person

	late := with(ann, "AGENTSYNC_HOOK_PATIENCE", "1ns")
	testbed.Eventually(t, "a hook that is late", func() bool {
		return late.Pipe(payload, "hook", "windsurf", "pre_run_command").Exit == 0 && strings.Contains(
			ann.Try("invite").Stderr, "an agent has just tried")
	})
	wantFailure(t, ann.Try("share", "--code"), "an agent has just tried")
}
