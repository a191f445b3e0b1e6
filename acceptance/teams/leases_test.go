package teams

import (
	"testing"

	"agentsync/internal/testkit/testbed"
)

// occupy has a host take a task and claim a file, in sight of another.
func occupy(t *testing.T, holder, other *testbed.Host) {
	t.Helper()
	other.Run("task", "add", "job", "--queue")
	await(t, holder, "job", "task", "list")
	holder.Run("task", "next")
	holder.Run("claim", "cart.go", "--for", "8h")
	await(t, other, "cart.go", "claim")
	await(t, other, "held", "task", "list")
}

func wantFreed(t *testing.T, h *testbed.Host) {
	t.Helper()
	h.Run("wait", "free", "cart.go", "--timeout", "20s")
	wantAbsent(t, "the claims on "+h.Name, h.Run("claim"), "cart.go")
	testbed.WantText(t, h.Run("task", "list", "--ready"), "job")
}

func TestClaimsAndHoldsEndWithARevocation(t *testing.T) {
	bed := newBed(t)
	hub := bed.Hub()
	ann, bob := member(bed, hub, "ann"), member(bed, hub, "bob")
	occupy(t, bob, ann)
	hub.Run("revoke", "bob")
	wantFreed(t, ann)
	wantFailure(t, ann.Try("send", "--to", "person:bob", "hello"), "no longer a member")
	wantFreed(t, member(bed, hub, "newcomer"))

	hub.Kill()
	ann.Run("node", "stop")
	wantFreed(t, ann)

	hub.Restart()
	bob.Run("join", hub.Invite("bob"))
	bob.Run("claim", "item.go")
	wantAbsent(t, "the claims", await(t, ann, "item.go", "claim"), "cart.go")
	await(t, ann, "first screen", "send", "--to", "person:bob", "welcome back")
}

func TestClaimsAndHoldsEndWithAnExpulsion(t *testing.T) {
	bed := newBed(t)
	hub := bed.Hub()
	ann := member(bed, hub, "ann", "--sealed")
	bob := member(bed, hub, "bob")
	admit(t, ann, "bob")
	occupy(t, bob, ann)
	ann.Run("share", "--expel", "bob")
	wantFreed(t, ann)
	wantFailure(t, ann.Try("send", "--to", "person:bob", "hello"), "no longer a member")
}
