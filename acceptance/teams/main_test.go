// Package teams tests hubs, sharing and handoffs across hosts through the built program.
package teams

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"agentsync/internal/api"
	"agentsync/internal/testkit/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

func newBed(t *testing.T) *testbed.Bed {
	t.Helper()
	t.Parallel()
	return testbed.New(t)
}

// member adds a host whose owner has the same name.
func member(bed *testbed.Bed, hub *testbed.Hub, name string, flags ...string) *testbed.Host {
	host := bed.Host(name)
	host.Run(append([]string{"join", hub.Invite(name)}, flags...)...)
	return host
}

func hosts(h *testbed.Host) api.Team { return testbed.JSON[api.Team](h, "hosts") }

func wantAbsent(t *testing.T, where, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if at := strings.Index(got, part); at >= 0 {
			t.Errorf("%s has %q: …%s…", where, part, got[max(at-200, 0):min(at+100, len(got))])
		}
	}
}

func wantFailure(t *testing.T, result testbed.Result, cause ...string) {
	t.Helper()
	if result.Exit != 1 {
		t.Fatalf("got exit %d, want 1: %s%s", result.Exit, result.Stdout, result.Stderr)
	}
	testbed.WantText(t, result.Stderr, cause...)
}

// await runs a command until it prints a text, and returns all that it printed.
func await(t *testing.T, h *testbed.Host, part string, args ...string) (printed string) {
	t.Helper()
	defer func() {
		if t.Failed() {
			t.Logf("it last printed:\n%s", printed)
		}
	}()
	testbed.Eventually(t, fmt.Sprintf("%q in %q on %s", part, args, h.Name), func() bool {
		result := h.Try(args...)
		printed = result.Stdout + result.Stderr
		return strings.Contains(printed, part)
	})
	return printed
}

// words returns the texts of a host's notes and messages, sorted.
func words(t *testing.T, h *testbed.Host) (all []string) {
	t.Helper()
	var lists struct{ Notes, Messages []struct{ Text string } }
	for _, command := range []string{"context", "inbox"} {
		check(t, json.Unmarshal([]byte(h.Run(command, "--json")), &lists))
	}
	for _, item := range append(lists.Notes, lists.Messages...) {
		all = append(all, item.Text)
	}
	return slices.Sorted(slices.Values(all))
}

// awaitWords waits until each host has just those notes and messages, each once.
func awaitWords(t *testing.T, want []string, hosts ...*testbed.Host) {
	t.Helper()
	want = slices.Sorted(slices.Values(want))
	for _, h := range hosts {
		testbed.Eventually(t, fmt.Sprintf("%q on %s", want, h.Name), func() bool { return slices.Equal(words(t, h), want) })
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
