// Package faults breaks real nodes and hubs, and checks what is left.
// docs/limits.md says how to run its long form and the soak.
package faults

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"agentsync/adapters"
	"agentsync/internal/api"
	"agentsync/internal/testkit/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

func newBed(t *testing.T) *testbed.Bed {
	t.Helper()
	t.Parallel()
	return testbed.New(t)
}

// newTeam starts a hub, and two hosts that share the shop through it.
func newTeam(bed *testbed.Bed) (hub *testbed.Hub, ann, bob *testbed.Host) {
	hub, ann, bob = bed.Hub(), bed.Host("ann"), bed.Host("bob")
	ann.Run("join", hub.Invite("ann"))
	bob.Run("join", hub.Invite("bob"))
	return hub, ann, bob
}

func status(h *testbed.Host) api.NodeStatus { return testbed.JSON[api.NodeStatus](h, "node", "status") }

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// runHook runs a session's hook, which must not fail, and returns how long it took.
func runHook(t *testing.T, h *testbed.Host, session *testbed.Session) time.Duration {
	t.Helper()
	args, payload := session.HookCall(adapters.HookEvent{Phase: adapters.PhasePrompt, Prompt: "Go on"})
	began := time.Now()
	if result := h.Pipe(string(payload), args...); result.Exit != 0 || result.Stderr != "" {
		t.Errorf("a hook on %s failed: %+v", h.Name, result)
	}
	return time.Since(began)
}

// find returns the files that match a pattern, of which there must be some.
func find(t *testing.T, pattern string) []string {
	t.Helper()
	paths, _ := filepath.Glob(pattern)
	if len(paths) == 0 {
		t.Fatalf("no file matches %s", pattern)
	}
	return paths
}

// rewrite changes each file that matches a pattern.
func rewrite(t *testing.T, pattern string, change func(path string, content []byte) []byte) {
	t.Helper()
	for _, path := range find(t, pattern) {
		content, err := os.ReadFile(path)
		check(t, err)
		check(t, os.WriteFile(path, change(path, content), 0o600))
	}
}
