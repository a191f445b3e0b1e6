package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"agentsync/adapters"
	"agentsync/e2e/lab"
	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/testkit/adaptertest"
)

func TestIdleSessionIsWokenOrToldAtTheNextPrompt(t *testing.T) {
	const urgent, patient = "The tax has changed.", "The fee can wait."
	forEach(t, []agent{claudeCode, codexCLI, openCode}, func(t *testing.T, a agent) {
		l := lab.New(t, a.name, "tmux")
		host := installed(t, l)
		cue := l.Model.Scene("Say hello.", lab.Turn{Text: "Hello there."}, lab.Turn{Text: "I am awake."})
		launch := a.construct(adaptertest.Env(host.Home)).(adapters.Launcher).Launch(cue)
		screen := host.Terminal(append(a.interactive, launch[1:]...)...)
		awaitIdle := func(answer string) {
			t.Helper()
			lab.Eventually(t, "the answer "+answer, func() bool {
				return strings.Contains(screen(), answer) && sessionOf(t, host, cue).State == model.StateIdle
			})
		}
		awaitIdle("Hello there.")
		ref := sessionOf(t, host, cue).Ref

		host.Run("agentsync", "send", "--to", ref, "--wake", urgent)
		awaitIdle("I am awake.")
		wantCount(t, l.Model.Last(cue), urgent, 1)
		lab.Eventually(t, "the message to be seen", func() bool { return strings.Contains(host.Run("agentsync", "inbox"), string(model.Seen)) })
		adaptertest.Equal(t, "prompts", 1, sessionOf(t, host, cue).Rounds)

		host.Run("agentsync", "send", "--to", ref, patient)
		next := l.Model.Scene("Anything new", lab.Turn{Text: "There is news."})
		submit(t, l, host, screen, next)
		wantCount(t, l.Model.Requests(next)[0].Body, patient, 1)
		awaitIdle("There is news.")

		// Each woken turn has used up a hook that waited, and ends without the hook that would start the next.
		wake := func(words string, next lab.Turn) {
			t.Helper()
			l.Model.Mention(words, next)
			host.Run("agentsync", "send", "--to", ref, "--wake", words)
			awaitTurn(t, l, words, 0)
		}
		wake("This turn fails.", lab.Turn{Fail: true})
		awaitIdle("The model refuses.")
		wake("This turn is interrupted.", lab.Turn{Text: "Too late.", After: make(chan struct{})})
		adaptertest.Equal(t, "a woken session", model.StateWorking, sessionOf(t, host, cue).State)
		wantPromise(t, host, ref, true)
		pressUntil(t, host, "Escape", func() bool { return sessionOf(t, host, cue).State == model.StateIdle })
		if a.name != codexCLI.name {
			wake("This turn follows.", lab.Turn{Text: "Awake again."})
			if a.name == claudeCode.name { // it puts a prompt back in the input box if it is interrupted before the reply
				awaitIdle("Awake again.")
				host.Run("agentsync", "send", "--to", ref, frozen)
				submit(t, l, host, screen, l.Model.Scene("Never mind", lab.Turn{Text: "Too late.", After: make(chan struct{})}))
				pressUntil(t, host, "Escape", func() bool { return sessionOf(t, host, cue).State == model.StateIdle })
				lab.Eventually(t, "the message to be queued again", func() bool { return strings.Contains(host.Run("agentsync", "inbox"), string(model.Queued)) })
				host.Press("C-u")
				last := l.Model.Scene("Go on now", lab.Turn{Text: "Going on."})
				submit(t, l, host, screen, last)
				wantCount(t, l.Model.Requests(last)[0].Body, frozen, 1)
			}
			return
		}
		// The flag that trusts the hooks keeps Codex off its daemon.
		wantRefusal(t, host, ref, frozen, "it does not run on Codex's shared daemon")
		last := l.Model.Scene("Go on now", lab.Turn{Text: "Going on."})
		submit(t, l, host, screen, last)
		wantCount(t, l.Model.Requests(last)[0].Body, frozen, 1)
	})
}

