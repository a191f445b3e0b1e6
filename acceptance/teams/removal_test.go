package teams

import (
	"strings"
	"testing"

	"agentsync/internal/testkit/testbed"
)

// awaitNo runs a command until it no longer prints a text.
func awaitNo(t *testing.T, h *testbed.Host, part string, args ...string) {
	t.Helper()
	testbed.Eventually(t, part+" to go on "+h.Name, func() bool { return !strings.Contains(h.Run(args...), part) })
}

func TestARemovalTravelsAtAnyLevelWithoutWords(t *testing.T) {
	bed := newBed(t)
	hub := bed.Hub()
	ann, bob := member(bed, hub, "ann"), member(bed, hub, "bob")
	anns, bobs := noteID(ann, "--decision", "ann's MISTAKE"), noteID(bob, "--decision", "bob's MISTAKE")
	bob.Run("task", "add", "port", "--goal", "a MISTAKE")
	await(t, ann, "a MISTAKE", "task", "list", "--json")
	await(t, bob, "ann's MISTAKE", "context")

	bob.Run("share", "--level", "edits")
	bob.Run("task", "add", "UNSHARED name", "--goal", "UNSHARED goal")
	bob.Run("task", "remove", "UNSHARED name")
	wantAbsent(t, "the notices", bob.Try("context", "remove", anns, bobs).Stderr, "do not get this")
	bob.Run("task", "remove", "port")
	awaitNo(t, ann, "port", "task", "list")
	awaitWords(t, nil, ann)
	awaitErased(t, "MISTAKE", hub.State("hub"), ann.State("bus"))
	wantAbsent(t, "the hub's folder", testbed.OnDisk(hub.State("hub")), "UNSHARED")
}

func TestWhatWasRemovedStaysSoWhenItsLaterWriterUnshares(t *testing.T) {
	bed := newBed(t)
	hub := bed.Hub()
	ann, bob := member(bed, hub, "ann"), member(bed, hub, "bob")
	add := func() string {
		bob.Run("task", "add", "port", "--queue", "--goal", "Port it")
		id := noteID(bob, "--decision", "use v2")
		awaitWords(t, []string{"use v2"}, ann)
		return id
	}
	id := add()
	ann.Run("task", "remove", "port")
	ann.Run("context", "remove", id)
	awaitWords(t, nil, bob)
	add()
	// Ann's node writes this task again in the step in which it would reopen the others.
	ann.Run("task", "add", "marker", "--queue")
	await(t, bob, "marker", "task", "list")
	bob.Run("task", "done", "marker")
	await(t, ann, `"done": true`, "task", "show", "marker", "--json")

	bob.Run("unshare")
	awaitNo(t, ann, "use v2", "context")
	await(t, ann, `"done": true`, "task", "show", "marker", "--json")
	wantAbsent(t, "ann's notes and tasks", ann.Run("context", "--json")+ann.Run("task", "list"), id, "port")
}
