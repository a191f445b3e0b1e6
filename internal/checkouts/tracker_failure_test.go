package checkouts_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"agentsync/internal/checkouts"
	"agentsync/internal/index"
	"agentsync/internal/model"
	"agentsync/internal/testkit/gittest"
)

func TestMain(m *testing.M) { gittest.Main(m) }

// observer is a tracker, with all that it has reported.
type observer struct {
	*checkouts.Tracker
	t       *testing.T
	changes map[string]model.Change
	events  []string
	last    checkouts.Report
}

func observe(t *testing.T, r *gittest.Repo) *observer {
	tracker := checkouts.NewShared(t.Context()).New(r.Place(), "checkout")
	o := &observer{Tracker: tracker, t: t, changes: map[string]model.Change{}}
	t.Cleanup(o.Close)
	return o
}

func (o *observer) refresh(sweep bool) error {
	return o.Refresh(o.t.Context(), sweep, func(string) bool { return true }, func(report checkouts.Report) error {
		for _, change := range report.Changed {
			o.changes[change.Path] = change
		}
		for _, change := range report.Gone {
			delete(o.changes, change.Path)
		}
		for _, event := range report.Events {
			o.events = append(o.events, fmt.Sprintf("%T", event))
		}
		o.last = report
		return nil
	})
}

func (o *observer) mustRefresh(sweep bool) *observer {
	o.t.Helper()
	if err := o.refresh(sweep); err != nil {
		o.t.Fatal(err)
	}
	return o
}

// conflicts lists those with the target as "kind path".
func (o *observer) conflicts() (found []string) {
	if target := o.last.Checkout.Target; target != nil {
		for _, c := range target.Conflicts {
			found = append(found, fmt.Sprint(c.Kind, " ", c.Path))
		}
	}
	slices.Sort(found)
	return found
}

var times = regexp.MustCompile(`"\d{4}-[^"]*"`)

func (o *observer) state() string {
	all := []any{o.changes, o.last.Checkout, o.last.Notice, slices.Sorted(slices.Values(o.events))}
	return times.ReplaceAllString(string(gittest.Must(json.Marshal(all))), "T")
}

const (
	lines  = "one\ntwo\nthree\nfour\nfive\nsix\n"
	tax    = "package shop\n\nfunc TaxRate() int { return 1 }\n"
	caller = "package shop\n\nfunc Due() int { return TaxRate() }\n"
)

// Trackers that have seen a checkout meet the same news, each with another failure of git.
func TestAFailureOfGitIsAnErrorAndLeavesNoTrace(t *testing.T) {
	const calls, objects = 24, 24
	forge := gittest.New(t, "meets", lines, "lands", lines, "moves", "a\nb\nc\n", "kept", lines, "tax.go", tax,
		".gitignore", "*.log\n", ".gitattributes", "kept merge=union\n")
	r := forge.Clone()
	r.Git("switch", "-qc", "fix")
	r.Commit("Lands", "lands", "ONE"+lines)
	wrapper := gittest.Wrap(t)
	var observers []*observer
	for range 1 + calls + objects {
		o := observe(t, r).mustRefresh(true)
		o.Close() // so that the next cat-file meets the fault
		o.RecordEdit("agent:ann", "debug.log", index.TraceBetween("debug.log", "", "x\n", time.Now()))
		observers = append(observers, o)
	}
	forge.Commit("Squash", "lands", "ONE"+lines+"more\n", "meets", "A"+lines, "kept", "A"+lines,
		"tax.go", strings.Replace(tax, "TaxRate", "VatRate", 1))
	r.Git("fetch", "-q")
	r.Commit("Meets", "meets", "B"+lines)
	r.Git("mv", "moves", "moved")
	r.Write("kept", "B"+lines, "due.go", caller, "debug.log", "x\n")

	wrapper.Mend()
	control := observers[0].mustRefresh(true)
	ran := wrapper.Calls()
	if got := control.conflicts(); !slices.Equal(got, []string{"dependency tax.go", "merge meets"}) || len(ran) > calls {
		t.Fatalf("with no failure: %v, by %v", got, ran)
	}
	failures := 0
	for i, o := range observers[1:] {
		if wrapper.FailCall(i + 1); i >= calls {
			wrapper.FailAfterObjects(i - calls + 1)
		}
		err, made := o.refresh(true), wrapper.Calls()
		if wrapper.Mend(); err != nil {
			failures++
			if o.mustRefresh(false); !strings.Contains(o.last.Notice, gittest.Failure) {
				t.Errorf("after %v, and before another sweep, the notice is %q", err, o.last.Notice)
			}
			o.mustRefresh(o.OwesSweep())
		}
		if got, want := o.state(), control.state(); got != want {
			t.Errorf("after %v (%v):\n got %s\nwant %s", made, err, got, want)
		}
	}
	if failures <= len(ran) {
		t.Errorf("only %d refreshes failed", failures)
	}
}

func TestAFailureOfGitIsNotACommitThatChangedNothing(t *testing.T) {
	forge := gittest.New(t, "a", "1\n")
	landed := []string{model.ShortCommit(forge.Commit("Two", "a", "2\n"))}
	r, wrapper := forge.Clone(), gittest.Wrap(t)
	for _, command := range []string{"cat-file", "diff-tree"} {
		trackers := []*checkouts.Tracker{observe(t, r).Tracker}
		objects := (*checkouts.Objects)(nil).For(trackers)
		wrapper.Fail(command)
		if objects.Landed(landed, "a"); objects.Err() == nil {
			t.Errorf("the failure of %s is not told", command)
		}
		wrapper.Mend()
		objects = objects.For(trackers)
		if blobs, _ := objects.Landed(landed, "a"); !blobs[r.Git("rev-parse", "HEAD:a")] || objects.Err() != nil {
			t.Errorf("after %s failed, the commit has made %v (%v)", command, blobs, objects.Err())
		}
	}
}

func TestAnEditIsNotJudgedWhileGitFails(t *testing.T) {
	r, wrapper := gittest.New(t, "a", "1\n"), gittest.Wrap(t)
	edit := model.Edit{Path: r.Path("new"), Op: model.OpModify}
	for _, command := range []string{"cat-file", "check-attr", "check-ignore"} {
		o := observe(t, r).mustRefresh(true)
		wrapper.Fail(command)
		if _, _, err := o.Propose(t.Context(), "agent:ann", edit); err == nil {
			t.Errorf("the failure of %s is not told", command)
		}
		wrapper.Mend()
		if _, fits, err := o.Propose(t.Context(), "agent:ann", edit); !fits {
			t.Errorf("after %s failed, the edit does not fit (%v)", command, err)
		}
	}
}

func TestARefreshWithNoNewsStartsNoProcess(t *testing.T) {
	gittest.EachRefFormat(t, func(t *testing.T, flags ...string) {
		r := gittest.New(t, "a", "1\n").Clone(flags...).Worktree("fix")
		r.Commit("Two", "a", "2\n")
		r.Write("a", "3\n")
		wrapper := gittest.Wrap(t)
		o := observe(t, r).mustRefresh(true).mustRefresh(false)
		wrapper.Mend()
		if o.mustRefresh(false); len(wrapper.Calls()) > 0 || len(o.changes) != 1 {
			t.Errorf("it ran %v, and has %v", wrapper.Calls(), o.changes)
		}
	})
}
