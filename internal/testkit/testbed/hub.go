package testbed

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"agentsync/bus/protocol"
)

// Hub is `agentsync hub` on a machine of its own.
type Hub struct {
	*Host
	Address string
	Log     func() string
	kill    func()
}

// Hub starts a hub on loopback, or where the flags say.
func (b *Bed) Hub(flags ...string) *Hub {
	b.t.Helper()
	hub := &Hub{Host: b.Host("hub"), Address: "127.0.0.1:0"}
	hub.Restart(flags...)
	return hub
}

// Restart starts the hub again, at the address that it had.
func (h *Hub) Restart(flags ...string) {
	h.t.Helper()
	var stdout, stderr Output
	cmd := h.Command(context.Background(), h.Dir, "agentsync", append([]string{"hub", "--json", "--listen", h.Address}, flags...)...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	check(h.t, cmd.Start())
	exited := make(chan struct{})
	go func() { _ = cmd.Wait(); close(exited) }()
	h.Log, h.kill = stderr.String, func() { _ = cmd.Process.Signal(syscall.SIGKILL); <-exited }
	h.t.Cleanup(h.kill)
	Eventually(h.t, "the hub to start", func() bool {
		select {
		case <-exited:
			h.t.Fatalf("the hub exited: %s", stderr.String())
		default:
		}
		return strings.HasSuffix(stdout.String(), "}\n")
	})
	h.Address = gjson.Get(stdout.String(), "address").Str
}

// Kill ends the hub without warning.
func (h *Hub) Kill() { h.kill() }

// Wipe kills the hub and removes files from its folder.
func (h *Hub) Wipe(names ...string) {
	h.t.Helper()
	h.Kill()
	for _, name := range names {
		check(h.t, os.RemoveAll(filepath.Join(h.State("hub"), name)))
	}
}

// Invite returns a token for an owner.
func (h *Hub) Invite(owner string, flags ...string) string {
	h.t.Helper()
	return JSON[protocol.Invitation](h.Host, append([]string{"invite", owner}, flags...)...).Token
}

// Require skips a test that cannot run here, or fails it if AGENTSYNC_E2E=required.
func Require(t testing.TB, missing ...error) {
	t.Helper()
	if err := errors.Join(missing...); err != nil && os.Getenv("AGENTSYNC_E2E") == "required" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(err)
	}
}

// Slow skips a test that installs or emulates something, unless AGENTSYNC_SYSTEMS asks for those.
func Slow(t testing.TB) {
	t.Helper()
	if os.Getenv("AGENTSYNC_SYSTEMS") == "" {
		t.Skip("too slow for every run; AGENTSYNC_SYSTEMS=1 runs it, as .ci/run does")
	}
}
