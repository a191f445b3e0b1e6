package landing

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"agentsync/internal/landing/snapshot"
	"agentsync/internal/model"
	"agentsync/internal/testkit/gittest"
)

func TestMain(m *testing.M) { gittest.Main(m) }

const lines = "1\n2\n3\n4\n5\n6\n7\n"

// pair is two work trees of one repository.
type pair struct {
	t            *testing.T
	mine, theirs *gittest.Repo
	store        *snapshot.Store
	journal      Journal
	earlier      []Earlier
}

func newPair(t *testing.T, files ...string) *pair {
	t.Parallel()
	p := &pair{t: t, mine: gittest.New(t, append(files, "a", lines, ".gitignore", "*.log\n")...)}
	p.theirs, p.journal = p.mine.Worktree("tax"), Journal(filepath.Join(t.TempDir(), "journal"))
	p.store = gittest.Must(snapshot.Open(t.Context(), filepath.Join(t.TempDir(), "store"), p.mine.Place()))
	t.Cleanup(p.store.Close)
	return p
}

func (p *pair) take(r Request) (model.Taken, error) { return p.takeUntil(p.t.Context(), r) }

func (p *pair) takeUntil(ctx context.Context, r Request) (model.Taken, error) {
	theirs := gittest.Must(p.store.Capture(ctx, p.theirs.Place()))
	r.Store, r.Place, r.Journal, r.Label, r.Earlier = p.store, p.mine.Place(), p.journal, "tax", p.earlier
	r.Ours = gittest.Must(p.store.Capture(ctx, r.Place))
	r.Bases, r.Theirs = gittest.Must(p.store.Bases(ctx, theirs.Head, r.Ours.Head)), theirs.Commit
	result, err := Take(ctx, r)
	if result.Applied {
		p.earlier = []Earlier{result.Brought}
	}
	return result.Taken, err
}

func (p *pair) state() map[string]string { return gittest.State(p.t, p.mine.Root) }

// changeEverything makes each kind of change on their side.
func (p *pair) changeEverything() {
	p.theirs.Git("mv", "a", "moved")
	p.theirs.Commit("Move")
	p.theirs.Edit("moved", "7", "seven")
	p.theirs.Git("rm", "-rq", "dir", "file", "gone")
	p.theirs.Write("image", "\x00\xff", "dir", "now a file", "file/inner", "now a folder", "deep/er/\xe9", "x", "private", "2")
	if err := errors.Join(os.Chmod(p.theirs.Path("run"), 0o755), os.Symlink("moved", p.theirs.Path("link"))); err != nil {
		p.t.Fatal(err)
	}
}

var allFiles = []string{"dir/sub/inner", "i", "file", "f", "gone/last", "g", "run", "r", "private", "1"}

func TestTakeBringsEveryKindOfChangeAndUndoRestoresEveryByte(t *testing.T) {
	p := newPair(t, allFiles...)
	p.changeEverything()
	p.mine.Edit("a", "1", "one")
	_ = os.Chmod(p.mine.Path("private"), 0o600)
	before, repository := p.state(), gittest.State(t, p.mine.Path(".git"))

	planned := gittest.Must(p.take(Request{DryRun: true}))
	gittest.WantState(t, p.state(), before)
	if taken := gittest.Must(p.take(Request{})); !taken.Applied || planned.Applied || !slices.Equal(taken.Files, planned.Files) {
		t.Errorf("planned %+v, took %+v", planned, taken)
	}
	gittest.WantState(t, gittest.State(t, p.mine.Path(".git")), repository)
	want := gittest.State(t, p.theirs.Root)
	delete(want, "/.git")
	want["/moved"], want["/private"] = strings.Replace(want["/moved"], "1\n", "one\n", 1), "-rw------- 2"
	gittest.WantState(t, gittest.State(t, p.mine.Root, ".git"), want)

	if again := gittest.Must(p.take(Request{})); again.Applied || len(again.Files)+len(again.Conflicts) > 0 {
		t.Errorf("a second take gave %+v", again)
	}
	gittest.Must(p.journal.Undo(p.mine.Root))
	gittest.WantState(t, p.state(), before)
	if _, err := p.journal.Undo(p.mine.Root); !errors.Is(err, ErrNothingToUndo) {
		t.Errorf("a second undo gave %v", err)
	}
}

