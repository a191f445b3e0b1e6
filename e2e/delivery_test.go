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

const frozen = "The branch is frozen."

// sendDuring runs a headless session, and sends it a message while the first turn of a scene is held back.
func sendDuring(t *testing.T, l *lab.Lab, host *lab.Host, command []string, cue, held string, turns ...lab.Turn) {
	t.Helper()
	sent := make(chan struct{})
	turns[0].After = sent
	l.Model.Scene(held, turns...)
	process := host.Start(append(command, cue)...)
	awaitTurn(t, l, held, 0)
	var ref string
	lab.Eventually(t, "the session", func() bool { ref = sessionOf(t, host, cue).Ref; return ref != "" })
	if command[0] == claudeCode.name { // its subagent runs in the background
		lab.Eventually(t, "the session's own turn to end", func() bool {
			return strings.Contains(host.Run("sh", "-c", "cat ~/.claude/projects/*/*.jsonl"), "stop_hook_summary")
		})
	}
	host.Run("agentsync", "send", "--to", ref, frozen)
	close(sent)
	process.Wait()
}

func wantSeen(t *testing.T, host *lab.Host) {
	t.Helper()
	for _, m := range ask[api.MessageList](t, host, "inbox").Messages {
		adaptertest.Equal(t, "the message's state", model.Seen, m.State)
	}
}

func TestASubagentDoesNotSwallowItsSessionsMail(t *testing.T) {
	const task = "Look around."
	delegate := map[string]lab.Turn{
		"claude":   use("Agent", map[string]any{"description": "Look", "prompt": task, "subagent_type": "general-purpose"}),
		"opencode": use("task", map[string]any{"description": "Look", "prompt": task, "subagent_type": "general"}),
		"gemini":   use("invoke_agent", map[string]any{"agent_name": "generalist", "prompt": task}),
	}
	forEach(t, []agent{claudeCode, openCode, geminiCLI}, func(t *testing.T, a agent) {
		l := lab.New(t, a.name)
		host := installed(t, l)
		cue := l.Model.Scene("Delegate it.", delegate[a.name])
		turns := slices.Concat(a.call("list_sessions", map[string]any{}), a.call("get_messages", map[string]any{}))
		sendDuring(t, l, host, a.headless, cue, task, turns...)
		wantCount(t, l.Model.Last(task), frozen, 1) // only because it asked
		wantCount(t, l.Model.Last(cue), frozen, 1)
		wantSeen(t, host)
	})
}

func TestAScriptDoesNotSwallowItsSessionsMail(t *testing.T) {
	drop := func(tool string) lab.Turn {
		return use("exec", "await tools.mcp__agentsync__"+tool+"({}); text('ok');")
	}
	list := codexCLI.call("list_sessions", map[string]any{})[0]
	l := lab.New(t, codexCLI.name)
	host := installed(t, l)
	for cue, c := range map[string]struct {
		command []string
		turns   []lab.Turn
	}{
		"Drop the inbox.":  {codexCLI.headless, []lab.Turn{drop("get_messages")}},
		"Print the inbox.": {codexCLI.headless, codexCLI.call("get_messages", map[string]any{})},
		"Work unhooked.":   {[]string{"codex", "exec"}, []lab.Turn{drop("list_sessions"), list, list}},
	} {
		sendDuring(t, l, host, c.command, cue, cue, c.turns...)
		wantCount(t, l.Model.Last(cue), frozen, 1)
	}
	wantSeen(t, host)
}

