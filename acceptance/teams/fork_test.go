package teams

import (
	"strings"
	"testing"

	"agentsync/internal/testkit/testbed"
)

// withFork gives a host a library, and a fork that counts as the same project.
func withFork(bed *testbed.Bed, h *testbed.Host) (library, fork *testbed.Host) {
	library, fork = cloneAt(bed, h, "lib", "lib"), cloneAt(bed, h, "fork", "product")
	fork.Git("remote", "add", "upstream", addressOf("lib"))
	return library, fork
}

func TestUnsharingAForkErasesItAndNothingElse(t *testing.T) {
	bed := newBed(t)
	hub := bed.Hub()
	ann, fork := withFork(bed, bed.Host("ann"))
	bob := cloneAt(bed, bed.Host("bob"), "lib", "lib")
	ann.Run("send", "--to", "user", "EARLY message")
	ann.Run("join", hub.Invite("ann"))
	bob.Run("join", hub.Invite("bob"))
	await(t, ann, "first screen", "send", "--to", "person:bob", "may I release?")
	await(t, bob, "may I release?", "inbox")
	await(t, ann, `"state": "delivered"`, "inbox", "--json")
	fork.Run("send", "--to", "user", "EARLY message of the fork")
	fork.Write("FORK-FILE.go", "package p\n")

	for _, round := range []string{"first", "second"} {
		fork.Run("share")
		fork.Run("send", "--to", "person:bob", "FORK-MESSAGE")
		await(t, bob, "FORK-MESSAGE", "inbox")
		testbed.Eventually(t, "the fork's file", func() bool { return strings.Contains(testbed.OnDisk(bob.State("bus")), "FORK-FILE") })
		fork.Run("unshare")
		ann.Run("send", "--to", "person:bob", "after the "+round)
		testbed.WantText(t, await(t, bob, "after the "+round, "inbox"), "may I release?")
		awaitErased(t, "FORK-", hub.State("hub"), bob.State("bus"))
	}
	wantAbsent(t, "the hub's folder", testbed.OnDisk(hub.State("hub")), "EARLY")
}

func TestWhatIsAboutALocalTaskStaysWithIt(t *testing.T) {
	bed := newBed(t)
	wire := newTap(t, bed.NATS())
	library, fork := withFork(bed, bed.Host("ann"))
	library.Run("join", wire.URL)
	fork.Run("task", "add", "first", "--queue")
	for _, args := range [][]string{
		{"task", "add", "LOCAL-SECOND", "--after", "first"},
		{"task", "add", "LOCAL-THIRD", "--after", "LOCAL-SECOND"},
		{"context", "--task", "first", "--constraint", "LOCAL-NOTE"},
	} {
		testbed.WantText(t, library.Try(args...).Stderr, "other hosts do not get this", fork.Dir)
	}
	library.Run("task", "add", "shared", "--queue")
	testbed.WantText(t, library.Try("task", "add", "shared", "--after", "first").Stderr, "other hosts do not get this")
	wantAbsent(t, "the wire", sent(t, wire, library, "the last note"), "LOCAL-", `"after":["`)

	fork.Run("share")
	testbed.WantText(t, sent(t, wire, library, "a later note"), "LOCAL-SECOND", "LOCAL-THIRD", "LOCAL-NOTE")
}