// kill runs a take that stops dead before it replaces the nth file, and reports whether there was one.
func (p *pair) kill(n int) (killed bool) {
	defer func() { killed = recover() != nil }()
	_, err := p.take(Request{beforeEach: func(step) {
		if n--; n < 0 {
			panic("killed")
		}
	}})
	if err != nil {
		p.t.Fatal(err)
	}
	return false
}

func TestATakeThatWasKilledAtAnyStepCanBeUndone(t *testing.T) {
	p := newPair(t, allFiles...)
	p.changeEverything()
	p.mine.Edit("a", "1", "one")
	before := p.state()
	for done := 0; p.kill(done); done++ {
		if done%2 == 1 { // as `git clean -x` would
			_ = os.RemoveAll(p.mine.Path(stage))
		}
		if _, err := p.journal.Undo(p.mine.Root); err != nil {
			t.Fatalf("after %d steps: %v", done, err)
		}
		gittest.WantState(t, p.state(), before)
	}
}

func TestAnInterruptedTakeRollsBack(t *testing.T) {
	p := newPair(t, "x", "1", "y", "1", "z", "1")
	p.theirs.Write("x", "2", "y", "2", "z", "2")
	before := p.state()
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	_, err := p.takeUntil(ctx, Request{beforeEach: func(s step) {
		if s.name() == "y" {
			interrupt()
		}
	}})
	if !errors.Is(err, context.Canceled) || p.journal.IsUnfinished() {
		t.Errorf("got %v", err)
	}
	gittest.WantState(t, p.state(), before)
}

func TestAKilledTakeLeavesAWayOn(t *testing.T) {
	for name, c := range map[string]struct {
		meanwhile func(*gittest.Repo)
		want      string
	}{
		"nothing":          {func(*gittest.Repo) {}, "1 1 1"},
		"an edit":          {func(r *gittest.Repo) { r.Write("x", "mine") }, "mine 1 1"},
		"tidying with git": {func(r *gittest.Repo) { r.Git("checkout", "."); r.Git("clean", "-fdxq"); r.Commit("On", "z", "mine") }, "1 1 mine"},
		"a commit of half": {func(r *gittest.Repo) { r.Commit("Half") }, "2 2 1"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPair(t, "x", "1", "y", "1", "z", "1")
			p.theirs.Write("x", "2", "y", "2", "z", "2")
			p.kill(2)
			c.meanwhile(p.mine)
			gittest.Must(p.journal.Recover(p.mine.Root, p.mine.Git("rev-parse", "HEAD")))
			if got := p.mine.Read("x") + " " + p.mine.Read("y") + " " + p.mine.Read("z"); got != c.want {
				t.Errorf("the files are %q", got)
			}
			if _, err := p.take(Request{Markers: true}); err != nil || p.mine.Read("y") != "2" {
				t.Errorf("the next take gave %v", err)
			}
		})
	}
}

func TestAnEditDuringATakeSurvives(t *testing.T) {
	savers := map[string]func(r *gittest.Repo, name string){
		"in place": func(r *gittest.Repo, name string) { r.Write(name, "M") },
		"by a rename": func(r *gittest.Repo, name string) {
			r.Write("temp", "M")
			_ = os.Rename(r.Path("temp"), r.Path(name))
		},
	}
	for how, save := range savers {
		// The edit comes just before some file is replaced: an earlier one, that very one after its last check, or a later one.
		for _, moment := range []string{"gone", "new", "x", "z"} {
			for _, edited := range []string{"gone", "new", "x", "z"} {
				t.Run(fmt.Sprint(edited, " saved ", how, " before ", moment), func(t *testing.T) {
					p := newPair(t, "gone", "1", "x", "1", "z", "1")
					p.theirs.Write("new", "2", "x", "2", "z", "2")
					_ = os.Remove(p.theirs.Path("gone"))
					want := p.state()
					taken, err := p.take(Request{beforeEach: func(s step) {
						if s.name() == moment {
							save(p.mine, edited)
						}
					}})
					if p.mine.Read(edited) != "M" || taken.Applied != (edited < moment) {
						t.Fatalf("it holds %q after %+v, %v", p.mine.Read(edited), taken, err)
					}
					if got := p.state(); !taken.Applied {
						want["/"+edited] = got["/"+edited]
						gittest.WantState(t, got, want)
					}
				})
			}
		}
	}
}