func TestMailThatACompactionMeetsReachesTheModelOnce(t *testing.T) {
	const summary = "So far it has looked around."
	forEach(t, []agent{claudeCode, codexCLI, openCode}, func(t *testing.T, a agent) {
		l := lab.New(t, a.name)
		host := installed(t, l)
		host.Vars["OPENCODE_CONFIG_CONTENT"] = `{"provider":{"mock":{"models":{"model":{"limit":{"context":200000,"output":8000}}}}}}`
		sent, settled := make(chan struct{}), make(chan struct{})
		step := shell(a, "ls", nil)
		filling, held := step, step
		filling.Tokens, filling.After, held.After = 980_000, sent, settled
		cue := l.Model.Scene("Look around.", step, step, filling, lab.Turn{Text: summary})
		l.Model.Mention("CRITICAL: Respond with TEXT ONLY", lab.Turn{Text: summary}) // Claude Code's request for one
		after, turns := summary, []lab.Turn{held}
		switch a.name {
		case claudeCode.name: // the last step stays, and counts as the scene's first turn
			turns = []lab.Turn{{}, held}
		case openCode.name:
			after = "Continue if you have next steps"
		}
		l.Model.Mention(after, turns...)
		process := host.Start(append(a.headless, cue)...)
		awaitTurn(t, l, cue, 2)
		awaitState(t, host, cue, model.StateWorking)
		host.Run("agentsync", "send", "--to", sessionOf(t, host, cue).Ref, frozen)
		close(sent)

		awaitTurn(t, l, after, len(turns)-1)
		want := model.Queued
		if strings.Contains(l.Model.Last(after), frozen) { // it was kept, or the hook that follows a compaction has repeated it
			want = model.Seen
		}
		lab.Eventually(t, "the message to be "+string(want), func() bool { return ask[api.MessageList](t, host, "inbox").Messages[0].State == want })
		close(settled)
		process.Wait()
		wantCount(t, l.Model.Last(after), frozen, 1)
		wantSeen(t, host)
	})
}

func TestACodexReviewDoesNotSwallowItsSessionsMail(t *testing.T) {
	l := lab.New(t, codexCLI.name, "tmux")
	host := installed(t, l)
	first := l.Model.Scene("Say hello.", lab.Turn{Text: "Hello there."})
	screen := host.Terminal(append(codexCLI.interactive, first)...)
	awaitState(t, host, first, model.StateIdle)
	step, sent := shell(codexCLI, "ls", nil), make(chan struct{})
	step.After = sent
	review := l.Model.Scene("Check the cart", step, lab.Turn{Text: "No findings."})
	slash(t, host, screen, "/review "+review, func() bool { return len(l.Model.Requests(review)) > 0 })
	host.Run("agentsync", "send", frozen)
	close(sent)
	lab.Eventually(t, "the review's end", func() bool { return strings.Contains(screen(), "review finished") })
	awaitState(t, host, first, model.StateIdle)
	wantCount(t, l.Model.Last(review), frozen, 0)

	next := l.Model.Scene("Go on", lab.Turn{Text: "Going on."})
	submit(t, l, host, screen, next)
	wantCount(t, l.Model.Last(next), frozen, 1)
}

func TestMailThatNoModelGotFollowsItsTerminal(t *testing.T) {
	const line = "touch ../marker && tail -f ../marker"
	forEach(t, allAgents, func(t *testing.T, a agent) {
		c := map[string]struct {
			start          []string
			pending, clear string
			escalation     map[string]any
		}{
			"claude": {[]string{"claude", "--permission-mode=default"}, "Do you want to proceed?", "/clear", nil},
			"codex": {
				slices.Concat(a.interactive, []string{"--ask-for-approval=on-request"}), "Would you like to run", "/new",
				map[string]any{"sandbox_permissions": "require_escalated", "justification": "May I?"},
			},
			"opencode": {[]string{"opencode", "--prompt"}, "Allow once", "/new", nil},
			// Gemini CLI sends a request after a refusal, so its call is stopped while it runs.
			"gemini": {[]string{"gemini", "--yolo", "--prompt-interactive"}, "esc to cancel", "/clear", nil},
		}[a.name]
		l := lab.New(t, a.name, "tmux")
		host := installed(t, l)
		host.Vars["OPENCODE_PERMISSION"] = `{"bash":{"touch *":"ask"}}`
		step, sent := shell(a, "ls", nil), make(chan struct{})
		step.Also, step.After = shell(a, line, c.escalation).Tool, sent
		first := l.Model.Scene("Leave a marker.", step)
		screen := host.Terminal(append(c.start, first)...)
		awaitTurn(t, l, first, 0)
		awaitState(t, host, first, model.StateWorking)
		host.Run("agentsync", "send", frozen)
		close(sent)

		shows := func(text string) bool { return strings.Contains(screen(), text) }
		lab.Eventually(t, "the first call to take the message", func() bool {
			return shows(c.pending) && ask[api.MessageList](t, host, "inbox").Messages[0].Read
		})
		pressUntil(t, host, "Escape", func() bool { return !shows(c.pending) })

		slash(t, host, screen, c.clear, func() bool {
			return !shows(first) || sessionOf(t, host, first).State == model.StateEnded
		})
		next := l.Model.Scene("Start over", lab.Turn{Text: "Anew."})
		submit(t, l, host, screen, next)
		wantCount(t, l.Model.Last(first), frozen, 0)
		wantCount(t, l.Model.Requests(next)[0].Body, frozen, 1)
	})
}

