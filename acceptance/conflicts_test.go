package acceptance

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"agentsync/adapters"
	"agentsync/internal/demo"
	"agentsync/internal/model"
	"agentsync/internal/testkit/testbed"
)

func TestOneCheckoutAlertsEachSideOnce(t *testing.T) {
	ann := solo(t)
	first, second := ann.Session("claude", "Count the quantity."), ann.Session("codex", "Add a fee.")
	wantSilence(t, first.Edit("cart.go", addLine, addLine+" * item.Qty"))

	testbed.WantText(t, second.Edit("cart.go", discountLine, "return price"), "in other places", first.Short())
	wantConflicts(t, ann, "file cart.go")
	if result := ann.Try("conflicts", "--check"); result.Exit != 0 {
		t.Errorf("--check failed on a conflict of kind file: %+v", result)
	}

	testbed.WantText(t, second.Edit("cart.go", startLine, "sum := 99"), "Cart.Total", first.Short(), "Count the quantity.")
	wantConflicts(t, ann, "symbol cart.go Cart.Total")
	wantFailure(t, ann.Try("conflicts", "--check"), 1)
	testbed.WantText(t, first.Prompt("Go on."), "Cart.Total", second.Short(), "Add a fee.")
	wantSilence(t, first.Prompt("Go on."))
	wantSilence(t, second.Edit("cart.go", "sum := 99", "sum := 98"))

	ann.Run("node", "stop")
	wantSilence(t, first.Prompt("After a restart."))
	ann.Git("commit", "-am", "Both")
	wantConflicts(t, ann, "symbol cart.go Cart.Total")
	second.Hook(adapters.PhaseEnd)
	wantConflicts(t, ann)
}

func TestConflictsNeedNoHook(t *testing.T) {
	ann := solo(t)
	first, second := ann.Unhooked("claude", "One."), ann.Worktree("fee").Unhooked("codex", "Two.")
	first.Edit("cart.go", addLine, addLine+" * item.Qty")
	second.Edit("cart.go", startLine, "sum := 99")
	conflicts := ann.Conflicts()
	if len(conflicts) != 1 || conflicts[0].Kind != model.ConflictSymbol ||
		!slices.Equal(slices.Sorted(slices.Values(conflicts[0].Sessions)), []string{first.Ref, second.Ref}) {
		t.Fatalf("got %+v", conflicts)
	}
}

func TestOneSessionAfterAnotherIsNormal(t *testing.T) {
	ann := solo(t)
	first := ann.Session("claude", "One.")
	first.Edit("cart.go", startLine, "sum := 1")
	first.Hook(adapters.PhaseEnd)
	second := ann.Session("codex", "Two.")
	wantSilence(t, second.Edit("cart.go", "sum := 1", "sum := 2"))
	wantConflicts(t, ann)

	// A resume brings back nothing old, and hides nothing new.
	wantSilence(t, first.Prompt("Where were we?"))
	ann.Run("node", "stop")
	wantConflicts(t, ann)
	testbed.WantText(t, first.Edit("cart.go", returnLine, "return sum + 1"), "Cart.Total", second.Short())
}

func TestResolveCoversThatMomentOnly(t *testing.T) {
	ann, bob := pair(t)
	first, second := ann.Session("claude", "One."), bob.Session("codex", "Two.")
	first.Edit("cart.go", startLine, "sum := 1")
	second.Edit("cart.go", returnLine, "return sum + 1")
	awaitConflicts(t, ann, "symbol cart.go Cart.Total")
	testbed.WantText(t, first.Prompt("Go on."), "Cart.Total", "bob's "+second.Short(), "bob shares no code")

	testbed.WantText(t, ann.Run("resolve", "cart.go"), "Resolved")
	wantConflicts(t, ann)
	awaitConflicts(t, bob)
	testbed.WantText(t, second.Prompt("Go on."), "cart.go: ann marked its conflict with your change as resolved")
	testbed.WantText(t, ann.Try("resolve", "cart.go").Stderr, "no conflict")
	wantFailure(t, ann.Try("resolve", "nowhere.go"), 1, "nowhere.go")

	second.Edit("cart.go", "return sum + 1", "return sum + 2")
	awaitConflicts(t, ann, "symbol cart.go Cart.Total")
	testbed.WantText(t, first.Prompt("Go on."), "Cart.Total")
}