func TestAWriteThroughAFileThatWasOpenBeforeSurvives(t *testing.T) {
	p := newPair(t, "x", "1", "z", "1")
	p.theirs.Write("x", "2", "z", "2")
	open := gittest.Must(os.OpenFile(p.mine.Path("x"), os.O_WRONLY|os.O_APPEND, 0))
	defer open.Close()
	_, err := p.take(Request{beforeEach: func(s step) {
		if s.name() == "z" {
			_, _ = open.WriteString("M")
		}
	}})
	if got := p.mine.Read("x") + " " + p.mine.Read("z"); err == nil || got != "1M 1" {
		t.Errorf("the files are %q after %v", got, err)
	}
}

func TestAFailedTakeLeavesTheLastOneToUndo(t *testing.T) {
	p := newPair(t, "x", "1", "z", "1")
	p.theirs.Write("x", "2")
	gittest.Must(p.take(Request{}))
	p.theirs.Write("z", "2")
	if _, err := p.take(Request{beforeEach: func(step) { p.mine.Write("z", "mine") }}); err == nil {
		t.Fatal("it took")
	}
	if gittest.Must(p.journal.Undo(p.mine.Root)); p.mine.Read("x")+p.mine.Read("z") != "1mine" {
		t.Errorf("x is %q", p.mine.Read("x"))
	}
}

func TestAFileOfAnySizeCanBeTakenAgainAndUndone(t *testing.T) {
	large := strings.Repeat("\x00", snapshot.MaxFileSize+1)
	p := newPair(t, "old.bin", large)
	p.theirs.Commit("Models", "old.bin", "small", "new.bin", large)
	gittest.Must(p.take(Request{}))
	p.theirs.Write("b", "more")
	if taken := gittest.Must(p.take(Request{DryRun: true})); len(taken.Files) != 1 || p.mine.Read("new.bin") != large {
		t.Errorf("a second take would change %v", taken.Files)
	}
	if gittest.Must(p.journal.Undo(p.mine.Root)); p.mine.Git("status", "--short") != "" {
		t.Errorf("after the undo: %s", p.mine.Git("status", "--short"))
	}
}

func TestAJournalOfTheFirstFormatCanBeUndone(t *testing.T) {
	for _, killed := range []bool{false, true} {
		r, journal := gittest.New(t, "a", "new"), Journal(filepath.Join(t.TempDir(), "journal"))
		r.Write("made/b", "new")
		const record = `{"files":[{"path":"YQ==","before":{"exists":true,"perm":420,"content":"b2xk"},` +
			`"after":{"exists":true,"perm":420,"content":"bmV3"}},{"path":"bWFkZS9i","before":{"exists":false},` +
			`"after":{"exists":true,"perm":438,"new":true,"content":"bmV3"}}],"folders":["made"]}`
		if _ = os.WriteFile(string(journal), []byte(record), 0o600); killed {
			_ = os.WriteFile(journal.unfinished(), nil, 0o600)
		}
		gittest.Must(journal.Undo(r.Root))
		if files := gittest.State(t, r.Root, ".git"); len(files) != 2 || r.Read("a") != "old" {
			t.Errorf("the work tree has %q", files)
		}
	}
}

func TestUndoLeavesFoldersAsTheyWere(t *testing.T) {
	p := newPair(t, "private/key", "1\n")
	p.theirs.Write("empty/deep/new", "new\n")
	gittest.Must(0, errors.Join(
		os.RemoveAll(p.theirs.Path("private")), os.Chmod(p.mine.Path("private"), 0o700), os.MkdirAll(p.mine.Path("empty/deep"), 0o750)))
	modes := func() (all []fs.FileMode) {
		for _, folder := range []string{"private", "empty", "empty/deep"} {
			all = append(all, gittest.Must(os.Stat(p.mine.Path(folder))).Mode())
		}
		return all
	}
	before := modes()
	gittest.Must(p.take(Request{}))
	gittest.Must(p.journal.Undo(p.mine.Root))
	if after := modes(); !slices.Equal(after, before) {
		t.Errorf("got %v, want %v", after, before)
	}
}