func TestCodexIsWokenOnItsDaemonAfterAnInterruption(t *testing.T) {
	const draft, paused = "Half a thought", "A paused prompt"
	l := lab.New(t, codexCLI.name, "tmux")
	host := installed(t, l)
	endless := lab.Turn{Text: "Too late.", After: make(chan struct{})}
	cue := l.Model.Scene("Say hello.", endless)
	screen := host.Terminal("codex", "--ask-for-approval=on-request", cue)
	awaitScreen := func(words string) {
		t.Helper()
		lab.Eventually(t, words, func() bool { return strings.Contains(screen(), words) })
	}
	awaitScreen("Trust all and continue")
	pressUntil(t, host, "2", func() bool { return strings.Contains(screen(), "› 2.") })
	pressUntil(t, host, "Enter", func() bool { return len(l.Model.Requests(cue)) > 0 })
	awaitState(t, host, cue, model.StateWorking)
	session := sessionOf(t, host, cue)
	isIdle := func() bool { return sessionOf(t, host, cue).State == model.StateIdle }
	wake := func(words string, turns ...lab.Turn) api.Outlook {
		l.Model.Mention(words, turns...)
		return ask[api.MessageList](t, host, "send", "--to", session.Ref, "--wake", words).Messages[0].Outlook
	}

	// Esc puts what the person has queued with Tab back in the input box, where a wake-up leaves it.
	host.Press(draft)
	awaitScreen(draft)
	pressUntil(t, host, "Tab", func() bool { return strings.Contains(screen(), "Queued follow-up") })
	pressUntil(t, host, "Escape", isIdle)
	escalated := shell(codexCLI, "touch ../allowed", map[string]any{"sandbox_permissions": "require_escalated", "justification": "May I?"})
	adaptertest.Equal(t, "outlook", api.OutlookWoken, wake("The tax has changed.", escalated, lab.Turn{Text: "I am awake."}))
	awaitScreen("May I?") // the terminal still asks, though another client began the turn
	pressUntil(t, host, "y", func() bool { return strings.Contains(screen(), "I am awake.") })
	awaitState(t, host, cue, model.StateIdle)
	wantCount(t, l.Model.Last("The tax has changed."), "The tax has changed.", 1)
	wantCount(t, l.Model.Last("The tax has changed."), draft, 0)
	wantCount(t, screen(), "› "+draft, 1)
	adaptertest.Equal(t, "prompts", 1, sessionOf(t, host, cue).Rounds)

	// A message that waits already wakes it the moment that the turn is interrupted.
	wake("This turn is interrupted.", endless)
	awaitTurn(t, l, "This turn is interrupted.", 0)
	adaptertest.Equal(t, "outlook", api.OutlookWorking, wake("So is this one.", endless))
	host.Press("Escape")
	awaitTurn(t, l, "So is this one.", 0)

	host.Run("codex", "queue", "--thread="+session.ID, "--message="+l.Model.Scene(paused))
	pressUntil(t, host, "Escape", isIdle)
	wantRefusal(t, host, session.Ref, frozen, "a turn would also start the prompts that are paused in its queue")
	adaptertest.Equal(t, "requests for the paused prompt", 0, len(l.Model.Requests(paused)))
	host.Press("C-u")
	last := l.Model.Scene("Go on now", lab.Turn{Text: "Going on."})
	submit(t, l, host, screen, last)
	wantCount(t, l.Model.Requests(last)[0].Body, frozen, 1)
}

// wantRefusal checks that a message does not wake a session, and that its sender is told why.
func wantRefusal(t *testing.T, host *lab.Host, ref, words, why string) {
	t.Helper()
	told := host.Run("sh", "-c", `agentsync send --to "$0" --wake "$1" 2>&1`, ref, words)
	wantCount(t, told, "is queued. It is idle and cannot be woken", 1)
	wantCount(t, told, why, 1)
}

