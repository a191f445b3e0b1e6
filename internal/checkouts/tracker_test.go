package checkouts_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"agentsync/bus/protocol"
	"agentsync/internal/checkouts"
	"agentsync/internal/demo"
	"agentsync/internal/git"
	"agentsync/internal/model"
)

// followed is a repository with a tracker on it, and what that has reported.
type followed struct {
	*checkouts.Tracker
	t       *testing.T
	host    *demo.Host
	changes map[string]model.Op
	last    checkouts.Report
}

func follow(t *testing.T) *followed {
	t.Parallel()
	host, err := demo.NewHost(t.TempDir(), "ann", "")
	if err != nil {
		t.Fatal(err)
	}
	f := &followed{t: t, host: host, changes: map[string]model.Op{}}
	f.git("init", "-b", "main")
	f.write("a/cart.txt", "one\n")
	f.write("b/tax.txt", "one\n")
	f.commit()
	f.Tracker = checkouts.NewShared(t.Context()).New(git.Locate(host.Home), "checkout")
	t.Cleanup(f.Close)
	return f
}

func (f *followed) git(args ...string) string {
	f.t.Helper()
	output, err := f.host.Run(f.t.Context(), f.host.Home, "git", args...)
	if err != nil {
		f.t.Fatal(err)
	}
	return strings.TrimSpace(output)
}

func (f *followed) write(name, content string) {
	path := filepath.Join(f.host.Home, name)
	_ = os.MkdirAll(filepath.Dir(path), 0o755)
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		f.t.Fatal(err)
	}
}

func (f *followed) commit() {
	f.git("add", "-A")
	f.git("commit", "-m", "Work")
}

// commitNothing makes empty commits as `git commit` would leave them, without a process for each.
func (f *followed) commitNothing(count int) {
	var script strings.Builder
	for i := range count {
		fmt.Fprintf(&script, "commit refs/heads/more\ncommitter ann <ann@example.com> %d +0000\ndata 0\n", time.Now().Unix())
		if i == 0 {
			fmt.Fprintf(&script, "from %s\n", f.git("rev-parse", "HEAD"))
		}
	}
	cmd := f.host.Command(f.t.Context(), f.host.Home, "git", "fast-import", "--quiet")
	cmd.Stdin = strings.NewReader(script.String())
	if output, err := cmd.CombinedOutput(); err != nil {
		f.t.Fatalf("%v: %s", err, output)
	}
	reflog, _ := os.ReadFile(filepath.Join(f.host.Home, ".git/logs/HEAD"))
	before := f.git("rev-parse", "HEAD")
	for id := range strings.FieldsSeq(f.git("rev-list", "--reverse", "HEAD..more")) {
		reflog = fmt.Appendf(reflog, "%s %s ann <ann@example.com> %d +0000\tcommit: More\n", before, id, time.Now().Unix())
		before = id
	}
	f.write(".git/logs/HEAD", string(reflog))
	f.git("update-ref", "HEAD", "more")
}

// want sweeps, and compares the changes as "op path", and a part of the notice.
func (f *followed) want(notice string, changes ...string) {
	f.t.Helper()
	err := f.Refresh(f.t.Context(), true, func(string) bool { return true }, func(report checkouts.Report) error {
		for _, change := range report.Gone {
			delete(f.changes, change.Path)
		}
		for _, change := range report.Changed {
			f.changes[change.Path] = change.Op
		}
		f.last = report
		return nil
	})
	var got []string
	for _, path := range slices.Sorted(maps.Keys(f.changes)) {
		got = append(got, string(f.changes[path])+" "+path)
	}
	if err != nil || !slices.Equal(got, changes) || !strings.Contains(f.last.Notice, notice) || notice == "" && f.last.Notice != "" {
		f.t.Fatalf("got %q with the notice %q (%v), want %q with %q", got, f.last.Notice, err, changes, notice)
	}
}

func TestABisectStopsTheTrackerOnlyOffTheBranch(t *testing.T) {
	f := follow(t)
	f.git("bisect", "start")
	f.write("a/cart.txt", "two\n")
	f.want("", "modify a/cart.txt")
	f.git("checkout", "--detach")
	f.write("b/tax.txt", "two\n")
	f.want("in the middle of `git bisect`", "modify a/cart.txt")
	f.git("checkout", "main")
	f.want("", "modify a/cart.txt", "modify b/tax.txt")
}

func TestFilesThatBecomeIgnoredAreNoChanges(t *testing.T) {
	f := follow(t)
	f.write("modules/m.js", "// m\n")
	f.want("", "create modules/m.js")
	f.write(".git/info/exclude", "modules\n")
	f.want("")
	f.write(".git/info/exclude", "")
	f.want("", "create modules/m.js")
}

func TestAFileOutsideTheSparseConeIsNotDeleted(t *testing.T) {
	f := follow(t)
	f.write("a/cart.txt", "two\n")
	f.commit()
	f.want("", "modify a/cart.txt")
	f.git("sparse-checkout", "set", "b")
	f.git("rm", "b/tax.txt")
	f.git("commit", "-m", "Drop tax")
	f.want("", "modify a/cart.txt", "delete b/tax.txt")
}

func TestAnOldCommitCountsOrIsToldOf(t *testing.T) {
	f := follow(t)
	f.write("a/cart.txt", "two\n")
	f.commit()
	f.commitNothing(git.HistoryDepth - 1)
	f.want("", "modify a/cart.txt")
	f.commitNothing(1)
	f.want("conflicts with 1 commit made there before those are not found")
}

func TestManyReadsFitOneFactAndTheLatestStay(t *testing.T) {
	f := follow(t)
	began := time.Now()
	f.RecordRead("agent:sparing", "f0", began)
	for session := range 22 {
		for file := range 1500 {
			f.RecordRead(fmt.Sprint("agent:", session), fmt.Sprint("f", file), began.Add(time.Duration(file)))
		}
	}
	f.want("")
	var fact model.Fact
	if err := fact.SetValue(f.last.Checkout); err != nil || len(fact.Data) > protocol.MaxBatch*3/4 {
		t.Errorf("the checkout takes %d bytes: %v", len(fact.Data), err)
	}
	for ref, path := range map[string]string{"agent:sparing": "f0", "agent:21": "f1499"} {
		if f.last.Checkout.Reads[ref][model.ReadKey(path)].IsZero() {
			t.Errorf("%s's read of %s is gone", ref, path)
		}
	}
}