func TestUndoRefusesAfterAnEdit(t *testing.T) {
	p := newPair(t)
	p.theirs.Write("a", "theirs\n", "b", "new\n")
	gittest.Must(p.take(Request{}))
	p.mine.Write("b", "mine\n")
	before := p.state()
	if _, err := p.journal.Undo(p.mine.Root); err == nil || !strings.HasSuffix(err.Error(), "after the take: b") {
		t.Errorf("got %v", err)
	}
	gittest.WantState(t, p.state(), before)
}

func TestAConflictChangesNothingWithoutMarkers(t *testing.T) {
	p := newPair(t, "gone", "1\n")
	p.theirs.Write("a", strings.Replace(lines, "4", "theirs", 1), "b", "new\n", "gone", "2\n")
	p.mine.Edit("a", "4", "mine")
	_ = os.Remove(p.mine.Path("gone"))
	before := p.state()
	const sides = "<<<<<<< yours\nmine\n=======\ntheirs\n>>>>>>> tax"
	taken := gittest.Must(p.take(Request{}))
	if !slices.Equal(taken.Conflicts, []string{"a", "gone"}) || taken.Sides["a"] != sides || !strings.HasPrefix(taken.Sides["gone"], "You removed") {
		t.Errorf("got %+v", taken)
	}
	gittest.WantState(t, p.state(), before)
	gittest.Must(p.take(Request{Markers: true}))
	if !strings.Contains(p.mine.Read("a"), sides) || p.mine.Read("b") != "new\n" {
		t.Errorf("with markers, a is %q", p.mine.Read("a"))
	}
}

