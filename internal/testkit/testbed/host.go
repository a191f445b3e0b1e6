package testbed

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"agentsync/internal/api"
	"agentsync/internal/demo"
	"agentsync/internal/model"
)

// Host is a machine, seen from one folder. Its methods fail the test on trouble.
type Host struct {
	*demo.Host
	Dir string // where its commands run: at first, its clone of the shop

	t testing.TB
}

// Host adds a machine with a clone of the shop.
func (b *Bed) Host(name string) *Host {
	b.t.Helper()
	machine, err := demo.NewHost(b.Dir, name, cmp.Or(b.Program, Program(b.t)))
	check(b.t, err)
	// A hook gives up after a moment, which a loaded test machine would often miss.
	machine.Vars["AGENTSYNC_HOOK_PATIENCE"] = "1m"
	// A node is detached, so its reports go to files. The detector's pause at exit would add a second to each command.
	races := filepath.Join(machine.Home, "race")
	machine.Vars["GORACE"] = "atexit_sleep_ms=0 log_path='" + races + "'"
	h := &Host{Host: machine, Dir: machine.Home, t: b.t}
	b.t.Cleanup(func() {
		if err := h.Client(h.Home).StopNode(context.Background()); err != nil {
			b.t.Error(err)
		}
		reports, _ := filepath.Glob(races + ".*")
		for _, report := range reports {
			b.t.Errorf("a process on %s raced:\n%s", name, h.Read(report))
		}
		if log, _ := os.ReadFile(h.State("node.log")); b.t.Failed() {
			crash, _ := os.ReadFile(h.State("start.log"))
			b.t.Logf("the log of %s:\n%s%s", name, log, crash)
		}
	})
	h.Git("clone", b.Origin, "shop")
	return h.In("shop")
}

// In is the same host, seen from a folder that is absolute or below its home.
func (h *Host) In(dir string) *Host {
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(h.Home, dir)
	}
	return &Host{Host: h.Host, Dir: dir, t: h.t}
}

// Worktree adds a work tree on a new branch, and returns the host seen from there.
func (h *Host) Worktree(branch string) *Host {
	h.t.Helper()
	h.Git("worktree", "add", "-b", branch, filepath.Join(h.Home, branch))
	return h.In(branch)
}

// State names a file in the host's AGENTSYNC_HOME.
func (h *Host) State(name string) string { return filepath.Join(h.Vars["AGENTSYNC_HOME"], name) }

// Configure writes config.toml.
func (h *Host) Configure(settings string) { h.t.Helper(); h.Write(h.State("config.toml"), settings) }

func (h *Host) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(h.Dir, name)
}

// Write writes a file as a person would: no session knows of it.
func (h *Host) Write(name, content string) {
	h.t.Helper()
	check(h.t, errors.Join(os.MkdirAll(filepath.Dir(h.path(name)), 0o755), os.WriteFile(h.path(name), []byte(content), 0o644)))
}

// Read returns a file's content.
func (h *Host) Read(name string) string {
	h.t.Helper()
	content, err := os.ReadFile(h.path(name))
	check(h.t, err)
	return string(content)
}

// Git runs git, which must succeed.
func (h *Host) Git(args ...string) string {
	h.t.Helper()
	output, err := h.Host.Run(h.t.Context(), h.Dir, "git", args...)
	check(h.t, err)
	return strings.TrimSpace(output)
}

// Result is how a command ended.
type Result struct {
	Stdout, Stderr string
	Exit           int
}

// Pipe runs agentsync with text on its standard input, however that ends.
func (h *Host) Pipe(input string, args ...string) Result {
	h.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := h.Command(h.t.Context(), h.Dir, "agentsync", args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), &stdout, &stderr
	if err := cmd.Run(); !errors.As(err, new(*exec.ExitError)) {
		check(h.t, err)
	}
	return Result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// Try runs agentsync, however that ends.
func (h *Host) Try(args ...string) Result { h.t.Helper(); return h.Pipe("", args...) }

// Run runs agentsync, which must succeed, and returns its standard output.
func (h *Host) Run(args ...string) string {
	h.t.Helper()
	result := h.Try(args...)
	if result.Exit != 0 {
		h.t.Fatalf("agentsync %q: exit %d: %s%s", args, result.Exit, result.Stdout, result.Stderr)
	}
	return result.Stdout
}

// JSON runs agentsync with --json, and decodes what it prints.
func JSON[T any](h *Host, args ...string) (result T) {
	h.t.Helper()
	check(h.t, json.Unmarshal([]byte(h.Run(append(args, "--json")...)), &result))
	return result
}

// Conflicts returns what `agentsync conflicts` lists.
func (h *Host) Conflicts() []model.Conflict {
	h.t.Helper()
	return JSON[api.ConflictList](h, "conflicts").Conflicts
}

// Start runs agentsync until the test ends, and returns a way to see what it has printed.
func (h *Host) Start(args ...string) (printed func() string) {
	h.t.Helper()
	output := &Output{}
	cmd := h.Command(h.t.Context(), h.Dir, "agentsync", args...)
	cmd.Stdout, cmd.Stderr = output, output
	check(h.t, cmd.Start())
	h.t.Cleanup(func() { _ = cmd.Wait() })
	return output.String
}

// Output collects what a process prints, and may be read while that runs.
type Output struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (o *Output) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buffer.Write(data)
}

func (o *Output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buffer.String()
}
