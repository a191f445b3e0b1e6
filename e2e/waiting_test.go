package e2e

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"agentsync/e2e/lab"
	"agentsync/internal/model"
	"agentsync/internal/testkit/adaptertest"
)

// shell runs a command line with the agent's own tool.
func shell(a agent, line string, more map[string]any) lab.Turn {
	arguments := map[string]any{"command": line, "description": "Run it"}
	if a.name == codexCLI.name {
		arguments = map[string]any{"cmd": line}
	}
	maps.Copy(arguments, more)
	if a.name == codexCLI.name {
		return script("exec_command", arguments)[0]
	}
	return use(map[string]string{"claude": "Bash", "opencode": "bash", "gemini": "run_shell_command"}[a.name], arguments)
}

func TestTheNodeKnowsWhatEachAgentWaitsFor(t *testing.T) {
	const line = "touch ../marker"
	questions := map[string]any{"questions": []any{map[string]any{
		"id": "rate", "question": "Which rate?", "header": "Rate", "type": "choice", "multiSelect": false,
		"options": []any{map[string]any{"label": "19", "description": "Old"}, map[string]any{"label": "20", "description": "New"}},
	}}}
	forEach(t, allAgents, func(t *testing.T, a agent) {
		c := map[string]struct {
			start                []string
			dialog, questionTool string
			escalation           map[string]any
		}{
			"claude": {[]string{"claude", "--permission-mode=default"}, "Do you want to proceed?", "AskUserQuestion", nil},
			"codex": {
				slices.Concat(a.interactive, []string{"--no-daemon", "--ask-for-approval=on-request", "--enable=default_mode_request_user_input"}),
				"Would you like to run", "request_user_input", map[string]any{"sandbox_permissions": "require_escalated", "justification": "May I?"},
			},
			"opencode": {[]string{"opencode", "--prompt"}, "Allow once", "question", nil},
			"gemini":   {[]string{"gemini", "--prompt-interactive"}, "Allow once", "ask_user", nil},
		}[a.name]
		l := lab.New(t, a.name, "tmux", "perl")
		host := installed(t, l)
		host.Vars["OPENCODE_PERMISSION"] = `{"bash":"ask"}`
		cue := l.Model.Scene("Leave a marker.", shell(a, line, c.escalation))
		screen := host.Terminal(append(c.start, cue)...)
		awaitWait := func(shown, want string) {
			t.Helper()
			lab.Eventually(t, "a wait for "+want, func() bool {
				session := sessionOf(t, host, cue)
				return strings.Contains(screen(), shown) && session.Waiting && slices.Equal(session.WaitsFor, []string{want})
			})
		}
		answer := func(shown, key string) {
			t.Helper()
			pressUntil(t, host, key, func() bool { return !strings.Contains(screen(), shown) })
			lab.Eventually(t, "the wait to end", func() bool {
				session := sessionOf(t, host, cue)
				return session.State == model.StateIdle && !session.Waiting
			})
		}
		awaitWait(c.dialog, `permission to run "`+line+`"`)
		host.Run("agentsync", "node", "stop")
		adaptertest.Equal(t, "after a restart", []string{`permission to run "` + line + `"`}, sessionOf(t, host, cue).WaitsFor)
		answer(c.dialog, "Escape")

		host.Run("agentsync", "send", frozen)
		next := l.Model.Scene("Ask me", use(c.questionTool, questions))
		submit(t, l, host, screen, next)
		wantCount(t, l.Model.Requests(next)[0].Body, frozen, 1)
		awaitWait("New", `an answer to "Which rate?"`)
		answer("New", "Enter")

		// Most agents have no hook for a yes, and this command ends only when the test lets it.
		const slow = `perl -e 'select undef, undef, undef, 0.1 until -e "../go"'`
		submit(t, l, host, screen, l.Model.Scene("Take your time", shell(a, slow, c.escalation)))
		awaitWait(c.dialog, "permission to run "+strconv.Quote(slow))
		pressUntil(t, host, "Enter", func() bool { return !strings.Contains(screen(), c.dialog) })
		lab.Eventually(t, "the allowed call to be work", func() bool {
			session := sessionOf(t, host, cue)
			return session.State == model.StateWorking && !session.Waiting
		})
		host.Write("go", "")
	})
}
