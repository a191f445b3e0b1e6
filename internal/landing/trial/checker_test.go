//go:build !windows

package trial

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"agentsync/internal/git"
	"agentsync/internal/landing/snapshot"
	"agentsync/internal/model"
	"agentsync/internal/proc"
	"agentsync/internal/testkit/gittest"
	"agentsync/internal/testkit/testbed"
)

func checking(command string) Options { return Options{Check: model.CheckSettings{Command: command}} }

// judge runs a trial in which a function of the files that are present stands for the check.
func judge(t *testing.T, plan model.TrialPlan, name string, fails func(has func(string) bool) bool) model.Trial {
	store := gittest.Must(snapshot.Open(t.Context(), plan.Store))
	defer store.Close()
	tried := &trial{plan: plan, store: store, place: git.Locate(plan.Root)}
	tried.checker = newChecker(tried, checking(name), name, func(_ context.Context, commit string) (outcome, error) {
		has := func(path string) bool { return gittest.Must(store.Has(commit + ":" + path)) }
		return outcome{Passed: !fails(has), Time: time.Now()}, nil
	})
	if err := tried.prepare(t.Context()); err != nil {
		t.Fatal(err)
	}
	return gittest.Must(tried.decide(t.Context()))
}

func TestBlame(t *testing.T) {
	t.Parallel()
	p := newProject(t, "start", "1")
	for _, name := range words("a b c d e f g h") {
		p.add(name, p.Repo, name, "1")
	}
	plan := p.plan()
	for j, second := range p.names {
		for _, first := range p.names[:j] {
			got := judge(t, plan, first+second, func(has func(string) bool) bool { return has(first) && has(second) })
			rest := slices.Delete(slices.Clone(p.names), j, j+1)
			wantTrial(t, got, strings.Join(rest, " "), model.Blocked{Session: second, With: words(first), Paths: words(second), Reason: "broken", Unnamed: true})
			if got.Check.Runs > 18 || got.Check.Passed || got.Clean() {
				t.Errorf("%s and %s: %+v", first, second, got.Check)
			}
		}
	}

	mixed := func(has func(string) bool) bool { return has("c") || has("a") && has("d") && has("g") }
	wantTrial(t, judge(t, plan, "mixed", mixed), "a b d e f h",
		model.Blocked{Session: "c", With: words(""), Paths: words("c"), Reason: "fails", Unnamed: true},
		model.Blocked{Session: "g", With: words("a d"), Paths: words("g"), Reason: "broken", Unnamed: true})
	sound := func(func(string) bool) bool { return false }
	if first := judge(t, plan, "mixed", sound); !first.Clean() || !first.Check.CachedAt.IsZero() {
		t.Errorf("a failure outlasted its cause: %+v, %+v", first.Blocked, first.Check)
	}
	if again := judge(t, plan, "mixed", sound); again.Check.Runs+again.Merges > 0 || again.Check.CachedAt.IsZero() {
		t.Errorf("a repeat took %d merges, and gave %+v", again.Merges, again.Check)
	}

	red := judge(t, plan, "red", func(func(string) bool) bool { return true })
	if len(red.Blocked) > 0 || !red.Check.TargetFails || red.Clean() {
		t.Errorf("a red target gave %+v, %+v", red.Blocked, red.Check)
	}
	for _, failures := range []int{1, 2} {
		runs := 0
		flaky := judge(t, plan, fmt.Sprint(failures), func(func(string) bool) bool {
			runs++
			return runs <= failures
		})
		if !flaky.Check.Flaky || len(flaky.Blocked) > 0 {
			t.Errorf("%d chance failures gave %+v, %+v", failures, flaky.Blocked, flaky.Check)
		}
	}

	plan.Work[2].Foreign = true
	wary := judge(t, plan, "foreign", func(has func(string) bool) bool { return has("c") })
	if len(wary.Order) != 8 || !wary.Check.Passed || !slices.Equal(wary.Check.Unchecked, words("c")) || wary.Clean() {
		t.Errorf("another person's code gave %v, %+v", wary.Order, wary.Check)
	}
}

func TestNobodyIsBlamedForWhatGoesDownAtAnyMoment(t *testing.T) {
	t.Parallel()
	p := newProject(t, "start", "1")
	bare := p.plan()
	for _, name := range words("a b c d") {
		p.add(name, p.Repo, name, "1")
	}
	plan := p.plan()
	for _, broken := range []string{"none", "c"} {
		for good := range 10 {
			runs, name := 0, fmt.Sprint(good, broken)
			judge(t, bare, name, func(func(string) bool) bool { return false }) // the target has passed before
			got := judge(t, plan, name, func(has func(string) bool) bool {
				runs++
				return runs > good || has(broken)
			})
			for _, blocked := range got.Blocked {
				if blocked.Session != broken || len(blocked.With) > 0 {
					t.Errorf("down after %d runs, with %s broken: %+v", good, broken, blocked)
				}
			}
		}
	}
}

