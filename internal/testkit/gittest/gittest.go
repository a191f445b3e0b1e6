// Package gittest makes real git repositories for tests that run in-process.
package gittest

import (
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"agentsync/internal/git"
	"agentsync/internal/safewrite"
	"agentsync/internal/testkit"
)

// Main is testkit.Main with git cut off from the user's own settings.
func Main(m *testing.M) {
	_ = os.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	_ = os.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	testkit.Main(m)
}

// Repo is a work tree in a temporary folder.
type Repo struct {
	Root string
	t    testing.TB
}

// New makes a repository on the branch main. Files are pairs of a path and its content, and become the first commit.
func New(t testing.TB, files ...string) *Repo {
	t.Helper()
	r := &Repo{Root: safewrite.Resolve(t.TempDir()), t: t}
	r.Git("init", "-q", "--template=", "-b", "main")
	if len(files) > 0 {
		r.Commit("Start", files...)
	}
	return r
}

// Place locates the work tree.
func (r *Repo) Place() git.Place { return git.Locate(r.Root) }

// Worktree adds a work tree on a new branch, cut from HEAD.
func (r *Repo) Worktree(branch string) *Repo {
	r.t.Helper()
	added := &Repo{Root: safewrite.Resolve(r.t.TempDir()), t: r.t}
	r.Git("worktree", "add", "-q", "-b", branch, added.Root)
	return added
}

// Clone makes a clone that shares no object with r.
func (r *Repo) Clone(flags ...string) *Repo {
	r.t.Helper()
	clone := &Repo{Root: safewrite.Resolve(r.t.TempDir()), t: r.t}
	r.Git(append(append([]string{"clone", "-q", "--template=", "--no-local"}, flags...), r.Root, clone.Root)...)
	return clone
}

// Try runs git with input, and returns all that it printed.
func (r *Repo) Try(input string, args ...string) (string, error) {
	settings := []string{"-c", "user.name=Ann", "-c", "user.email=ann@example.com", "-c", "gc.auto=0", "-c", "maintenance.auto=false"}
	cmd := exec.Command("git", append(settings, args...)...)
	cmd.Dir, cmd.Stdin = r.Root, strings.NewReader(input)
	output, err := cmd.CombinedOutput()
	return strings.TrimSuffix(string(output), "\n"), err
}

// Git runs git, and fails the test if git fails.
func (r *Repo) Git(args ...string) string {
	r.t.Helper()
	output, err := r.Try("", args...)
	if err != nil {
		r.t.Fatalf("git %s: %v\n%s", strings.Join(args, " "), err, output)
	}
	return output
}

// Path is the absolute path of a file of the work tree.
func (r *Repo) Path(name string) string { return filepath.Join(r.Root, filepath.FromSlash(name)) }

// Write writes pairs of a path and its content.
func (r *Repo) Write(files ...string) {
	r.t.Helper()
	for ; len(files) > 0; files = files[2:] {
		path := r.Path(files[0])
		testkit.Check(r.t, os.MkdirAll(filepath.Dir(path), 0o755))
		testkit.Check(r.t, os.WriteFile(path, []byte(files[1]), 0o644))
	}
}

// Read returns a file's content, or "" if there is no such file.
func (r *Repo) Read(name string) string {
	content, _ := os.ReadFile(r.Path(name))
	return string(content)
}

// Edit replaces the first occurrence of old in a file.
func (r *Repo) Edit(name, old, replacement string) {
	r.t.Helper()
	content := r.Read(name)
	if !strings.Contains(content, old) {
		r.t.Fatalf("%s does not hold %q", name, old)
	}
	r.Write(name, strings.Replace(content, old, replacement, 1))
}

// Commit writes files, commits everything, and returns the commit's id.
func (r *Repo) Commit(message string, files ...string) string {
	r.t.Helper()
	r.Write(files...)
	r.Git("add", "-A")
	r.Git("commit", "-q", "--allow-empty", "-m", message)
	return r.Git("rev-parse", "HEAD")
}

// State describes every file and folder below root, but for those named skip: its mode, and its content or target.
func State(t testing.TB, root string, skip ...string) map[string]string {
	t.Helper()
	state := map[string]string{}
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if slices.Contains(skip, entry.Name()) && entry.IsDir() {
			return fs.SkipDir
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		content, _ := os.Readlink(path)
		if info.Mode().IsRegular() {
			data, _ := os.ReadFile(path)
			content = string(data)
		}
		state[strings.TrimPrefix(path, root)] = info.Mode().String() + " " + content
		return nil
	})
	testkit.Check(t, err)
	return state
}

// WantState fails the test for each file that differs between two results of State.
func WantState(t testing.TB, got, want map[string]string) {
	t.Helper()
	all := maps.Clone(want)
	maps.Copy(all, got)
	for path := range all {
		if got[path] != want[path] {
			t.Errorf("%s is %.80q, want %.80q", path, got[path], want[path])
		}
	}
}

// Must returns a function's result, and panics on its error.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
