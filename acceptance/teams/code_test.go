package teams

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/testkit"
	"agentsync/internal/testkit/testbed"
)

func TestCodeLeavesOnlyWhenSharedAndNeverASecret(t *testing.T) {
	bed := newBed(t)
	url := bed.NATS()
	wire, ann, bob := newTap(t, url), bed.Host("ann").Worktree("tax"), bed.Host("bob")
	ann.Run("join", wire.URL)
	bob.Run("join", url)
	never, secrets := []string{"IGNORED-FILE"}, ""
	for _, secret := range testkit.Secrets() {
		never, secrets = append(never, secret.Value), secrets+secret.Text+"\n"
	}
	session := ann.Session("claude", "Add tax")
	ann.Write(".gitignore", ".env\n")
	ann.Write(".env", "IGNORED-FILE\n")
	session.Write("old-keys.txt", secrets)
	session.Shell("git add -A && git commit -m Oops && git rm old-keys.txt && git commit -m Mend")
	session.Write("keys.txt", secrets)
	session.Edit("cart.go", "return sum", "return sum // THE-SOURCE")
	session.Reply("Done.")

	await(t, bob, "cart.go", "changes")
	wantFailure(t, bob.Try("diff", "tax"), "for ann to run `agentsync share --code`")
	tried := bob.Try("try")
	testbed.WantText(t, tried.Stdout, "0 of 1 can land", "could not be seen", "share --code")
	testbed.WantText(t, ann.Run("share", "--code", "--dry-run"), "cart.go", "Stays here: keys.txt (it seems to hold a secret)")
	if wantAbsent(t, "the wire", wire.String(), "THE-SOURCE", `"pack"`); tried.Exit != 1 {
		t.Errorf("work that could not be seen gave exit %d", tried.Exit)
	}

	testbed.WantText(t, ann.Run("share", "--code"), "with its code")
	testbed.WantText(t, await(t, bob, "THE-SOURCE", "diff", "tax"), "keys.txt (it seems to hold a secret)", "old-keys.txt")
	session.Prompt("Go on")
	session.Write("tax.go", "package shop // MID-TURN\n")
	await(t, bob, "MID-TURN", "diff", "ann")
	ann.Run("node", "stop")
	testbed.WantText(t, wire.String(), "THE-SOURCE", "MID-TURN")
	wantAbsent(t, "the wire", wire.String(), never...)

	ann.Run("unshare")
	for _, h := range []*testbed.Host{ann, bob} {
		testbed.Eventually(t, "the snapshots to go from "+h.Name, func() bool {
			stores, _ := filepath.Glob(h.State("snapshots/*/store"))
			return len(stores) == 0 && !strings.Contains(testbed.OnDisk(h.State("bus")), `"pack"`)
		})
	}
}

func TestWorkIsTakenAndTriedWhileItsHostIsOffline(t *testing.T) {
	bed := newBed(t)
	hub := bed.Hub()
	ann, bob := member(bed, hub, "ann").Worktree("tax"), member(bed, hub, "bob").Worktree("fee")
	ann.Run("share", "--code")
	session := ann.Session("claude", "Add tax")
	session.Edit("cart.go", "return sum", "return sum * 120 / 100")
	session.Shell("git commit -am 'Add tax'")
	picture := make([]byte, 1<<20) // several facts' worth
	_, _ = rand.NewChaCha8([32]byte{}).Read(picture)
	for i := 1; i < len(picture); i++ {
		picture[i] |= 0x80 // with letters, the search for secrets can outlast a node's stop under the race detector
	}
	picture[0] = 0
	ann.Write("logo.png", string(picture))
	ann.Run("node", "stop") // in the middle of a turn
	await(t, bob, "offline", "list")

	bob.Session("codex", "Add a fee").Edit("cart.go", "sum := 0", "sum := 99")
	ran := filepath.Join(bed.Dir, "ran")
	command := "if test -e logo.png; then touch " + ran + "; fi"
	wary := bob.Try("try", "--run", command)
	testbed.WantText(t, wary.Stdout, "2 of 2 merge onto origin/main", "It ran without tax on ann")
	if _, err := os.Stat(ran); err == nil || wary.Exit != 1 {
		t.Fatalf("another person's code ran without consent, or exit %d hid that it did not", wary.Exit)
	}
	bob.Configure("[try]\nallow_owners = ['ann']")
	trial := testbed.JSON[model.Trial](bob, "try", "--run", command, "--branch", "both")
	if _, err := os.Stat(ran); err != nil || len(trial.Order) != 2 {
		t.Fatalf("got %+v, %v", trial, err)
	}
	bob.Git("merge-base", "--is-ancestor", ann.Git("rev-parse", "HEAD"), "both")

	if diff := testbed.JSON[api.WorkDiff](bob, "diff", session.Ref, "--stat"); len(diff.Files) != 2 {
		t.Errorf("got %+v", diff)
	}
	testbed.WantText(t, bob.Try("resume", session.Ref, "--apply").Stderr, "to 2 files", "1 commit")
	testbed.WantText(t, bob.Read("cart.go"), "sum := 99", "120 / 100")
	if bob.Read("logo.png") != string(picture) {
		t.Error("the picture did not arrive whole")
	}
}

func TestAWorkTreeThatNoAgentHasRunInReachesOtherHosts(t *testing.T) {
	bed := newBed(t)
	url, ann, bob := bed.NATS(), bed.Host("ann"), bed.Host("bob")
	ann.Run("join", url)
	bob.Run("join", url)
	ann.Run("share", "--code")
	ann.Worktree("by-hand").Write("tax.go", "package shop // BY-HAND\n")
	testbed.Eventually(t, "the work tree", func() bool { return strings.Contains(bob.Try("diff", "by-hand").Stdout, "BY-HAND") })
}
