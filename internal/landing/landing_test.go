package landing_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"agentsync/internal/api"
	"agentsync/internal/git"
	"agentsync/internal/landing"
	"agentsync/internal/landing/snapshot"
	"agentsync/internal/model"
	"agentsync/internal/testkit/gittest"
	"agentsync/internal/testkit/servicetest"
	"agentsync/kv"
)

// twoHosts is two hosts, of which bob has a session at work.
type twoHosts struct {
	ann, bob *servicetest.Host
	session  *servicetest.Session
}

func newTeam(t *testing.T, level model.Level, code bool) twoHosts {
	t.Parallel()
	ann := servicetest.New(t, "ann")
	bob := ann.Teammate("bob", level)
	bob.Share(model.Terms{Level: level, Code: code})
	both := twoHosts{ann, bob, bob.Session(bob.Dir, "Add tax")}
	ann.Checkouts.InspectHere(ann.Call(), true)
	return both
}

func (both twoHosts) edit(old, replacement string) {
	both.session.Edit("cart.go", old, replacement)
	both.bob.Checkouts.InspectHere(both.bob.Call(), true)
}

func (both twoHosts) sharedCart(t *testing.T) (string, error) {
	return both.ann.Landing.SharedFile(t.Context(), both.ann.Project, both.bob.CheckoutID(both.bob.Dir), "cart.go")
}

func TestASnapshotLeavesAsATurnEndsAndAnOldOneSaysSo(t *testing.T) {
	both := newTeam(t, model.LevelEdits, true)
	ann, bob := both.ann, both.bob
	sent := func() int {
		bob.Call()
		servicetest.Check(t, both.bob.Landing.Publish(t.Context(), bob.Project))
		return len(kv.Snapshots.All(ann.View, ann.Project))
	}
	bob.Checkouts.InspectHere(bob.Call(), true)
	servicetest.Want(t, sent(), 0)
	both.edit("return sum", "return sum * 2")
	servicetest.Want(t, sent(), 0)
	both.session.Reply("Done.")
	servicetest.Want(t, sent(), 1)

	ann.Hub.Silent = true
	servicetest.WantText(t, servicetest.Must(both.sharedCart(t)), "return sum * 2")
	both.session.Prompt("Go on")
	both.edit("sum * 2", "sum * 3")
	c := ann.Call()
	servicetest.WantText(t, servicetest.Must(both.ann.Landing.Diff(c, api.WorkArgs{Ref: "bob"})).Patch, "+\treturn sum * 2")
	servicetest.WantText(t, c.Notices[0], "it did not answer", "which has changed since")
	if _, err := both.sharedCart(t); !errors.Is(err, landing.ErrNotAvailable) {
		t.Errorf("lines that are out of date could be quoted: %v", err)
	}

	servicetest.Check(t, both.ann.Landing.ReturnBorrowed(ann.Project))
	bob.Share(model.Terms{Level: model.LevelEdits})
	servicetest.Check(t, both.bob.Landing.ShareChanged(t.Context(), bob.Project))
	servicetest.Check(t, both.ann.Landing.ReturnBorrowed(ann.Project))
	if _, err := os.Stat(both.ann.Landing.StoreDir(ann.Project)); err == nil || sent() > 0 {
		t.Error("the code is still there after it was withdrawn")
	}
}

func TestCodeIsGivenOnRequestOnlyWhereItIsShared(t *testing.T) {
	for level, given := range map[model.Level]bool{model.LevelSummaries: false, model.LevelTranscripts: true} {
		t.Run(string(level), func(t *testing.T) {
			both := newTeam(t, level, false)
			both.edit("return sum", "return sum * 2")
			_, askErr := both.sharedCart(t)
			_, answerErr := both.bob.Landing.Answer(t.Context(), both.bob.CheckoutID(both.bob.Dir), "")
			servicetest.Want(t, []bool{askErr == nil, answerErr == nil}, []bool{given, given})
		})
	}
}

