package lab

import (
	"context"
	"io"
	"net"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"agentsync/internal/testkit/testbed"
)

// Host stands for one person's machine.
type Host struct {
	Home     string
	Checkout string
	Vars     map[string]string // the whole environment of its commands
	t        *testing.T
	runner   []string // starts each command, as another user
}

func (l *Lab) bareHost(name string) *Host {
	home := filepath.Join(l.dir, name)
	h := &Host{t: l.t, Home: home, Checkout: filepath.Join(home, "shop"), Vars: map[string]string{
		"HOME": home, "TMPDIR": filepath.Join(home, "tmp"), "USER": name,
		"PATH": os.Getenv("PATH"), "SHELL": "/bin/sh", "TERM": "xterm-256color", "LANG": "C.UTF-8",
		"AGENTSYNC_HOME": filepath.Join(home, "agentsync"), "AGENTSYNC_HOST": name,
		"ANTHROPIC_BASE_URL": l.Model.url, "ANTHROPIC_API_KEY": "dummy-key", "MOCK_API_KEY": "dummy-key",
		"GOOGLE_GEMINI_BASE_URL": l.Model.url, "GEMINI_API_KEY": "dummy-key",
		"OPENCODE_DISABLE_MODELS_FETCH": "1", "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
		"npm_config_fetch_retries": "0", // or OpenCode waits a minute for its plugin's types
		"DISABLE_AUTOUPDATER":      "1", "DISABLE_TELEMETRY": "1", "DISABLE_ERROR_REPORTING": "1",
	}}
	must(l.t, os.MkdirAll(h.Checkout, 0o700))
	must(l.t, os.Mkdir(h.Vars["TMPDIR"], 0o700))
	h.Write(".gitconfig", "[user]\nname = "+name+"\nemail = "+name+"@example.com\n")
	return h
}

