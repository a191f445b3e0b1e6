package snapshot

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"agentsync/internal/testkit/gittest"
)

func TestWhatCountsAsWork(t *testing.T) {
	t.Parallel()
	const text = "one\ntwo\nthree\nfour\nfive\n"
	link := func(r *gittest.Repo, target, name string) { _ = os.Symlink(target, r.Path(name)) }
	move := func(r *gittest.Repo, from, to string) {
		r.Write(to, r.Read(from))
		_ = os.Remove(r.Path(from))
	}
	// The target ignores data/ and *.db, which the work's branch does not yet. A path with ? is missing work.
	for name, c := range map[string]struct {
		arrange       func(*gittest.Repo)
		work, leftOut string
	}{
		"a link inside":                 {func(r *gittest.Repo) { link(r, "a", "l") }, "l", ""},
		"a link that leads out":         {func(r *gittest.Repo) { link(r, "../elsewhere", "l") }, "", "l"},
		"a staged link":                 {func(r *gittest.Repo) { link(r, "/etc", "l"); r.Git("add", "l") }, "", "l"},
		"a committed link":              {func(r *gittest.Repo) { link(r, "/etc", "l"); r.Commit("Link") }, "l", ""},
		"a link for an ignored folder":  {func(r *gittest.Repo) { link(r, "dir", "deps"); link(r, "dir", "data") }, "", "data deps"},
		"a link for a tracked folder":   {func(r *gittest.Repo) { _ = os.RemoveAll(r.Path("dir")); link(r, "/tmp", "dir") }, "", "dir?"},
		"what the target ignores":       {func(r *gittest.Repo) { r.Write("data/a", "", "data/b/c", "", "x.db", "", "b", "") }, "b", "data x.db"},
		"what the work stops ignoring":  {func(r *gittest.Repo) { r.Write(".gitignore", "", "deps/a", "") }, ".gitignore", "deps?"},
		"the same, and added":           {func(r *gittest.Repo) { r.Write(".gitignore", "", "deps/a", ""); r.Git("add", "deps") }, ".gitignore deps/a", ""},
		"a repository inside":           {func(r *gittest.Repo) { r.Git("init", "-q", "inner") }, "", "inner"},
		"a work tree inside":            {func(r *gittest.Repo) { r.Git("worktree", "add", "-q", "inner") }, "", ""},
		"a rename to an ignored name":   {func(r *gittest.Repo) { move(r, "a", "data/a") }, "", "data a?"},
		"a removal beside ignored ones": {func(r *gittest.Repo) { r.Git("rm", "-q", "a"); r.Write("x.db", "other") }, "a", "x.db"},
		"a rename to a filtered name":   {func(r *gittest.Repo) { move(r, "a", "a.big") }, "", "a.big? a?"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			main := gittest.New(t, "a", text, "dir/f", "f\n", ".gitignore", "deps/\n", ".gitattributes", "*.big filter=big\n")
			r, base := main.Worktree("work"), main.Git("rev-parse", "HEAD")
			target := main.Commit("Ignore more", ".gitignore", "deps/\ndata/\n*.db\n")
			c.arrange(r)
			store := open(t, r)
			made := gittest.Must(store.CaptureWork(t.Context(), r.Place(), target))
			var left []string
			for _, file := range made.LeftOut {
				left = append(left, file.Path+map[bool]string{false: "?"}[file.NotWork])
			}
			work := strings.Join(PathsOf(gittest.Must(store.Changes(t.Context(), base, made.Commit))), " ")
			if work != c.work || strings.Join(left, " ") != c.leftOut {
				t.Errorf("the work is %q, without %v", work, made.LeftOut)
			}
		})
	}
}

func TestARenameLeavesTheHostWholeOrNotAtAll(t *testing.T) {
	t.Parallel()
	for _, committed := range []bool{false, true} {
		from := gittest.New(t, "settings", "port 1\nhost shop.example\nuser ann\n", "gone", "unrelated\n")
		base := from.Git("rev-parse", "HEAD")
		from.Git("mv", "settings", "config")
		from.Edit("config", "port 1", "key "+token)
		if from.Git("rm", "-q", "gone"); committed {
			from.Commit("Move")
		}
		store := open(t, from)
		made := gittest.Must(store.CaptureWork(t.Context(), from.Place(), base))
		bundle := gittest.Must(store.Pack(t.Context(), from.Place(), made, base, Screening{Redact: redact}))
		if sent := PathsOf(gittest.Must(store.Changes(t.Context(), base, bundle.Commit))); fmt.Sprint(sent) != "[gone]" {
			t.Errorf("it sent %v, without %v", sent, bundle.LeftOut)
		}
	}
}

func TestAChangeInsideASubmoduleIsNamed(t *testing.T) {
	t.Parallel()
	r := gittest.New(t, "a", "1\n")
	r.Git("-c", "protocol.file.allow=always", "submodule", "add", "-q", gittest.New(t, "v", "1").Root, "lib")
	head := r.Commit("Add")
	r.Write("lib/v", "2")
	if made := gittest.Must(open(t, r).CaptureWork(t.Context(), r.Place(), head)); len(made.LeftOut) != 1 || made.LeftOut[0].NotWork {
		t.Errorf("left out %v", made.LeftOut)
	}
}

func TestAFileInLFSThatWasOnlyTouchedIsNoChange(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("git-lfs"); err != nil {
		t.Skip(err)
	}
	r := gittest.New(t, ".gitattributes", "*.bin filter=lfs\n")
	r.Git("lfs", "install", "--local", "--skip-repo")
	head := r.Commit("Add", "same.bin", "one", "other.bin", "two")
	_ = os.Chtimes(r.Path("same.bin"), time.Time{}, time.Now().Add(time.Minute))
	r.Write("other.bin", "TWO")
	before := gittest.State(t, r.Path(".git"))
	made := gittest.Must(open(t, r).CaptureWork(t.Context(), r.Place(), head))
	if gittest.WantState(t, gittest.State(t, r.Path(".git")), before); len(made.LeftOut) != 1 || made.LeftOut[0].Path != "other.bin" {
		t.Errorf("left out %v", made.LeftOut)
	}
}

func TestTrimKeepsWhatWasTaken(t *testing.T) {
	t.Parallel()
	r := gittest.New(t, "a", "1\n")
	store := open(t, r)
	var made [2]Snapshot
	for i := range made {
		r.Write("dir/b", fmt.Sprint(i))
		made[i] = gittest.Must(store.Capture(t.Context(), r.Place()))
	}
	store.Close()
	if err := Trim(t.Context(), store.dir, time.Now().Add(2*MaxStoreAge), made[0].Commit); err != nil {
		t.Fatal(err)
	}
	store = gittest.Must(Open(t.Context(), store.dir))
	defer store.Close()
	if fileIn(store, made[0].Commit, "dir/b")+fileIn(store, made[0].Commit, "a") != "01\n" || gittest.Must(store.Has(made[1].Commit)) {
		t.Error("it did not keep just the one snapshot")
	}
}