func TestHowAConflictBetweenCheckoutsEnds(t *testing.T) {
	endings := map[string]func(ann, bob *testbed.Host){
		"revert": func(_, bob *testbed.Host) { bob.Git("revert", "--no-edit", "HEAD") },
		"branch": func(_, bob *testbed.Host) { bob.Git("checkout", "main") },
		"merge":  func(ann, _ *testbed.Host) { ann.Git("merge", "--no-edit", "origin/fee") },
		"rebase": func(ann, _ *testbed.Host) { ann.Git("rebase", "origin/fee") },
		"squash": func(ann, _ *testbed.Host) { ann.Git("merge", "--squash", "origin/fee"); ann.Git("commit", "-m", "Fee") },
		"reset":  func(ann, _ *testbed.Host) { ann.Git("reset", "--hard", "origin/main") },
		"squashed upstream": func(ann, _ *testbed.Host) {
			ann.Git("clone", ann.Git("remote", "get-url", "origin"), "../forge")
			forge := ann.In("forge")
			forge.Git("merge", "--squash", "origin/fee")
			forge.Git("commit", "-m", "Fee, squashed")
			forge.Git("push")
			ann.Git("pull", "--rebase")
		},
	}
	for name, end := range endings {
		t.Run(name, func(t *testing.T) {
			ann, bob := pair(t)
			bob.Git("checkout", "-b", "fee")
			ann.Session("claude", "One.").Edit("cart.go", startLine, "sum := 1")
			bob.Session("codex", "Two.").Edit("cart.go", returnLine, "return sum + 1")
			ann.Git("commit", "-am", "One")
			bob.Git("commit", "-am", "Two")
			bob.Git("push", "origin", "fee")
			ann.Git("fetch")
			awaitConflicts(t, bob, "symbol cart.go Cart.Total")
			awaitConflicts(t, ann, "symbol cart.go Cart.Total")
			end(ann, bob)
			awaitConflicts(t, ann)
			awaitConflicts(t, bob)
		})
	}
}

func TestPulledWorkIsNotThePullers(t *testing.T) {
	ann := solo(t)
	puller, rival := ann.Worktree("puller"), ann.Worktree("rival")
	ann.Git("checkout", "-b", "one")
	author := ann.Session("claude", "One.")
	author.Edit("cart.go", startLine, "sum := 1")
	ann.Git("commit", "-am", "One")
	bystander := puller.Session("claude", "Only pull.")
	wantSilence(t, bystander.Shell("git merge one"))
	rival.Session("codex", "Two.").Edit("cart.go", startLine, "sum := 2")
	if conflicts := ann.Conflicts(); len(conflicts) != 1 || slices.Contains(conflicts[0].Sessions, bystander.Ref) {
		t.Fatalf("got %+v", conflicts)
	}

	author.Hook(adapters.PhaseEnd)
	testbed.WantText(t, ann.Run("conflicts"), "merge", "left behind", "line 17")
}