func TestMailThatACommandFetchesReachesTheModelOnce(t *testing.T) {
	forEach(t, allAgents, func(t *testing.T, a agent) {
		l := lab.New(t, a.name)
		host := installed(t, l)
		const fetch = "agentsync inbox --unread --wait 60"
		background := map[string]map[string]any{
			"claude": {"run_in_background": true}, "codex": {"yield_time_ms": 250}, "gemini": {"is_background": true, "delay_ms": 100},
		}[a.name]
		hidden := fetch + "; touch ../fetched"
		if background == nil {
			hidden = "(" + hidden + ") >/dev/null 2>&1 &"
		}
		// A command ends at once if the last message comes by it, so each turn waits until its own is sent.
		turns := []lab.Turn{
			shell(a, fetch+" | wc -l", nil), shell(a, fetch, nil), shell(a, fetch+" --json", nil),
			shell(a, hidden, background), shell(a, "ls", nil),
		}
		messages := []string{"The piped one.", "The printed one.", "The encoded one.", "", "The hidden one."}
		sent := make([]chan struct{}, len(turns))
		for i := range turns {
			sent[i] = make(chan struct{})
			turns[i].After = sent[i]
		}
		cue := l.Model.Scene("Read your mail.", turns...)
		command := map[string][]string{
			"claude": {"claude", "--allowedTools=Bash", "--print"}, "gemini": {"gemini", "--yolo", "--prompt"},
			"codex": append(a.headless, "--sandbox=danger-full-access"), "opencode": {"opencode", "run"},
		}[a.name]
		host.Vars["OPENCODE_PERMISSION"] = `{"external_directory":"allow"}`
		process := host.Start(append(command, cue)...)
		for turn, words := range messages {
			awaitTurn(t, l, cue, turn)
			var ref string
			lab.Eventually(t, "the session", func() bool { ref = sessionOf(t, host, cue).Ref; return ref != "" })
			if words != "" {
				host.Run("agentsync", "send", "--to", ref, words)
			}
			if turn == len(turns)-1 { // the background command has it before any hook could
				lab.Eventually(t, "the message to be fetched", func() bool { return host.Run("find", "..", "-maxdepth", "1", "-name", "fetched") != "" })
			}
			close(sent[turn])
		}
		process.Wait()
		for _, words := range slices.DeleteFunc(messages, func(words string) bool { return words == "" }) {
			wantCount(t, l.Model.Last(cue), words, 1)
		}
	})
}

func TestAResetIsPausedInTheFolderThatItsCallNames(t *testing.T) {
	l := lab.New(t, claudeCode.name, codexCLI.name, openCode.name)
	host := installed(t, l)
	_, release := startEditing(t, l, host, claudeCode)
	defer release()
	host.Run("git", "worktree", "add", "../clean")
	for _, a := range []agent{openCode, codexCLI} {
		cue := l.Model.Scene("Tidy with "+a.name, shell(a, "git reset --hard", map[string]any{"workdir": "../shop"}))
		host.Run(slices.Concat([]string{"sh", "-c", `cd ../clean && PWD=$PWD exec "$@"`, "sh"}, a.headless, []string{cue})...)
		wantCount(t, l.Model.Last(cue), "would also discard", 1)
	}
	wantCount(t, host.Read("shop/cart/cart.go"), "sum := 99", 1)
}
