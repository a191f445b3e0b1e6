package e2e

import (
	"slices"
	"strings"
	"testing"

	"agentsync/e2e/lab"
	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/testkit/adaptertest"
)

// awaitState waits for the state of the session that began with a cue.
func awaitState(t *testing.T, host *lab.Host, cue string, state model.State) {
	t.Helper()
	lab.Eventually(t, "the session to be "+string(state), func() bool { return sessionOf(t, host, cue).State == state })
}

// slash types a command of the agent's own, and enters it until it has its effect.
func slash(t *testing.T, host *lab.Host, screen func() string, command string, done func() bool) {
	t.Helper()
	host.Press(command)
	lab.Eventually(t, "the command to be typed", func() bool { return strings.Contains(screen(), command) })
	pressUntil(t, host, "Enter", done)
}

func TestACodexConversationThatWasLeftIsNotWoken(t *testing.T) {
	l := lab.New(t, codexCLI.name, "tmux")
	host := installed(t, l)
	first, second := l.Model.Scene("Say hello.", lab.Turn{Text: "Hello there."}), l.Model.Scene("Start over", lab.Turn{Text: "Anew."})
	screen := host.Terminal(append(codexCLI.interactive, first)...)
	is := func(cue string, state model.State) func() bool {
		return func() bool { return sessionOf(t, host, cue).State == state }
	}
	awaitState(t, host, first, model.StateIdle)
	left := sessionOf(t, host, first)

	slash(t, host, screen, "/new", is(first, model.StateEnded))
	sent := ask[api.MessageList](t, host, "send", "--to", left.Ref, "--wake", frozen)
	adaptertest.Equal(t, "outlook", api.OutlookReplaced, sent.Messages[0].Outlook)
	submit(t, l, host, screen, second)
	wantCount(t, l.Model.Requests(second)[0].Body, frozen, 1)
	wantCount(t, l.Model.Last(first), frozen, 0)
	awaitState(t, host, second, model.StateIdle)

	slash(t, host, screen, "/resume "+left.ID, is(second, model.StateEnded))
	awaitState(t, host, first, model.StateIdle)
}

// editInTerminal has an agent edit a file, and leaves it at its prompt.
func editInTerminal(t *testing.T, l *lab.Lab, host *lab.Host, a agent) (cue string, screen func() string) {
	t.Helper()
	cue = l.Model.Scene("Start from a fee.", append(a.edit(host, startLine, "\tsum := 99"), lab.Turn{Text: "The fee is in."})...)
	screen = host.Terminal(slices.Concat([]string{"sh", "-c", `"$@"; exec cat`, "sh"}, a.interactive, []string{cue})...) // it may outlast the agent
	lab.Eventually(t, "the edit", func() bool { return strings.Contains(screen(), "The fee is in.") })
	awaitState(t, host, cue, model.StateIdle)
	return cue, screen
}

// wantGuarded has another session try to discard the edit of editInTerminal.
func wantGuarded(t *testing.T, l *lab.Lab, host *lab.Host) {
	t.Helper()
	cue := l.Model.Scene("Tidy up.", shell(claudeCode, "git reset --hard", nil))
	host.Run("claude", "--allowedTools=Bash", "--print", cue)
	wantCount(t, l.Model.Last(cue), "would also discard", 1)
	wantCount(t, host.Read("shop/cart/cart.go"), "sum := 99", 1)
}

// awaitFork waits for a session that is listed as a fork of another.
func awaitFork(t *testing.T, host *lab.Host, parent string) {
	t.Helper()
	lab.Eventually(t, "the fork", func() bool {
		return slices.ContainsFunc(ask[api.Listing](t, host, "list").Sessions, func(s model.Session) bool { return s.ForkedFrom == parent })
	})
}

func TestWorkStaysGuardedWhenItsTerminalMovesOn(t *testing.T) {
	for command, a := range map[string]agent{"clear": claudeCode, "branch": claudeCode, "new": codexCLI} {
		t.Run(a.name+" "+command, func(t *testing.T) {
			l := lab.New(t, a.name, claudeCode.name, "tmux")
			host := installed(t, l)
			cue, screen := editInTerminal(t, l, host, a)
			slash(t, host, screen, "/"+command, func() bool { return sessionOf(t, host, cue).ReplacedBy != "" })
			wantGuarded(t, l, host)
		})
	}
}

func TestACodexConversationStaysOpenBesideASideChat(t *testing.T) {
	l := lab.New(t, codexCLI.name, claudeCode.name, "tmux")
	host := installed(t, l)
	cue, screen := editInTerminal(t, l, host, codexCLI)
	ref := sessionOf(t, host, cue).Ref
	slash(t, host, screen, "/side", func() bool { return strings.Contains(screen(), "Ask a follow-up question") })
	awaitFork(t, host, ref)

	wantGuarded(t, l, host)
	sent := ask[api.MessageList](t, host, "send", "--to", ref, frozen).Messages[0]
	adaptertest.Equal(t, "recipient", ref, sent.To)
	adaptertest.Equal(t, "outlook", api.OutlookIdle, sent.Outlook)
}