func TestMergeKinds(t *testing.T) {
	const edit = "sed -i.bak 's/sum := 0/sum := 1/' cart.go && rm cart.go.bak"
	for _, test := range []struct{ name, ours, theirs, want string }{
		{"identical changes", edit, edit, ""},
		{"one line", edit, strings.Replace(edit, "= 1", "= 2", 1), "merge cart.go Cart.Total"},
		{"add and add", "echo a > NOTES", "echo b > NOTES", "merge NOTES"},
		{"add and add alike", "echo a > NOTES", "echo a > NOTES", ""},
		{"edit and delete", edit, "rm cart.go", "merge cart.go Cart.Total"},
		{"delete and delete", "rm cart.go", "git rm -q cart.go", ""},
		{"edit and rename", edit, "git mv cart.go basket.go", "file cart.go"},
		{"two renames", "mv cart.go bag.go", "git mv cart.go basket.go && git commit -qm Move", "merge cart.go"},
		{"one line, renamed", edit, strings.Replace(edit, "= 1", "= 2", 1) + " && git mv cart.go basket.go", "merge cart.go Cart.Total"},
		{"binary", `printf 'a\0b' > logo.png`, `printf 'c\0d' > logo.png`, "file logo.png"},
		{"huge", "seq 900000 > big", "seq 900001 > big", "file big"},
		{"line ends alone", edit, `awk '{printf "%s\r\n", $0}' cart.go > x && mv x cart.go`, ""},
		{"not UTF-8", `printf '// caf\351\n' >> cart.go`, edit, "file cart.go"},
		{"merged as a union", "echo 'LOG merge=union' > .git/info/attributes; echo a > LOG", "echo b > LOG", "file LOG"},
		{"line ends, committed", edit, `perl -pi -e 's/\n/\r\n/' cart.go && git commit -qam CRLF`, "merge cart.go Cart.Total"},
		{"ignored", "echo out > .git/info/exclude; echo a > out", "echo b > out", ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			ann := solo(t)
			other := ann.Worktree("other")
			ann.Session("claude", "One.").Shell(test.ours)
			other.Session("codex", "Two.").Shell(test.theirs)
			if got := strings.Join(conflictsOn(ann), "; "); got != test.want {
				t.Fatalf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestChangesAreCreditedOnlyOnEvidence(t *testing.T) {
	ann := solo(t)
	other := ann.Worktree("other")
	shell := ann.Session("claude", "One.")
	shell.Shell("echo a > NOTES")
	other.Write("NOTES", "by a person\n")
	sessions := slices.Sorted(slices.Values(ann.Conflicts()[0].Sessions))
	if len(sessions) != 2 || sessions[1] != shell.Ref || !strings.HasPrefix(sessions[0], "checkout:") {
		t.Fatalf("got %q", sessions)
	}
	testbed.WantText(t, shell.Prompt("Go on."), "A person or tool", "both sides add the file")

	// Credit that comes late does not alert again.
	late := other.Unhooked("claude", "Two.")
	late.Record(model.Entry{Kind: model.EntryEdit, Edit: &model.Edit{
		Path: filepath.Join(other.Dir, "NOTES"), Op: model.OpCreate, CallID: "late", Before: new(""), After: new("by a person\n"),
	}})
	testbed.WantText(t, strings.Join(ann.Conflicts()[0].Sessions, " "), late.Ref)
	wantSilence(t, shell.Prompt("Go on."))
}

func TestAnUnknownBaseGivesAtMostSymbol(t *testing.T) {
	t.Parallel()
	bed := testbed.New(t)
	ann, bob := joined(bed)
	upstream := bed.Host("cy")
	upstream.Write("cart.go", "// Package shop sells.\n\n"+demo.Cart)
	upstream.Git("commit", "-am", "Shift the lines")
	upstream.Git("push")
	bob.Git("pull")
	ann.Session("claude", "One.").Edit("cart.go", startLine, "sum := 1")
	bob.Session("codex", "Two.").Edit("cart.go", startLine, "sum := 2")

	awaitConflicts(t, bob, "merge cart.go Cart.Total")
	awaitConflicts(t, ann, "symbol cart.go Cart.Total")
	testbed.WantText(t, ann.Run("conflicts"), "unknown here")
	ann.Git("fetch")
	wantConflicts(t, ann, "merge cart.go Cart.Total")
}

func TestARebaseInProgressRaisesNothingNew(t *testing.T) {
	ann := solo(t)
	topic, bystander := ann.Worktree("topic"), ann.Worktree("bystander")
	ann.Session("claude", "One.").Edit("cart.go", startLine, "sum := 1")
	ann.Git("commit", "-am", "One")
	rebasing := topic.Session("codex", "Two.")
	rebasing.Edit("cart.go", startLine, "sum := 2")
	topic.Git("commit", "-am", "Two")
	bystander.Git("merge", "main")
	bystander.Session("claude", "Three.").Edit("cart.go", discountLine, "return price")
	before := conflictsOn(ann)
	rebasing.Shell("git rebase main")
	testbed.WantText(t, topic.Read("cart.go"), "<<<<<<<")
	wantConflicts(t, ann, before...)
}

func TestUnusualRepositories(t *testing.T) {
	for name, prepare := range map[string]func(ann *testbed.Host){
		"outside git":   func(*testbed.Host) {},
		"unborn branch": func(ann *testbed.Host) { ann.Git("init") },
		"with a submodule": func(ann *testbed.Host) {
			ann.Git("init")
			ann.Git("commit", "--allow-empty", "-m", "Begin")
			ann.Git("-c", "protocol.file.allow=always", "submodule", "add", "../shop", "vendored")
			ann.Git("commit", "-m", "Vendor")
			ann.Write("vendored/cart.go", "changed\n")
		},
	} {
		t.Run(name, func(t *testing.T) {
			ann := solo(t).In("plain")
			ann.Write("cart.go", demo.Cart)
			prepare(ann)
			first, second := ann.Session("claude", "One."), ann.Session("codex", "Two.")
			first.Edit("cart.go", startLine, "sum := 1")
			second.Edit("cart.go", returnLine, "return sum + 1")
			wantConflicts(t, ann, "symbol cart.go Cart.Total")
		})
	}
}

func TestANestedRepositoryIsNotPartOfTheOuterOne(t *testing.T) {
	ann := solo(t)
	for i, checkout := range []*testbed.Host{ann, ann.Worktree("other")} {
		checkout.Git("clone", ann.Git("remote", "get-url", "origin"), "vendored")
		checkout.In(filepath.Join(checkout.Dir, "vendored")).Git("config", "agentsync.project", "vendored")
		line := []string{startLine, discountLine}[i]
		checkout.Session("claude", "Edit it.").Edit("vendored/cart.go", line, line+" + 1")
	}
	wantConflicts(t, ann)
}

func TestAFilteredFileGivesNoFalseMerge(t *testing.T) {
	ann := solo(t)
	ann.Git("config", "filter.shout.clean", "tr A-Z a-z")
	ann.Write(".git/info/attributes", "LIST filter=shout\n")
	ann.Write("LIST", "A\nB\nC\nD\nE\n")
	ann.Git("add", "LIST")
	ann.Git("commit", "-m", "List")
	other := ann.Worktree("other")
	ann.Session("claude", "One.").Write("LIST", "X\nB\nC\nD\nE\n")
	other.Session("codex", "Two.").Write("LIST", "A\nB\nC\nD\nY\n")
	wantConflicts(t, ann, "file LIST")
}

func TestAShellEditThatIsCommittedAtOnceIsCredited(t *testing.T) {
	ann := solo(t)
	other := ann.Worktree("other")
	other.Write("NOTES", "by a person\n")
	ann.Git("checkout", "-b", "notes")
	shell := ann.Session("claude", "One.")
	shell.Shell("echo a > NOTES && git add NOTES && git commit -qm Notes")
	testbed.WantText(t, strings.Join(ann.Conflicts()[0].Sessions, " "), shell.Ref)
}

func TestTheRepositoryIsNeverWritten(t *testing.T) {
	ann := solo(t)
	snapshot := func() (all []string) {
		_ = filepath.Walk(filepath.Join(ann.Dir, ".git"), func(path string, info os.FileInfo, _ error) error {
			all = append(all, path+info.ModTime().String())
			return nil
		})
		return all
	}
	before := snapshot()
	ann.Write("cart.go", demo.Cart) // the same bytes at a later time tempt git to refresh its index
	ann.Conflicts()
	ann.Session("claude", "One.").Edit("cart.go", startLine, "sum := 1")
	ann.Session("codex", "Two.").Write("new.go", "package shop\n")
	ann.Run("changes")
	if after := snapshot(); !slices.Equal(before, after) {
		t.Fatalf("the git directory changed:\n%q\n%q", before, after)
	}
}
