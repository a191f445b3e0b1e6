// Package faults breaks real nodes and hubs, and checks what is left.
// docs/limits.md says how to run its long form and the soak.
package faults

import (
	"strings"
	"testing"

	"agentsync/internal/api"
	"agentsync/internal/testbed"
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

func wantText(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Fatalf("missing %q in:\n%s", part, got)
		}
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
