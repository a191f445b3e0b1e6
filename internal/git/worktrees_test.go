package git_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"agentsync/internal/git"
	"agentsync/internal/safewrite"
	"agentsync/internal/testkit/gittest"
)

func TestWorkTreesAreOnlyRealOnesWithTheMainOneFirst(t *testing.T) {
	forge := gittest.New(t, "a", "1")
	for name, c := range map[string]struct {
		steps          string // run in an empty folder; FORGE is a repository
		main           string // where the work tree "linked" is added from
		bare, unlisted bool   // unlisted: git cannot find the main one from the linked one
	}{
		"a clone": {steps: "clone -q FORGE main", main: "main"},
		"bare":    {steps: "clone -q --bare FORGE top/.git", main: "top", bare: true},
		"a submodule": {
			steps: "init -q top; -C top -c protocol.file.allow=always submodule add -q FORGE lib", main: "top/lib",
		},
		"a separate git directory": {steps: "clone -q --separate-git-dir=store FORGE main", main: "main", unlisted: true},
		"bare, behind a pointer": {
			steps: "clone -q --separate-git-dir=store FORGE top; -C top config core.bare true", main: "top", bare: true,
		},
		"bare, with settings for each work tree": {
			steps: "clone -q --bare FORGE top/.git; -C top config extensions.worktreeConfig true; " +
				"-C top config --unset core.bare; -C top config --worktree core.bare true",
			main: "top", bare: true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir := safewrite.Resolve(t.TempDir())
			for step := range strings.SplitSeq(c.steps, "; ") {
				args := append([]string{"-C", dir}, strings.Fields(step)...)
				if i := slices.Index(args, "FORGE"); i >= 0 {
					args[i] = forge.Root
				}
				forge.Git(args...)
			}
			main, linked := filepath.Join(dir, c.main), filepath.Join(dir, "linked")
			forge.Git("-C", main, "worktree", "add", "-q", linked)
			for _, from := range []string{main, linked} {
				want := []string{main, linked}
				if c.bare || c.unlisted && from == linked {
					want = want[1:]
				}
				if got, err := git.Locate(from).WorkTrees(t.Context()); err != nil || !slices.Equal(got, want) {
					t.Errorf("from %s: got %v, %v; want %v", from, got, err, want)
				}
				if bare := gittest.Must(git.Locate(from).IsBare(t.Context())); bare != (c.bare && from == main) {
					t.Errorf("%s is bare: %v", from, bare)
				}
			}
		})
	}
}