func TestWorkOnACommitThatIsMissingHereAsksForAFetch(t *testing.T) {
	both := newTeam(t, model.LevelEdits, true)
	both.session.Shell("git commit --allow-empty -m Pushed && git update-ref refs/remotes/origin/main HEAD")
	both.edit("return sum", "return sum * 2")
	_, err := both.ann.Landing.Diff(both.ann.Call(), api.WorkArgs{Ref: "bob"})
	servicetest.WantError(t, err, "run `git fetch`")
}

func TestRefsNameOneSource(t *testing.T) {
	t.Parallel()
	h := servicetest.New(t, "ann")
	s := h.Landing
	tax, fee := h.Worktree("tax"), h.Worktree("fee")
	session := h.Session(tax, "Add tax")
	session.Write("tax.go", "package shop\n")
	h.Git(h.Dir, "branch", "parked")
	find := func(ref string) (string, error) {
		c := h.Call()
		h.Checkouts.InspectHere(c, true)
		src, err := s.Find(c, ref)
		return src.Branch, err
	}
	for ref, want := range map[string]string{
		"fee": "fee", "ann": "tax", session.Ref: "tax", "checkout:" + h.CheckoutID(fee)[:6]: "fee", "parked": "parked", "branch:main": "main",
	} {
		servicetest.Want(t, servicetest.Must(find(ref)), want)
	}
	h.Session(fee, "Add a fee").Write("fee.go", "package shop\n")
	_, err := find("ann")
	servicetest.WantError(t, err, "ambiguous")
}

func TestABranchNeverGivesTheWorkOfTheOneThatItsHostHasSwitchedTo(t *testing.T) {
	both := newTeam(t, model.LevelEdits, true)
	both.bob.Git(both.bob.Dir, "switch", "-c", "tax")
	both.edit("return sum", "return sum * 2")
	servicetest.WantText(t, servicetest.Must(both.ann.Landing.Diff(both.ann.Call(), api.WorkArgs{Ref: "tax"})).Patch, "return sum * 2")
	both.bob.Git(both.bob.Dir, "switch", "-c", "other")
	_, err := both.ann.Landing.Diff(both.ann.Call(), api.WorkArgs{Ref: "tax"})
	servicetest.WantError(t, err, "is of other")
}

func TestASessionWhoseWorkTreeHasGoneIsFoundWhereItWorksNow(t *testing.T) {
	t.Parallel()
	h := servicetest.New(t, "ann")
	s := h.Landing
	gone := h.Worktree("gone")
	session := h.Session(gone, "Add tax")
	h.Git(h.Dir, "worktree", "remove", gone)
	session.Cwd = h.Dir
	session.Edit("cart.go", "return sum", "return sum * 2")
	servicetest.WantText(t, servicetest.Must(s.Diff(h.Call(), api.WorkArgs{Ref: session.Ref})).Patch, "return sum * 2")
}

func TestATakeIsUndoneAfterItsCheckoutHasMoved(t *testing.T) {
	t.Parallel()
	h := servicetest.New(t, "ann")
	s := h.Landing
	h.Session(h.Worktree("tax"), "Add tax").Write("tax.go", "package shop\n")
	taker, other := h.Worktree("taker"), h.Worktree("other")
	servicetest.Must(s.Take(h.CallFrom(taker, ""), api.TakeArgs{WorkArgs: api.WorkArgs{Ref: "tax"}}))
	h.Git(h.Dir, "worktree", "move", taker, taker+"-moved")
	_, err := s.Undo(h.CallFrom(other, ""), api.None{})
	servicetest.WantError(t, err, "no take to undo")
	servicetest.Must(s.Undo(h.CallFrom(taker+"-moved", ""), api.None{}))
	servicetest.Want(t, h.Git(taker+"-moved", "status", "--short"), "")
}