func TestASecondTake(t *testing.T) {
	const conflict = "conflict"
	// Each word is a line of the file, which starts as "1 2 3 4 5 6 7".
	for name, c := range map[string]struct{ first, mine, theirs, want string }{
		"brings changes to the same lines":  {"1 2 3 four 5 6 7", "one 2 3 four 5 6 7", "1 2 3 FOUR 5 6 7", "one 2 3 FOUR 5 6 7"},
		"moves a line":                      {"1 x 2 3 4 5 6 7", "1 x 2 3 4 5 6 7", "1 2 3 4 5 6 x 7", "1 2 3 4 5 6 x 7"},
		"withdraws a line":                  {"1 x 2 3 4 5 6 7", "1 x 2 3 4 5 6 mine", "1 2 3 4 5 6 7", "1 2 3 4 5 6 mine"},
		"restores a line":                   {"1 3 4 5 6 7", "1 3 4 5 6 mine", "1 2 3 4 5 6 7", "1 2 3 4 5 6 mine"},
		"brings what was thrown away":       {"1 x 2 3 4 5 6 7", "1 2 3 4 5 6 mine", "1 x 2 3 4 5 6 7", "1 x 2 3 4 5 6 mine"},
		"tells thrown away from kept":       {"x 1 2 3 y 4 5 6 7", "1 2 3 y 4 5 6 7", "x 1 2 3 4 5 6 y 7", "x 1 2 3 4 5 6 y 7"},
		"keeps an edit of taken lines":      {"1 x y 2 3 4 5 6 7", "1 x mine 2 3 4 5 6 7", "1 x y 2 3 4 5 6 z", "1 x mine 2 3 4 5 6 z"},
		"stops where both edit taken lines": {"1 x y 2 3 4 5 6 7", "1 x mine 2 3 4 5 6 7", "1 x Y 2 3 4 5 6 7", conflict},
		"stops if nothing taken stands":     {"1 2 3 four 5 6 7", "1 2 3 mine 5 6 7", "1 2 3 four 5 6 seven", conflict},
	} {
		t.Run(name, func(t *testing.T) {
			p, file := newPair(t), func(words string) string { return strings.ReplaceAll(words, " ", "\n") + "\n" }
			p.theirs.Write("a", file(c.first))
			gittest.Must(p.take(Request{}))
			p.mine.Write("a", file(c.mine))
			p.theirs.Write("a", file(c.theirs))
			got := conflict
			if taken := gittest.Must(p.take(Request{})); len(taken.Conflicts) == 0 {
				got = strings.Join(strings.Fields(p.mine.Read("a")), " ")
			}
			if got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestASecondTakeWithdrawsOnlyWhatATakeBrought(t *testing.T) {
	p := newPair(t)
	p.mine.Write("a", "both\n"+lines, "same", "in both\n")
	p.theirs.Write("a", "both\n"+lines+"theirs\n", "same", "in both\n", "new", "brought\n")
	gittest.Must(p.take(Request{}))
	p.theirs.Write("other", "later\n")
	gittest.Must(p.take(Request{}))
	p.theirs.Git("checkout", "a")
	p.theirs.Git("clean", "-fq")
	gittest.Must(p.take(Request{}))
	if got := p.mine.Git("status", "--short"); p.mine.Read("a") != "both\n"+lines || strings.TrimSpace(got) != "M a\n?? same" {
		t.Errorf("got %q, and in a %q", got, p.mine.Read("a"))
	}
}

func TestASecondTakeFollowsRenamesARebaseAndASettledConflict(t *testing.T) {
	p := newPair(t, "settled", "1\n")
	p.theirs.Write("draft", lines+"draft\n", "settled", "theirs\n")
	p.theirs.Edit("a", "2\n", "2\nx\n")
	p.mine.Write("settled", "mine\n")
	gittest.Must(p.take(Request{Markers: true}))
	p.mine.Write("settled", "both\n")
	p.mine.Git("mv", "a", "b")
	p.mine.Write("main", "1\n")
	p.mine.Git("add", "main")
	p.mine.Git("commit", "-qm", "Go on", "main")
	p.theirs.Git("merge", "-q", "main")
	p.theirs.Write("a", lines+"x\n")
	_ = os.Rename(p.theirs.Path("draft"), p.theirs.Path("final"))
	taken := gittest.Must(p.take(Request{}))
	if got := p.mine.Read("b") + p.mine.Read("draft") + p.mine.Read("settled"); got != lines+"x\nboth\n" || p.mine.Read("final") == "" {
		t.Errorf("got %q after %+v", got, taken)
	}
}

func TestATakeThatNeedsAMergeDriverOrAnotherStrategyIsRefused(t *testing.T) {
	for cause, setting := range map[string][]string{
		`merge driver "tool"`: {"merge.tool.driver", "./merge %A %B"},
		`strategy "resolve"`:  {"pull.twohead", "resolve"},
	} {
		t.Run(cause, func(t *testing.T) {
			p := newPair(t, ".gitattributes", "a merge=tool\n")
			p.mine.Git("config", setting[0], setting[1])
			p.theirs.Edit("a", "1", "one")
			p.mine.Edit("a", "7", "seven")
			before := p.state()
			if _, err := p.take(Request{Markers: true}); err == nil || !strings.Contains(err.Error(), cause) {
				t.Errorf("got %v", err)
			}
			gittest.WantState(t, p.state(), before)
		})
	}
}

func TestTakeKeepsTheCheckoutsLineEnds(t *testing.T) {
	p := newPair(t, ".gitattributes", "*.bat eol=crlf\n", "run.bat", "1\r\n2\r\n3\r\n")
	p.theirs.Edit("run.bat", "3", "three")
	p.mine.Edit("run.bat", "1", "one")
	if taken := gittest.Must(p.take(Request{})); p.mine.Read("run.bat") != "one\r\n2\r\nthree\r\n" {
		t.Errorf("got %+v and %q", taken, p.mine.Read("run.bat"))
	}
}

func TestTakeNeverWritesOverWhatItDidNotSee(t *testing.T) {
	outside := t.TempDir()
	for cause, c := range map[string]struct {
		theirs string
		plant  func(*gittest.Repo)
	}{
		"a file that git ignores": {"x.log", func(r *gittest.Repo) { r.Write("x.log", "mine") }},
		"a folder that holds":     {"out", func(r *gittest.Repo) { r.Write("out/x.log", "mine") }},
		"through the link":        {"x.log/inner", func(r *gittest.Repo) { _ = os.Symlink(outside, r.Path("x.log")) }},
		"git filter":              {"big", func(r *gittest.Repo) { r.Write(".gitattributes", "big filter=lfs\n") }},
	} {
		t.Run(cause, func(t *testing.T) {
			p := newPair(t)
			p.theirs.Write(c.theirs, "theirs", "a", "changed")
			p.theirs.Git("add", "-f", ".")
			c.plant(p.mine)
			before := p.state()
			if _, err := p.take(Request{}); err == nil || !strings.Contains(err.Error(), cause) {
				t.Errorf("got %v", err)
			}
			gittest.WantState(t, p.state(), before)
			if written, _ := os.ReadDir(outside); len(written) > 0 {
				t.Errorf("wrote %v outside", written)
			}
		})
	}
}
