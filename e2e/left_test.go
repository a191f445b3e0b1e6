package e2e

import (
	"strings"
	"testing"

	"agentsync/e2e/lab"
	"agentsync/internal/base/model"
	"agentsync/internal/core/api"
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
