//go:build !windows

package git_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"agentsync/internal/git"
	"agentsync/internal/testkit/gittest"
)

func TestMain(m *testing.M) { gittest.Main(m) }

func TestOnlyTheStatusOneMeansNo(t *testing.T) {
	r := gittest.New(t, "a", "1\n", ".gitignore", "*.log\n")
	in, ctx := git.Runner{Dir: r.Root}, t.Context()
	if yes, err := in.Test(ctx, "show-ref", "--verify", "--quiet", "refs/heads/none"); yes || err != nil {
		t.Errorf("a missing branch gave %v, %v", yes, err)
	}
	if _, err := in.Test(ctx, "merge-base", "--is-ancestor", "none", "main"); git.Status(err) != 128 {
		t.Errorf("a bad name gave %v", err)
	}
	if got := gittest.Must(in.Ignored(ctx, []string{"a", ":b.log"})); !slices.Equal(got, []string{":b.log"}) {
		t.Errorf("ignored are %q", got)
	}
	_ = os.Symlink(".", r.Path("link"))
	if got, err := in.Ignored(ctx, []string{"b.log", "link/c"}); err == nil || got != nil {
		t.Errorf("a path beyond a link gave %q, %v", got, err)
	}
	in.MaxOutput = 10
	if _, err := in.Output(ctx, "log"); err == nil || !strings.Contains(err.Error(), "over the limit") {
		t.Errorf("too much output gave %v", err)
	}
}

func TestAHooksVariablesReachOnlyACommandThatAsksForThem(t *testing.T) {
	mine, hooks := gittest.New(t, "a", "mine"), gittest.New(t, "a", "hook's")
	t.Setenv("GIT_DIR", hooks.Path(".git"))
	for environment, want := range map[git.Environment]string{git.User: "mine", git.Isolated: "mine", git.Inherited: "hook's"} {
		in := git.Runner{Dir: mine.Root, Environment: environment}
		if got := gittest.Must(in.Output(t.Context(), "show", "HEAD:a")); got != want {
			t.Errorf("environment %d read %q", environment, got)
		}
	}
}

func TestARemoteIsReachedThroughTheUsersSSHCommand(t *testing.T) {
	remote := gittest.New(t, "a", "1\n")
	t.Setenv("GIT_SSH_VARIANT", "simple")
	t.Setenv("GIT_SSH_COMMAND", `run() { sh -c "$2"; }; run`)
	in := git.Runner{Dir: t.TempDir(), Network: true}
	if got, err := in.Output(t.Context(), "ls-remote", "host.invalid:"+remote.Root); !strings.Contains(got, "refs/heads/main") {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestObjectsTellAMissingObjectFromAFailure(t *testing.T) {
	r := gittest.New(t, "a b", "1\n")
	objects := git.Runner{Dir: r.Root}.Objects()
	defer objects.Close()
	if got := gittest.Must(objects.Read("HEAD:a b")); got.ID != git.BlobID([]byte("1\n"), got.ID) {
		t.Errorf("got %+v", got)
	}
	if got := gittest.Must(objects.Read("HEAD:no such")); got.ID != "" {
		t.Errorf("got %+v", got)
	}
	objects.Close()
	r.Write(".git/config", "[broken")
	if _, err := objects.Read("HEAD:a b"); err == nil || !strings.Contains(err.Error(), "config") {
		t.Errorf("a damaged repository gave %v", err)
	}
}

func TestAGitThatHangsIsEnded(t *testing.T) {
	dir := t.TempDir()
	started := filepath.Join(dir, "started")
	script := "#!/bin/sh\n: > " + started + "\nexec /bin/sleep 600\n"
	if err := os.WriteFile(filepath.Join(dir, "git"), []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir)
	hasty := git.Runner{Timeout: 20 * time.Millisecond}
	if _, err := hasty.Test(t.Context(), "status"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a command gave %v", err)
	}
	if _, err := hasty.Objects().Read("HEAD"); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("a read gave %v", err)
	}

	_ = os.Remove(started)
	objects, failed := git.Runner{Timeout: time.Hour}.Objects(), make(chan error)
	go func() {
		_, err := objects.Read("HEAD")
		failed <- err
	}()
	for {
		select {
		case err := <-failed:
			if err == nil {
				t.Error("a read outlasted Close")
			}
			return
		case <-time.Tick(5 * time.Millisecond):
			if _, err := os.Stat(started); err == nil {
				objects.Close()
			}
		}
	}
}
