package e2e

import (
	"slices"
	"strings"
	"testing"

	"agentsync/e2e/lab"
	"agentsync/internal/model"
)

// beside returns the same host, seen from a new work tree.
func beside(host *lab.Host, branch string) *lab.Host {
	other := *host
	other.Checkout = host.Checkout + "-" + branch
	host.Run("git", "worktree", "add", "-b", branch, other.Checkout)
	return &other
}

func TestApprovalCoversReadingAnothersWorkButNotTakingIt(t *testing.T) {
	forEach(t, []agent{claudeCode, codexCLI, geminiCLI}, func(t *testing.T, a agent) {
		l := lab.New(t, a.name)
		host := installed(t, l)
		beside(host, "tax").Run("sh", "-c", "echo THEIR-LINE > tax.txt")
		theirs := map[string]any{"ref": "tax"}
		cue := l.Model.Scene("Look, and take.", slices.Concat(a.call("get_diff", theirs), a.call("take_changes", theirs))...)
		host.Run(append(a.headless, cue)...)
		if last := l.Model.Last(cue); !strings.Contains(last, "+THEIR-LINE") {
			t.Errorf("get_diff did not reach the model: %s", last[max(len(last)-2000, 0):])
		}
		wantCount(t, host.Run("git", "status", "--short"), "tax.txt", 0)
	})
}

func TestAutoTellsBothAgentsOfABreakUntilOneMendsIt(t *testing.T) {
	const failing = "FAIL cart/cart.go: the fee is counted twice"
	l := lab.New(t, claudeCode.name, codexCLI.name, "tmux")
	ann := installed(t, l)
	check := "! { grep -q 'sum := 99' cart/cart.go && grep -q 'return 598' cart/cart.go && echo '" + failing + "'; }"
	ann.Run("agentsync", "try", "--run", check, "--save", "--auto")
	isBroken := func() bool { return strings.Contains(ann.Run("agentsync", "conflicts", "--json"), `"broken"`) }

	start := func(a agent, host *lab.Host, cue, before, after string) (screen func() string) {
		l.Model.Scene(cue, append(a.edit(host, before, after), lab.Turn{Text: "The fee is in."})...)
		screen = host.Terminal(append(a.interactive, cue)...)
		lab.Eventually(t, "the turn to end", func() bool {
			return strings.Contains(screen(), "The fee is in.") && sessionOf(t, host, cue).State == model.StateIdle
		})
		return screen
	}
	second := beside(ann, "shipping")
	firstScreen := start(claudeCode, ann, "Start from a fee.", "\tsum := 0", "\tsum := 99")
	secondScreen := start(codexCLI, second, "Add the fee to shipping.", "\treturn 499", "\treturn 598")
	lab.Eventually(t, "the break", isBroken)

	asking := l.Model.Scene("Anything new", lab.Turn{Text: "There is news."})
	submit(t, l, ann, firstScreen, asking)
	mending := l.Model.Scene("Mend it", codexCLI.edit(second, "\treturn 598", "\treturn 500")...)
	submit(t, l, second, secondScreen, mending)
	for _, cue := range []string{asking, mending} {
		wantCount(t, l.Model.Requests(cue)[0].Body, failing, 1)
	}
	lab.Eventually(t, "the next trial", func() bool { return strings.Contains(ann.Run("agentsync"), "2 of 2 can land") })
	if isBroken() {
		t.Error("the break stands after it was mended")
	}
}

func TestAnAlertFromAnotherHostHoldsItsLineAndTakingItLetsBothMerge(t *testing.T) {
	const theirs = totalLine + " * it.Qty"
	l := lab.New(t, claudeCode.name, codexCLI.name)
	hub := l.NATS()
	ann, bob := l.Host("ann"), l.Host("bob")
	for branch, host := range map[string]*lab.Host{"quantities": ann, "fee": bob} {
		host.Run("git", "checkout", "-b", branch)
		host.Run("agentsync", "install", "--approve")
		host.Run("agentsync", "join", hub)
		host.Run("agentsync", "share", "--code")
	}
	allowTaking(bob, codexCLI)
	ann.Run(append(claudeCode.headless, l.Model.Scene("Count the quantity.", claudeCode.edit(ann, totalLine, theirs)...))...)
	lab.Eventually(t, "ann's change", func() bool { return strings.Contains(bob.Run("agentsync", "changes"), "Cart.Total") })
	bob.Run("agentsync", "diff", "quantities")

	// Codex runs in its sandbox, where it could not run the command.
	take := codexCLI.call("take_changes", map[string]any{"ref": "quantities"})
	cue := l.Model.Scene("Start from a fee.", slices.Concat(codexCLI.edit(bob, "\tsum := 0", "\tsum := 99"), take)...)
	bob.Run(append(codexCLI.headless, cue)...)
	wantCount(t, l.Model.Last(cue), "+ "+strings.TrimSpace(theirs), 1)
	wantCount(t, l.Model.Last(cue), "take_changes ref=quantities", 1)
	wantCount(t, bob.Run("cat", "cart/cart.go"), theirs, 1)

	for _, host := range []*lab.Host{ann, bob} {
		host.Run("git", "commit", "-am", "Work")
	}
	ann.Run("git", "pull", "--no-rebase", "--no-edit", bob.Checkout, "fee")
	wantCount(t, ann.Run("cat", "cart/cart.go"), "sum := 99", 1)
}