func TestWhatIsKeptGoesAfterAWeek(t *testing.T) {
	t.Parallel()
	h := servicetest.New(t, "ann")
	s := h.Landing
	h.Session(h.Worktree("tax"), "Add tax").Write("tax.go", "package shop\n")
	servicetest.Must(s.Take(h.Call(), api.TakeArgs{WorkArgs: api.WorkArgs{Ref: "tax"}}))
	servicetest.Check(t, os.Mkdir(s.StoreDir(h.Project)+".tmp-killed", 0o700))
	kept := func(now time.Time) int {
		servicetest.Check(t, s.Trim(t.Context(), now))
		return len(servicetest.Must(filepath.Glob(filepath.Join(s.StoreDir(h.Project), "..", "*"))))
	}
	servicetest.Want(t, kept(time.Now()), 6)
	servicetest.Want(t, kept(time.Now().Add(snapshot.MaxStoreAge+time.Minute)), 1) // the lock
}

func TestAnOnlineHostGivesEditsByHandAndAnOfflineOneItsAge(t *testing.T) {
	both := newTeam(t, model.LevelEdits, true)
	ann, bob := both.ann, both.bob
	both.edit("return sum", "return sum * 2")
	both.session.Reply("Done.")
	bob.Call()
	servicetest.Check(t, both.bob.Landing.Publish(t.Context(), bob.Project))
	diff := func() api.WorkDiff {
		return servicetest.Must(both.ann.Landing.Diff(ann.Call(), api.WorkArgs{Ref: "bob"}))
	}
	servicetest.Want(t, []any{len(diff().Files), diff().Dated}, []any{1, ""})

	servicetest.Check(t, os.WriteFile(filepath.Join(bob.Dir, "by-hand.txt"), []byte("1\n"), 0o600))
	take := api.TakeArgs{WorkArgs: api.WorkArgs{Ref: "bob"}}
	servicetest.Want(t, len(servicetest.Must(both.ann.Landing.Take(ann.Call(), take)).Files), 2)

	bob.Publish(kv.Hosts.Put(model.Host{Level: model.LevelEdits, Code: true}))
	servicetest.WantText(t, diff().Dated, "bob is offline", " ago")
	_, err := both.ann.Landing.Take(ann.Call(), take)
	servicetest.WantError(t, err, "you have taken newer work")
}

func TestASecondTakeWithdrawsOnlyWhatItsAuthorHas(t *testing.T) {
	for name, c := range map[string]struct {
		meanwhile string
		paths     []string
		want      string
	}{
		"all":              {"rm one", nil, "two"},
		"a named path":     {"rm one two", []string{"one"}, "two"},
		"another branch":   {"git add -A && git commit -m Done && git switch -c next main && echo 3 > three", nil, "one three two"},
		"out of sight now": {"echo 'one filter=big' > .gitattributes", nil, "one two"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := servicetest.New(t, "ann")
			s := h.Landing
			author := h.Session(h.Worktree("tax"), "Add tax")
			author.Shell("echo 1 > one && echo 2 > two")
			servicetest.Must(s.Take(h.Call(), api.TakeArgs{WorkArgs: api.WorkArgs{Ref: author.Ref}}))
			author.Shell(c.meanwhile)
			servicetest.Must(s.Take(h.Call(), api.TakeArgs{WorkArgs: api.WorkArgs{Ref: author.Ref, Paths: c.paths}}))
			servicetest.Want(t, strings.Join(strings.Fields(h.Git(h.Dir, "ls-files", "--others", "[a-z]*")), " "), c.want)
		})
	}
}

func TestOneSessionsPartDoesNotWithdrawAnothers(t *testing.T) {
	t.Parallel()
	h := servicetest.New(t, "ann")
	s := h.Landing
	dir := h.Worktree("tax")
	first, second := h.Session(dir, "One"), h.Session(dir, "Two")
	first.Write("one", "1\n")
	second.Write("two", "2\n")
	for _, ref := range []string{first.Ref, second.Ref, "tax", first.Ref} {
		servicetest.Must(s.Take(h.Call(), api.TakeArgs{WorkArgs: api.WorkArgs{Ref: ref}}))
	}
	servicetest.Want(t, h.Git(h.Dir, "ls-files", "--others"), "one\ntwo")
}

