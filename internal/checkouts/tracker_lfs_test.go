package checkouts_test

import (
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"agentsync/internal/git"
	"agentsync/internal/testkit/gittest"
)

func TestFilesInLFSAreComparedWithoutBeingCopiedIntoTheRepository(t *testing.T) {
	if _, err := exec.LookPath("git-lfs"); err != nil {
		t.Skip("git-lfs is not installed")
	}
	r := gittest.New(t)
	r.Git("lfs", "install", "--local", "--skip-repo")
	huge := strings.Repeat("x", git.MaxText)
	files := func(last string) []string { return []string{"small.bin", last, "huge.bin", huge + last} }
	r.Commit("Start", append(files("1"), ".gitattributes", "*.bin filter=lfs -text\n")...)
	stored := gittest.State(t, r.Path(".git/lfs"))
	o := observe(t, r)
	for i, step := range []struct {
		last    string
		changes int
	}{{"1", 0}, {"2", 2}, {"3", 2}, {"1", 0}} {
		r.Write(files(step.last)...)
		for _, name := range []string{"small.bin", "huge.bin"} {
			touched := time.Now().Add(-time.Duration(i+1) * time.Hour)
			if err := os.Chtimes(r.Path(name), touched, touched); err != nil {
				t.Fatal(err)
			}
		}
		if o.mustRefresh(true); len(o.changes) != step.changes {
			t.Errorf("with the content %s the changes are %v", step.last, slices.Collect(maps.Keys(o.changes)))
		}
	}
	gittest.WantState(t, gittest.State(t, r.Path(".git/lfs")), stored)
}