// Write makes a file below the home folder.
func (h *Host) Write(name, content string) {
	h.t.Helper()
	path := filepath.Join(h.Home, name)
	must(h.t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(h.t, os.WriteFile(path, []byte(content), 0o600))
}

// Read returns a file below the home folder, or "" if there is none.
func (h *Host) Read(name string) string {
	data, _ := os.ReadFile(filepath.Join(h.Home, name))
	return string(data)
}

// Modified returns when a file below the home folder was last written.
func (h *Host) Modified(name string) time.Time {
	h.t.Helper()
	info, err := os.Stat(filepath.Join(h.Home, name))
	must(h.t, err)
	return info.ModTime()
}

func (h *Host) command(ctx context.Context, arguments []string) *exec.Cmd {
	arguments = slices.Concat(h.runner, arguments)
	command := exec.CommandContext(ctx, arguments[0], arguments[1:]...)
	command.Dir, command.WaitDelay = h.Checkout, 5*time.Second
	for name, value := range h.Vars {
		command.Env = append(command.Env, name+"="+value)
	}
	return command
}

// Run runs a command in the checkout. It must succeed; its output is returned.
func (h *Host) Run(arguments ...string) string {
	h.t.Helper()
	return h.Pipe("", arguments...)
}

// Pipe is Run with text on standard input.
func (h *Host) Pipe(input string, arguments ...string) string {
	h.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	var stderr strings.Builder
	command := h.command(ctx, arguments)
	command.Stdin, command.Stderr = strings.NewReader(input), &stderr
	output, err := command.Output()
	if err != nil {
		h.t.Fatalf("%q: %v\n%s%s", arguments, err, output, &stderr)
	}
	return string(output)
}

// Process is a command that runs until it ends, or the test does.
type Process struct {
	t      *testing.T
	done   chan struct{}
	err    error
	output testbed.Output
}

// Start runs a command in the background.
func (h *Host) Start(arguments ...string) *Process {
	h.t.Helper()
	return h.Feed(nil, arguments...)
}

// Feed is Start with a standard input.
func (h *Host) Feed(input io.Reader, arguments ...string) *Process {
	h.t.Helper()
	p := &Process{t: h.t, done: make(chan struct{})}
	command := h.command(h.t.Context(), arguments)
	command.Stdin, command.Stdout, command.Stderr = input, &p.output, &p.output
	must(h.t, command.Start())
	go func() {
		defer close(p.done)
		p.err = command.Wait()
	}()
	h.t.Cleanup(func() {
		<-p.done
		if h.t.Failed() {
			h.t.Logf("%q printed:\n%s", arguments, p.Output())
		}
	})
	return p
}

// Output returns what the process has printed so far.
func (p *Process) Output() string { return p.output.String() }

// Wait fails the test unless the process ends well.
func (p *Process) Wait() {
	p.t.Helper()
	select {
	case <-p.done:
		must(p.t, p.err)
	case <-time.After(patience):
		p.t.Fatalf("the process did not end within %v", patience)
	}
}

// NATS starts the stock nats-server that Main built, and returns its URL.
func (l *Lab) NATS() string {
	address := testbed.FreeAddress(l.t)
	_, port, _ := net.SplitHostPort(address)
	hub := l.bareHost("hub")
	server := hub.Start("nats-server", "-js", "-sd", hub.Home, "-a", "127.0.0.1", "-p", port)
	Eventually(l.t, "the NATS server", func() bool { return strings.Contains(server.Output(), "Server is ready") })
	return "nats://" + address
}

// Terminal runs an interactive program in tmux, and returns a way to see its screen.
func (h *Host) Terminal(arguments ...string) (screen func() string) {
	h.t.Helper()
	h.tmux(append([]string{"new-session", "-d", "-x", "160", "-y", "50"}, arguments...)...)
	screen = func() string { return h.tmux("capture-pane", "-p") }
	h.t.Cleanup(func() {
		if h.t.Failed() {
			h.t.Logf("the screen of %q:\n%s", arguments, screen())
		}
		h.tmux("kill-session")
	})
	return screen
}

// Press types text, or a key such as Enter, into the host's terminal.
func (h *Host) Press(keys string) { h.t.Helper(); h.tmux("send-keys", keys) }

func (h *Host) tmux(words ...string) string {
	h.t.Helper()
	return h.Run(append([]string{"tmux", "-S", h.Checkout + ".tmux"}, words...)...)
}

// SourceRepository makes a git repository of some of this project's files, and returns its URL.
func (l *Lab) SourceRepository(dirs ...string) string {
	source := l.bareHost("source")
	for _, dir := range dirs {
		must(l.t, os.CopyFS(filepath.Join(source.Checkout, dir), os.DirFS(filepath.Join("..", dir))))
	}
	source.Run("sh", "-ec", "git init -qb main; git add .; git commit -qm Publish; git clone -q --bare . ../agentsync.git")
	server := httptest.NewServer(&cgi.Handler{
		Path: "/usr/bin/env", Args: []string{"git", "http-backend"}, InheritEnv: []string{"PATH"},
		Env: []string{"GIT_PROJECT_ROOT=" + source.Home, "GIT_HTTP_EXPORT_ALL=1"},
	})
	l.t.Cleanup(server.Close)
	return server.URL + "/agentsync.git"
}

// BecomeNewcomer makes the host that of a user who is not root, and has neither Go nor agentsync.
func (h *Host) BecomeNewcomer() {
	const nobody = "65534"
	h.Vars["PATH"] = strings.Join(slices.DeleteFunc(filepath.SplitList(h.Vars["PATH"]), func(dir string) bool {
		_, noGo := exec.LookPath(filepath.Join(dir, "go"))
		return dir == programsDir || noGo == nil
	}), ":")
	must(h.t, os.Chmod(filepath.Dir(h.Home), 0o755))
	h.Run("chown", "-R", nobody+":"+nobody, h.Home)
	h.runner = []string{"setpriv", "--reuid=" + nobody, "--regid=" + nobody, "--clear-groups"}
}
