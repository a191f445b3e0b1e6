package e2e

import (
	"slices"
	"testing"

	"agentsync/e2e/lab"
	"agentsync/internal/api"
)

// Each agent runs commands that pass, fail, hide their status, and outlast their call or time.
func TestOnlyAStatusOfZeroThatWasSeenPasses(t *testing.T) {
	type input = map[string]any
	const passes, fails, hides, slow = "perl -e 0", "perl -e 'exit 3'", "perl -e 'exit 3' | cat", "perl -e 'sleep 50'"
	forEach(t, allAgents, func(t *testing.T, a agent) {
		want := map[string]string{
			passes: "passed", fails: "FAILED", hides: "not known (the line hides its exit status)", slow: "not known (left running)",
		}
		var turns []lab.Turn
		run := func(tool string, last input) {
			for _, line := range []string{passes, fails, hides} {
				turns = append(turns, use(tool, input{"command": line, "description": "Try it"}))
			}
			last["command"], last["description"] = slow, "Wait"
			turns = append(turns, use(tool, last))
		}
		start := a.headless
		switch a.name {
		case "claude":
			start = []string{"claude", "--allowedTools=Bash", "--print"}
			run("Bash", input{"timeout": 100})
		case "gemini":
			start = []string{"gemini", "--approval-mode=yolo", "--prompt"}
			run("run_shell_command", input{"is_background": true})
		case "opencode":
			run("bash", input{"timeout": 100})
			want[slow] = "not known (no exit status seen)"
		case "codex":
			start = []string{"codex", "exec", "--sandbox=read-only"}
			for _, line := range []string{passes, fails, hides, "touch denied"} {
				turns = append(turns, script("exec_command", input{"cmd": line})...)
			}
			delete(want, slow)
			want["touch denied"] = "FAILED"
		}
		l := lab.New(t, a.name, "perl")
		ann := l.Host("ann")
		t.Cleanup(func() { ann.Run("agentsync", "node", "stop") })
		cue := l.Model.Scene("Run the commands.", turns...)
		ann.Start(slices.Concat(start, []string{cue})...)
		awaitTurn(t, l, cue, len(turns))

		got := map[string]string{}
		lab.Eventually(t, "the reply to be on disk", func() bool {
			ref := sessionOf(t, ann, cue).Ref
			if ref == "" {
				return false
			}
			rounds := ask[api.Transcript](t, ann, "show", ref).Rounds
			for _, command := range rounds[0].Commands {
				got[command.Line] = command.Result()
			}
			return rounds[0].Reply != ""
		})
		for line, result := range want {
			if got[line] != result {
				t.Errorf("%s: got %q, want %q", line, got[line], result)
			}
		}
	})
}
