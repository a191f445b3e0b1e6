package hooks_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agentsync/internal/api"
	"agentsync/internal/demo"
	"agentsync/internal/model"
	"agentsync/internal/testkit/servicetest"
)

const quote = "package shop\n\nfunc Quote() int {\n\treturn 0\n}\n"

func (f fixture) commit(dir string) {
	f.Git(dir, "add", "-A")
	f.Git(dir, "commit", "--quiet", "-m", "Work")
}

func (f fixture) conflicts() (found []string) {
	for _, c := range servicetest.Must(f.Alerts.List(f.Call(), api.ConflictArgs{})).Conflicts {
		found = append(found, fmt.Sprint(c.Kind, " ", c.Path, " ", c.Sides[0].IsTarget() || c.Sides[1].IsTarget()))
	}
	return found
}

func TestLandedWorkBecomesTheTargetsAndIsToldOnce(t *testing.T) {
	for name, land := range map[string][][]string{
		"merge":  {{"merge", "--no-ff", "--no-edit", "first"}},
		"rebase": {{"commit", "--allow-empty", "-m", "Other"}, {"cherry-pick", "first"}},
		"squash": {{"merge", "--squash", "first"}, {"commit", "-m", "Squashed"}},
	} {
		t.Run(name, func(t *testing.T) {
			f := serve(t)
			first, second := f.Session(f.Worktree("first"), "Double"), f.Session(f.Worktree("second"), "Round")
			first.Edit("cart.go", "return sum", "return sum * 2")
			f.conflicts()
			f.commit(first.Cwd)
			second.Edit("cart.go", "return sum", "return sum / 10")
			servicetest.WantText(t, f.prompt(second), "+ return sum * 2", "Merge branch first")

			for _, args := range land {
				f.Git(f.Dir, args...)
			}
			servicetest.Want(t, f.conflicts(), []string{"merge cart.go true"})
			servicetest.WantText(t, f.prompt(second), "will not merge your change with main", "+ return sum * 2", "Rebase onto main now")
			for _, session := range []*servicetest.Session{second, first, f.Session(second.Cwd, "Only read")} {
				servicetest.Want(t, f.prompt(session), "")
			}
			servicetest.Want(t, servicetest.Events[model.CommitEvent](f.Store)[0].Session, first.Ref)
			servicetest.Want(t, servicetest.Events[model.LandedEvent](f.Store), []model.LandedEvent{{Session: first.Ref, Branch: "first", Target: "main", Files: 1}})
			servicetest.Want(t, len(servicetest.Events[model.ClearedEvent](f.Store)), 1)
		})
	}
}

func TestAnEditThatWouldCollideWithTheTargetIsForeseen(t *testing.T) {
	f := serve(t)
	s := f.Session(f.Worktree("old"), "Round")
	f.Session(f.Dir, "Double").Edit("cart.go", "return sum", "return sum * 2")
	f.commit(f.Dir)
	servicetest.Want(t, f.propose(s, "price*percent/100", "0"), "")
	servicetest.WantText(t, f.propose(s, "return sum", "return sum / 10"), "Rebase onto main now")
}

func TestAUseOfWhatTheTargetChangedStandsThroughARebaseUntilItIsMended(t *testing.T) {
	for name, test := range map[string]struct{ declared, told, mended string }{
		"renamed":   {"func Rebate(price, percent int)", "renamed Discount to Rebate in cart.go", "Rebate(9, 1)"},
		"signature": {"func Discount(price, percent, most int)", "+ func Discount(price, percent, most int) int {", "Discount(9, 1, 5)"},
	} {
		t.Run(name, func(t *testing.T) {
			f := serve(t)
			s := f.Session(f.Worktree("quote"), "Quote")
			s.Write("quote.go", strings.Replace(quote, "0", "Discount(9, 1)", 1))
			f.commit(s.Cwd)
			servicetest.Want(t, f.conflicts(), nil)

			// The node sees nothing between the landing and the rebase.
			changed := strings.Replace(demo.Cart, "func Discount(price, percent int)", test.declared, 1)
			servicetest.Check(t, os.WriteFile(filepath.Join(f.Dir, "cart.go"), []byte(changed), 0o644))
			f.commit(f.Dir)
			f.Git(s.Cwd, "rebase", "main")
			servicetest.Want(t, f.conflicts(), []string{"dependency cart.go true"})
			servicetest.WantText(t, f.prompt(s), "quote.go:4: main ", test.told, "Mend the use now")

			s.Edit("quote.go", "Discount(9, 1)", test.mended)
			servicetest.Want(t, f.conflicts(), nil)
		})
	}
}

func TestAReleaseBranchIsNotToldOfMain(t *testing.T) {
	f := serve(t)
	s := f.Session(f.Worktree("release/1.2"), "Backport")
	s.Edit("cart.go", "return sum", "return sum / 10")
	f.Session(f.Dir, "Double").Edit("cart.go", "return sum", "return sum * 2")
	f.commit(f.Dir)
	servicetest.Want(t, f.conflicts(), nil)
}

func TestSixWhoAddToAChangelogHearOfItOnceEach(t *testing.T) {
	f := serve(t)
	servicetest.Check(t, os.WriteFile(filepath.Join(f.Dir, "CHANGES.md"), []byte("# Changes\n\n- old\n"), 0o644))
	f.commit(f.Dir)
	var all []*servicetest.Session
	heard := map[*servicetest.Session]string{}
	for i := range 6 {
		s := f.Session(f.Worktree(fmt.Sprint("task", i)), "Work")
		all = append(all, s)
		s.Edit("CHANGES.md", "- old", fmt.Sprintf("- task %d\n- old", i))
		if i >= 4 {
			s.Edit("cart.go", "return sum", fmt.Sprint("return sum + ", i))
		}
		for _, listener := range all {
			heard[listener] += f.prompt(listener)
		}
	}
	for i, s := range all {
		servicetest.Want(t, strings.Count(heard[s], "CHANGES.md"), 1)
		servicetest.Want(t, strings.Contains(heard[s], "cart.go:23"), i >= 4)
	}
}

func TestTwoFieldsOfOneTypeAreNotOneSymbol(t *testing.T) {
	f := serve(t)
	f.Session(f.Worktree("name"), "Name").Edit("cart.go", "Name  string", "Name  []rune")
	s := f.Session(f.Worktree("qty"), "Qty")
	s.Edit("cart.go", "Qty   int", "Qty   uint")
	servicetest.Want(t, f.conflicts(), []string{"file cart.go false"})
}

func TestTheOtherSideHearsWhoResolved(t *testing.T) {
	f := serve(t)
	first, second := f.Session(f.Worktree("first"), "Double"), f.Session(f.Worktree("second"), "Round")
	first.Edit("cart.go", "return sum", "return sum * 2")
	second.Edit("cart.go", "return sum", "return sum / 10")
	servicetest.Must(f.Alerts.Resolve(first.Call(), api.ResolveArgs{Files: []string{"cart.go"}}))
	told := f.prompt(second)
	servicetest.WantText(t, told, "cart.go: ann's "+first.Agent)
	servicetest.WantText(t, told, "marked its conflict with your change as resolved")
	servicetest.Want(t, f.prompt(second)+f.prompt(first), "")
}