func TestSleepingHookDoesNotHoldUpAHeadlessRun(t *testing.T) {
	host := installed(t, lab.New(t, claudeCode.name))
	for _, inherited := range []string{"cli", "claude-vscode"} { // as when another session starts it
		host.Vars["CLAUDE_CODE_ENTRYPOINT"] = inherited
		adaptertest.Equal(t, "answer", "Done.\n", host.Run(append(claudeCode.headless, "Say hello.")...))
	}
}

func TestAOneShotRunIsPromisedNoWakeUp(t *testing.T) {
	forEach(t, allAgents, func(t *testing.T, a agent) {
		l := lab.New(t, a.name)
		host := installed(t, l)
		asked := make(chan struct{})
		cue := l.Model.Scene("Say hello.", lab.Turn{Text: "Hello there.", After: asked})
		run := host.Start(append(a.headless, cue)...)
		awaitTurn(t, l, cue, 0)
		lab.Eventually(t, "the session to work", func() bool { return sessionOf(t, host, cue).State == model.StateWorking })
		wantPromise(t, host, sessionOf(t, host, cue).Ref, false)
		close(asked)
		run.Wait()
	})
}

func TestClaudeCodeIsWokenAsAnEditorOrTheSDKRunsIt(t *testing.T) {
	for _, entrypoint := range []string{"claude-vscode", "sdk-ts"} {
		t.Run(entrypoint, func(t *testing.T) {
			l := lab.New(t, claudeCode.name)
			host := installed(t, l)
			host.Vars["CLAUDE_CODE_ENTRYPOINT"] = entrypoint
			input, typist, err := os.Pipe()
			adaptertest.Equal(t, "error", nil, err)
			defer input.Close()
			process := host.Feed(input, "claude", "--verbose", "--input-format", "stream-json", "--output-format", "stream-json")
			awaitTurns := func(count int) {
				t.Helper()
				lab.Eventually(t, "a turn to end", func() bool { return strings.Count(process.Output(), `"type":"result"`) == count })
			}
			cue := l.Model.Scene("Say hello.", lab.Turn{Text: "Hello there."}, lab.Turn{Text: "I am awake."})
			fmt.Fprintf(typist, `{"type":"user","message":{"role":"user","content":%q}}`+"\n", cue)
			awaitTurns(1)
			host.Run("agentsync", "send", "--to", sessionOf(t, host, cue).Ref, "--wake", frozen)
			awaitTurns(2)
			wantCount(t, l.Model.Last(cue), frozen, 1)

			// Claude Code would wait 30 seconds for a hook that still sleeps.
			closed := time.Now()
			adaptertest.Equal(t, "error", nil, typist.Close())
			process.Wait()
			if took := time.Since(closed); took > 25*time.Second {
				t.Errorf("it took %v to exit", took)
			}
		})
	}
}

// wantPromise checks whether a session that asks to be notified is told that it will be woken.
func wantPromise(t *testing.T, host *lab.Host, ref string, promised bool) {
	t.Helper()
	host.Run("agentsync", "task", "add", "unfinished", "--queue")
	// A background hook may connect only after the model has been asked.
	lab.Eventually(t, fmt.Sprint("the promise of a wake-up to be ", promised), func() bool {
		waited := ask[api.Waited](t, host, "wait", "task", "unfinished", "--notify", "--session", ref)
		return waited.Pending && promised == (waited.Unwakeable == "")
	})
}

// submit types a prompt into an agent's terminal, and waits until the model has it.
func submit(t *testing.T, l *lab.Lab, host *lab.Host, screen func() string, cue string) {
	t.Helper()
	host.Press(cue)
	lab.Eventually(t, "the prompt to be typed", func() bool { return strings.Contains(screen(), cue) })
	pressUntil(t, host, "Enter", func() bool { return len(l.Model.Requests(cue)) > 0 })
}

// pressUntil repeats a key until it has its effect.
func pressUntil(t *testing.T, host *lab.Host, key string, done func() bool) {
	t.Helper()
	unhurried := time.Tick(time.Second) // keys that come close together count as pasted, or as one
	lab.Eventually(t, "the effect of "+key, func() bool {
		<-unhurried
		if done() {
			return true
		}
		host.Press(key)
		return false
	})
}
