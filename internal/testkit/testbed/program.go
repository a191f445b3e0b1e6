package testbed

import (
	"archive/zip"
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"agentsync/internal/testkit"
)

// releaseCommit is the last release, whose stored data every later version must open.
const releaseCommit = "ca05c55d12ae7e3579f1640427b2ef4c91d9556e"

var (
	buildDir string
	current  = sync.OnceValues(buildCurrent)
	released = sync.OnceValues(buildReleased)
)

// Main is the TestMain of a package that uses the testbed.
func Main(m *testing.M) {
	var err error
	if buildDir, err = os.MkdirTemp("", "agentsync-test-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(buildDir)
	testkit.Tests{M: m}.Run()
}

// Program returns the binary under test, which it builds once. Under
// `go test -race` it has the race detector too.
func Program(t testing.TB) string {
	t.Helper()
	if buildDir == "" {
		t.Fatal("call testbed.Main from TestMain")
	}
	program, err := current()
	check(t, err)
	return program
}

// Released returns the released binary, built from this repository's history
// and kept in the user's cache folder. It needs that history: see Require.
func Released(t testing.TB) string {
	t.Helper()
	if _, err := run("", "git", "cat-file", "-e", releaseCommit); err != nil {
		Require(t, fmt.Errorf("the release is built from git history, which this copy lacks: %w", err))
	}
	program, err := released()
	check(t, err)
	return program
}

// Forgetful returns a binary that keeps events, messages, snapshots and its memo only for a while.
func Forgetful(t testing.TB, retention time.Duration) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), programName())
	check(t, compile("", program, false, "-X", "agentsync/internal/model.shortRetention="+retention.String()))
	return program
}

// Racing reports whether the tests run with the race detector.
func Racing() bool {
	info, _ := debug.ReadBuildInfo()
	return info != nil && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// DependOnSource makes `go test` run the calling package's tests again when a
// package that matches the pattern changes, or one that it imports. Its cache
// knows only the files that the test's own process opens, not those that a
// child process compiles. An opened folder stands for the files in it.
func DependOnSource(pattern string) error {
	const sources = `{{if and .Module .Module.Main}}{{.Module.GoMod}}{{"\n"}}{{.Dir}}{{"\n"}}` +
		`{{range .EmbedFiles}}{{$.Dir}}/{{.}}{{"\n"}}{{end}}{{end}}`
	listed, err := run("", "go", "list", "-deps", "-f", sources, pattern)
	if err != nil {
		return err
	}
	for line := range strings.Lines(string(listed)) {
		source, err := os.Open(strings.TrimSuffix(line, "\n"))
		if err != nil {
			return err
		}
		_ = source.Close()
	}
	return nil
}

func buildCurrent() (string, error) {
	if err := DependOnSource("agentsync/cmd/agentsync"); err != nil {
		return "", err
	}
	if program := os.Getenv("AGENTSYNC_TEST_BINARY"); program != "" {
		return program, nil
	}
	// Go links nothing if its output is up to date, so all packages build to one place, and each runs a copy.
	cache := cacheFolder(fmt.Sprint("current-race-", Racing()))
	if err := os.MkdirAll(cache, 0o700); err != nil {
		return "", err
	}
	lock := flock.New(cache + ".lock")
	defer lock.Close()
	if err := lock.Lock(); err != nil {
		return "", err
	}
	if err := compile("", filepath.Join(cache, programName()), Racing()); err != nil {
		return "", err
	}
	// A child that another test forked meanwhile would hold the copy open for writing, so that it could not run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return filepath.Join(buildDir, programName()), os.CopyFS(buildDir, os.DirFS(cache))
}

// cacheFolder names a folder for a build that outlasts the tests.
func cacheFolder(name string) string {
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = buildDir
	}
	return filepath.Join(cache, "agentsync-test", name)
}

func buildReleased() (string, error) {
	cache := cacheFolder(releaseCommit + "-" + runtime.Version())
	program := filepath.Join(cache, programName())
	if _, err := os.Stat(program); err == nil {
		return program, nil
	}
	if err := os.MkdirAll(cache, 0o700); err != nil {
		return "", err
	}
	source, err := os.MkdirTemp(cache, "source-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(source)
	if err := extract(releaseCommit, source); err != nil {
		return "", err
	}
	built := filepath.Join(source, programName())
	if err := compile(source, built, false); err != nil {
		return "", err
	}
	// A link never replaces the file, which another package's tests may be running.
	if err := os.Link(built, program); err != nil && !os.IsExist(err) {
		return "", err
	}
	return program, nil
}

func extract(commit, dir string) error {
	root, err := run("", "git", "rev-parse", "--show-toplevel")
	if err != nil {
		return err
	}
	archive, err := run(strings.TrimSpace(string(root)), "git", "archive", "--format=zip", "-0", commit)
	if err != nil {
		return err
	}
	files, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	if err != nil {
		return err
	}
	return os.CopyFS(dir, files)
}

func compile(source, program string, race bool, linkFlags ...string) error {
	linkFlags = append(linkFlags, "-s", "-w")
	cmd := exec.Command(
		"go",
		"build",
		"-buildvcs=false",
		fmt.Sprint("-race=", race),
		"-ldflags="+strings.Join(linkFlags, " "),
		"-o",
		program,
		"agentsync/cmd/agentsync",
	)
	cmd.Dir = source
	if !race { // the race detector needs cgo
		cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	}
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("build agentsync in %s: %w\n%s", cmp.Or(source, "this module"), err, output)
	}
	return nil
}

func programName() string {
	if runtime.GOOS == "windows" {
		return "agentsync.exe"
	}
	return "agentsync"
}

func run(dir, program string, args ...string) ([]byte, error) {
	var stderr bytes.Buffer
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	output, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w: %s", program, args[0], err, bytes.TrimSpace(stderr.Bytes()))
	}
	return output, nil
}
