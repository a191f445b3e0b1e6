package demo

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"agentsync/internal/client"
	"agentsync/internal/self"
)

// Host is a machine with a home folder and a node of its own.
type Host struct {
	Name    string
	Home    string
	Program string            // the agentsync binary
	Vars    map[string]string // the whole environment of its commands
}

// NewHost makes a host below dir. Its owner has the same name.
func NewHost(dir, name, program string) (*Host, error) {
	home := filepath.Join(dir, name)
	h := &Host{Name: name, Home: home, Program: program, Vars: map[string]string{
		"HOME": home, "USERPROFILE": home, "USER": name, "AGENTSYNC_HOME": filepath.Join(home, "agentsync"), "AGENTSYNC_HOST": name,
		"GIT_CONFIG_NOSYSTEM": "1", "GIT_AUTHOR_NAME": name, "GIT_COMMITTER_NAME": name,
		"GIT_AUTHOR_EMAIL": name + "@example.com", "GIT_COMMITTER_EMAIL": name + "@example.com",
	}}
	for _, name := range []string{"PATH", "SystemRoot", "TEMP", "GOCOVERDIR", "GORACE", "AGENTSYNC_PROFILE", "AGENTSYNC_WATCH_AS"} {
		if value := os.Getenv(name); value != "" {
			h.Vars[name] = value
		}
	}
	return h, os.MkdirAll(h.Vars["AGENTSYNC_HOME"], 0o700)
}

// Command prepares a program to run on the host. The name agentsync means h.Program.
func (h *Host) Command(ctx context.Context, dir, program string, args ...string) *exec.Cmd {
	if program == "agentsync" {
		program = h.Program
	}
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = dir
	for name, value := range h.Vars {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return cmd
}

// Run runs a program on the host, and returns its standard output.
func (h *Host) Run(ctx context.Context, dir, program string, args ...string) (string, error) {
	return output(h.Command(ctx, dir, program, args...))
}

func output(cmd *exec.Cmd) (string, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w: %s", strings.Join(cmd.Args, " "), err, bytes.TrimSpace(stderr.Bytes()))
	}
	return string(stdout), err
}

// Client returns a client of the host's node, which must be running, for a caller in dir.
func (h *Host) Client(dir string) client.Client {
	return client.Client{Home: self.HomeAt(h.Vars["AGENTSYNC_HOME"]), Cwd: dir, Vars: h.Vars, NoStart: true}
}