func TestAClaudeCodeConversationIsFollowedIntoTheBackground(t *testing.T) {
	for way, key := range map[string]string{"command": "Enter", "arrow": "Left"} {
		t.Run(way, func(t *testing.T) {
			l := lab.New(t, claudeCode.name, "tmux")
			host := installed(t, l)
			cue, screen := editInTerminal(t, l, host, claudeCode)
			t.Cleanup(func() { host.Run("claude", "daemon", "stop", "--any") })
			former := sessionOf(t, host, cue).Ref
			host.Run("agentsync", "claim", "--session", former, "cart/**")
			if way == "command" {
				host.Press("/background")
				lab.Eventually(t, "the command to be typed", func() bool { return strings.Contains(screen(), "/background") })
			}
			host.Press(key)
			var moved model.Session
			lab.Eventually(t, "the new id, under the same prompt", func() bool {
				moved = sessionOf(t, host, cue)
				return moved.Ref != former && moved.Live()
			})

			wantGuarded(t, l, host)
			wantCount(t, host.Run("agentsync", "claim", "--json"), moved.Ref, 1)
			l.Model.Mention(frozen, lab.Turn{Text: "Noted."})
			sent := ask[api.MessageList](t, host, "send", "--to", former, "--wake", frozen).Messages[0]
			adaptertest.Equal(t, "recipient", moved.Ref, sent.To)
			awaitTurn(t, l, frozen, 0)
		})
	}
}

func TestGeminiIsIdleAfterEscStopsOneOfTwoCalls(t *testing.T) {
	l := lab.New(t, geminiCLI.name, "tmux")
	host := installed(t, l)
	both := shell(geminiCLI, "true", nil)
	both.Also = shell(geminiCLI, "touch ../began; tail -f /dev/null", map[string]any{"wait_for_previous": true}).Tool
	cue := l.Model.Scene("Run both.", both)
	host.Terminal("gemini", "--yolo", "-i", cue)
	lab.Eventually(t, "the second call", func() bool { return host.Run("find", "..", "-maxdepth", "1", "-name", "began") != "" })
	awaitState(t, host, cue, model.StateWorking)
	host.Press("Escape")
	awaitState(t, host, cue, model.StateIdle)
}

func TestGeminiLosesNoMailToAFailureAResumeOrAClear(t *testing.T) {
	const resumed, failed, cleared = "For the resume.", "For the failed call.", "For the clear."
	l := lab.New(t, geminiCLI.name, "tmux")
	host := installed(t, l)
	first := l.Model.Scene("Say hello.", lab.Turn{Text: "Hello there."})
	screen := host.Terminal("sh", "-c", `gemini --yolo -i "$0"; clear; until [ -e ../go ]; do sleep 0.1; done; exec gemini --yolo --resume latest`, first)
	awaitIdle := func(shown string) {
		t.Helper()
		lab.Eventually(t, shown, func() bool { return strings.Contains(screen(), shown) })
		awaitState(t, host, first, model.StateIdle)
	}
	awaitIdle("Hello there.")
	ref := sessionOf(t, host, first).Ref
	submit(t, l, host, screen, l.Model.Scene("This fails", lab.Turn{Fail: true}))
	awaitIdle("API Error")
	isEnded := func() bool { return sessionOf(t, host, first).State == model.StateEnded }
	slash(t, host, screen, "/quit", isEnded)

	host.Run("agentsync", "send", "--to", ref, resumed)
	lab.Eventually(t, "the screen to be cleared", func() bool { return !strings.Contains(screen(), "Hello there.") })
	host.Write("go", "")
	awaitIdle("Hello there.")
	read, sent := use("read_file", map[string]any{"file_path": "missing.go"}), make(chan struct{})
	read.After = sent
	next := l.Model.Scene("Read it", read, shell(geminiCLI, "ls", nil), lab.Turn{Text: "It is missing."})
	submit(t, l, host, screen, next)
	host.Run("agentsync", "send", "--to", ref, failed)
	close(sent)
	awaitIdle("It is missing.")
	wantCount(t, l.Model.Requests(next)[0].Body, resumed, 1)
	wantCount(t, l.Model.Requests(next)[2].Body, failed, 1)
	adaptertest.Equal(t, "rounds", 3, sessionOf(t, host, first).Rounds)

	host.Run("agentsync", "send", "--to", ref, cleared)
	slash(t, host, screen, "/clear", isEnded)
	last := l.Model.Scene("Start over", lab.Turn{Text: "Anew."})
	submit(t, l, host, screen, last)
	wantCount(t, l.Model.Last(last), cleared, 1)
}
