package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"

	"agentsync/e2e/lab"
	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/testkit/adaptertest"
)

const startLine = "\tsum := 0"

// startEditing starts a session that edits Cart.Total, and stays at work until it is released.
func startEditing(t *testing.T, l *lab.Lab, host *lab.Host, a agent) (cue string, release func()) {
	t.Helper()
	released := make(chan struct{})
	turns := a.edit(host, startLine, "\tsum := 99")
	cue = l.Model.Scene("Start from a fee.", append(turns, lab.Turn{Text: "The fee is in.", After: released})...)
	process := host.Start(append(a.headless, cue)...)
	awaitTurn(t, l, cue, len(turns))
	return cue, func() { close(released); process.Wait() }
}

// Two sessions of one agent share a folder, which is when the caller is hardest to tell.
func TestRulesAlertsMessagesAndToolsReachEachAgent(t *testing.T) {
	const fromPerson, fromSession = "Mind the rounding.", "Leave the loop to me."
	forEach(t, allAgents, func(t *testing.T, a agent) {
		l := lab.New(t, a.name)
		host := installed(t, l)
		firstCue, release := startEditing(t, l, host, a)

		sent := make(chan struct{})
		edits := slices.Concat(a.edit(host, totalLine, totalLine+" * it.Qty"), a.edit(host, "\tsum := 99", "\tsum := 1"))
		call := a.call("send_message", map[string]any{"message": fromSession})
		call[0].After = sent
		cue := l.Model.Scene("Count the quantity.", slices.Concat(edits, call)...)
		process := host.Start(append(a.headless, cue)...)
		awaitTurn(t, l, cue, len(edits))
		first, second := sessionOf(t, host, firstCue), sessionOf(t, host, cue)
		host.Run("agentsync", "send", "--to", second.Ref, fromPerson)
		close(sent)
		process.Wait()
		release()

		for _, text := range []string{"Working beside other agents", "Also working in this project", ": also changed by", "this edit would undo lines", fromPerson} {
			wantCount(t, l.Model.Last(cue), text, 1)
		}
		if a.name != openCode.name { // its plugin cannot add to a turn that is ending
			wantCount(t, l.Model.Last(firstCue), fromSession, 1)
		}
		mail := ask[api.MessageList](t, host, "inbox").Messages
		if len(mail) != 2 || mail[0].State != model.Seen || mail[1].From != second.Ref || mail[1].To != first.Ref {
			t.Errorf("want one message seen by %s, and one from it to %s:\n%+v", second.Ref, first.Ref, mail)
		}
		if rounds := ask[api.Transcript](t, host, "show", second.Ref).Rounds; len(rounds) != 1 || len(rounds[0].Edits) != 1 {
			t.Errorf("want one round, with only the edit that was let through:\n%+v", rounds)
		}
		adaptertest.Equal(t, "problems", nil, ask[api.Listing](t, host, "list").Problems)
	})
}

func TestEditReachesTailAndConflictsWithClaudeCode(t *testing.T) {
	forEach(t, []agent{openCode, geminiCLI}, func(t *testing.T, a agent) {
		l := lab.New(t, a.name, claudeCode.name)
		host := installed(t, l)
		tail := host.Start("agentsync", "tail", "--json", "--kind", "edit")
		claudesCue, release := startEditing(t, l, host, claudeCode)
		defer release()

		// The session is held after its edit, so nothing that it does later can bring the news.
		held := make(chan struct{})
		cue := l.Model.Scene("Count the quantity.", append(a.edit(host, totalLine, totalLine+" * it.Qty"), lab.Turn{Text: "Done.", After: held})...)
		process := host.Start(append(a.headless, cue)...)
		lab.Eventually(t, "the edit in tail", func() bool { return strings.Contains(tail.Output(), `"session":"`+a.name+":") })
		t.Logf("tail had the edit %v after the file was written", time.Since(host.Modified("shop/cart/cart.go")).Round(time.Millisecond))

		found := ask[api.ConflictList](t, host, "conflicts").Conflicts
		want := []string{sessionOf(t, host, claudesCue).Ref, sessionOf(t, host, cue).Ref}
		if len(found) != 1 || found[0].Kind != model.ConflictSymbol || !slices.Equal(slices.Sorted(slices.Values(found[0].Sessions)), want) {
			t.Errorf("want a symbol conflict of %v:\n%+v", want, found)
		}
		close(held)
		process.Wait()
	})
}