func TestWorkComesAfterTheWorkThatItNeeds(t *testing.T) {
	t.Parallel()
	p := newProject(t, "start", "1")
	for _, name := range words("a b c d") {
		p.add(name, p.Repo, name, "1")
	}
	plan := p.plan()
	for name, c := range map[string]struct {
		fails           func(has func(string) bool) bool
		order, together string
		blocked         []model.Blocked
	}{
		"a chain":              {fails: func(has func(string) bool) bool { return has("a") && !has("b") || has("b") && !has("d") }, order: "c d b a"},
		"a fix for the target": {fails: func(has func(string) bool) bool { return !has("c") }, order: "c a b d"},
		"each other":           {fails: func(has func(string) bool) bool { return has("a") != has("c") }, order: "b d a c", together: "a c"},
		"beside broken work": {
			fails: func(has func(string) bool) bool { return has("a") && !has("b") || has("d") }, order: "b a c",
			blocked: []model.Blocked{{Session: "d", With: words(""), Paths: words("d"), Reason: "fails", Unnamed: true}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			got := judge(t, plan, name, c.fails)
			if wantTrial(t, got, c.order, c.blocked...); strings.Join(got.Check.Together, " ") != c.together || !got.Check.Vouches() {
				t.Errorf("got %+v", got.Check)
			}
		})
	}
}

func TestAServiceThatStopsIsNoDependencyBetweenWork(t *testing.T) {
	t.Parallel()
	p := newProject(t, "start", "1")
	p.add("a", p.Repo, "a", "1")
	p.add("b", p.Repo, "b", "1")
	runs := 0
	got := judge(t, p.plan(), "stops", func(func(string) bool) bool { runs++; return runs > 1 })
	if got.Clean() || !got.Check.TargetFails || len(got.Check.Together) > 0 || len(got.Blocked) > 0 {
		t.Errorf("got %+v, %+v", got.Blocked, got.Check)
	}
}

func TestPairsThatMergeAndThenFailAreFoundByRealTools(t *testing.T) {
	t.Parallel()
	tsc, _ := filepath.Abs("../../../node_modules/.bin/tsc")
	for language, c := range map[string]struct {
		program, args  string
		start          []string
		change, caller []string
	}{
		"Go": {"go", "build ./...",
			[]string{"go.mod", "module shop\n", "cart.go", "package shop\n\nfunc Total() int { return 1 }\n"},
			[]string{"cart.go", "package shop\n\nfunc Total() string { return \"1\" }\n"},
			[]string{"bill.go", "package shop\n\nvar Bill = Total() + 1\n"}},
		// The two versions of cart.py have one size, so Python would take the bytecode of one for the other.
		"Python": {"python3", "-m unittest -q test_cart $(ls test_bill.py 2>/dev/null)",
			[]string{".gitignore", "__pycache__\n", "test_cart.py", "import cart\n", "cart.py", "def total(): return 100\n"},
			[]string{"cart.py", "def total(): return '1'\n"},
			[]string{"test_bill.py", "import cart\ncart.total() + 1\n"}},
		"TypeScript": {tsc, "--noEmit --skipLibCheck --lib es5 *.ts",
			[]string{"cart.ts", "export const total = () => 1\n"},
			[]string{"cart.ts", "export const total = () => '1'\n"},
			[]string{"bill.ts", "import { total } from './cart'\nexport const bill: number = total()\n"}},
	} {
		t.Run(language, func(t *testing.T) {
			t.Parallel()
			_, missing := exec.LookPath(c.program)
			testbed.Require(t, missing)
			p := newProject(t, c.start...)
			p.add("a", p.Repo, c.change...)
			p.add("b", p.Repo, "notes", "innocent\n")
			p.add("c", p.Repo, c.caller...)
			got := p.try(checking(c.program + " " + c.args))
			if len(got.Blocked) != 1 || !strings.Contains(got.Blocked[0].Detail, c.caller[0]) {
				t.Fatalf("got %+v, %+v", got.Blocked, got.Check)
			}
			wantTrial(t, got, "a b",
				model.Blocked{Session: "c", With: words("a"), Paths: c.caller[:1], Reason: "broken", Detail: got.Blocked[0].Detail})
		})
	}
}

func TestACheckIsBoundedInTimeAndOutputAndItsChildrenEnd(t *testing.T) {
	t.Parallel()
	p := newProject(t, "x", "1\n")
	pids := filepath.Join(t.TempDir(), "pids")
	spawn := "sleep 600 & echo $! >> " + pids + "; "
	flood := p.try(checking(spawn + `printf '\033[31mfirst\033]0;title\007\n'; seq 100000; echo "$PWD/last"`)).Check
	if !flood.Passed || len(flood.Output) > keptHead+keptTail+100 || strings.Contains(flood.Output, "\x1b") ||
		!strings.HasPrefix(flood.Output, "first") || !strings.HasSuffix(flood.Output, "\nlast") {
		t.Errorf("passed: %v, with %d bytes: %.60q", flood.Passed, len(flood.Output), flood.Output)
	}
	slow := p.try(Options{Check: model.CheckSettings{Command: spawn + "wait", Timeout: 100 * time.Millisecond}}).Check
	if slow.Passed || !strings.Contains(slow.Output, "stopped after 100ms") {
		t.Errorf("got %+v", slow)
	}
	for _, pid := range strings.Fields(string(gittest.Must(os.ReadFile(pids)))) {
		testbed.Eventually(t, "the check's child ends", func() bool { return !proc.Alive(gittest.Must(strconv.Atoi(pid))) })
	}
}