func TestAFailureOfAnyCallOfGitIsNeverAnAnswer(t *testing.T) {
	git := gittest.Wrap(t)
	h := servicetest.New(t, "ann")
	s := h.Landing
	h.Session(h.Worktree("tax"), "Add tax").Shell("echo 1 > a && git add a && git commit -m A && echo 2 > b && ln -s cart.go c")
	take := api.TakeArgs{WorkArgs: api.WorkArgs{Ref: "tax"}}
	before := gittest.State(t, h.Dir, ".git")
	for n, reached := 1, true; reached; n++ {
		c := h.Call()
		git.FailCall(n)
		taken, err := s.Take(c, take)
		reached = len(git.Calls()) >= n
		git.Mend()
		if err != nil {
			gittest.WantState(t, gittest.State(t, h.Dir, ".git"), before)
			taken = servicetest.Must(s.Take(h.Call(), take))
		}
		servicetest.Want(t, len(taken.Files), 3)
		servicetest.Must(s.Undo(h.Call(), api.None{}))
	}
	_ = h.TakeReported() // what failed in the background
}

func TestABranchInTheMiddleOfAGitCommandIsItsCheckout(t *testing.T) {
	for name, stop := range map[string]string{
		"rebase":                 "git rebase --autostash main",
		"rebase with patches":    "git rebase --apply --autostash main",
		"rebase from elsewhere":  "git switch -c other && git rebase --autostash main tax",
		"merge":                  "git merge --autostash main",
		"bisection":              "git bisect start && git switch --detach",
		"cherry-pick of another": "git cherry-pick main",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := servicetest.New(t, "ann")
			s := h.Landing
			dir := h.Worktree("tax")
			shell(t, h, h.Dir, "echo main > both && git add both && git commit -m Main")
			shell(t, h, dir, "echo tax > both && git add both && git commit -m Tax && echo more >> cart.go")
			shell(t, h, dir, stop+" || true")
			_, err := s.Diff(h.Call(), api.WorkArgs{Ref: "tax"})
			servicetest.WantError(t, err, "under way in its checkout")
			_, err = s.Take(h.Call(), api.TakeArgs{WorkArgs: api.WorkArgs{Ref: "tax"}})
			servicetest.WantError(t, err, "under way in its checkout")
		})
	}
}

func TestABranchWhoseCheckoutCannotBeReadIsNotJustItsCommits(t *testing.T) {
	git := gittest.Wrap(t)
	h := servicetest.New(t, "ann")
	s := h.Landing
	h.Worktree("tax")
	c := h.Call()
	git.Fail("log")
	h.Checkouts.InspectHere(c, false)
	_, err := s.Find(c, "tax")
	servicetest.WantError(t, err, "tax is checked out in")
	servicetest.Must(s.Find(c, "branch:tax"))
	git.Mend()
	_ = h.TakeReported()
}

// shell runs a line of which no session tells the node.
func shell(t *testing.T, h *servicetest.Host, dir, line string) {
	t.Helper()
	_, err := h.Machine.Run(t.Context(), dir, "sh", "-c", line)
	servicetest.Check(t, err)
}

func TestATakeWithdrawsOnlyFromTheSameLineOfWork(t *testing.T) {
	const (
		kept, withdrawn = true, false
		later           = "export GIT_COMMITTER_DATE='2035-01-01 00:00:00 +0000'; "
		drop            = "rm -f one && "
		leave           = "git switch --detach main && "
	)
	// Each line runs in the author's work tree, which has committed "first" and not "one".
	for name, c := range map[string]struct {
		before, meanwhile string
		want              bool
	}{
		"amended":              {"", drop + "git commit --amend -m Other", withdrawn},
		"rebased":              {"", drop + "git -C ../shop commit --allow-empty -m On && git rebase main", withdrawn},
		"away and back":        {"", later + drop + leave + "git switch tax", withdrawn},
		"stashed":              {"", "git stash -u", kept},
		"stashed and back":     {"", "git stash -u && git stash pop && rm one", withdrawn},
		"detached":             {"git switch --detach", drop + "git commit --amend -m Other", withdrawn},
		"detached elsewhere":   {"git switch --detach", drop + "git switch --detach main", kept},
		"work tree removed":    {"", "git worktree remove --force .", kept},
		"work tree made anew":  {"", "cd ../shop && git worktree remove --force ../tax && git worktree add ../tax tax", kept},
		"both made anew":       {"", "cd ../shop && git worktree remove --force ../tax && git branch -D tax && git worktree add -b tax ../tax", kept},
		"branch made anew":     {"", drop + leave + "git branch -D tax && git switch -c tax", kept},
		"branch made over":     {"", drop + "git switch -C tax main", kept},
		"no reflog":            {"git config core.logAllRefUpdates false && rm -r ../shop/.git/logs ../shop/.git/worktrees/tax/logs", "rm one", kept},
		"removed by a commit":  {"git add one && git commit -m One", "git rm one && git commit -m No && git worktree remove .", withdrawn},
		"parked, then amended": {"git add one && git commit -m One && git switch --detach main", later + "git switch tax && git rm one && git commit --amend --allow-empty -m No && git switch --detach main", withdrawn},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := servicetest.New(t, "ann")
			s := h.Landing
			dir, args := h.Worktree("tax"), api.TakeArgs{WorkArgs: api.WorkArgs{Ref: "tax"}}
			shell(t, h, dir, "echo 0 > first && git add first && git commit -m First && echo 1 > one\n"+c.before)
			if h.Checkouts.InspectHere(h.Call(), true); strings.HasPrefix(name, "detached") {
				args.Ref = model.CheckoutPrefix + h.CheckoutID(dir)
			}
			servicetest.Must(s.Take(h.Call(), args))
			shell(t, h, dir, c.meanwhile)
			call := h.Call()
			servicetest.Must(s.Take(call, args))
			servicetest.Want(t, git.Exists(filepath.Join(h.Dir, "one")), c.want)
			note := map[bool]string{kept: "counts as a first take", withdrawn: "has withdrawn the changes that you took earlier to one"}
			servicetest.WantText(t, strings.Join(call.Notices, "\n"), note[c.want])
		})
	}
}

func TestAnotherHostTellsWhetherItsWorkIsTheSame(t *testing.T) {
	both := newTeam(t, model.LevelEdits, true)
	ann, bob := both.ann, both.bob
	takeAfter := func(line string) string {
		shell(t, bob, bob.Dir, line)
		bob.Checkouts.InspectHere(bob.Call(), true)
		servicetest.Must(both.ann.Landing.Take(ann.Call(), api.TakeArgs{WorkArgs: api.WorkArgs{Ref: "tax"}}))
		return ann.Git(ann.Dir, "ls-files", "--others")
	}
	servicetest.Want(t, takeAfter("git switch -c tax && echo 1 > one && echo 2 > two"), "one\ntwo")
	servicetest.Want(t, takeAfter("rm one"), "two")
	servicetest.Want(t, takeAfter("rm two && git switch main && git branch -D tax && git switch -c tax && echo 3 > three"), "three\ntwo")
}

func TestACheckoutWithAnUnfinishedTakeCannotBeRead(t *testing.T) {
	t.Parallel()
	h := servicetest.New(t, "ann")
	s := h.Landing
	shell(t, h, h.Worktree("tax"), "echo 1 > one")
	taker := h.CallFrom(h.Worktree("taker"), "")
	servicetest.Must(s.Take(taker, api.TakeArgs{WorkArgs: api.WorkArgs{Ref: "tax"}}))
	journal := string(s.JournalOf(h.Project, taker.Place))
	servicetest.Check(t, os.Rename(journal, journal+".unfinished")) // as a kill leaves it
	_, err := s.Diff(h.Call(), api.WorkArgs{Ref: "taker"})
	servicetest.WantError(t, err, "a take into its checkout is unfinished")
	servicetest.Must(s.Undo(taker, api.None{}))
	servicetest.Must(s.Diff(h.Call(), api.WorkArgs{Ref: "taker"}))
}
