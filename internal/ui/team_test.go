package ui_test

import (
	"testing"

	"agentsync/internal/testkit/testbed"
)

func TestThePageInATeam(t *testing.T) {
	t.Parallel()
	p := newPage(t)
	bed := testbed.New(t)
	hub, ann, bob := bed.Hub(), bed.Host("ann"), bed.Host("bob")
	bob.Configure("[messages]\nhold_others = true\n")
	ann.Run("join", hub.Invite("ann"))
	bob.Run("join", hub.Invite("bob"))
	bob.Run("share", "--code")
	ours, theirs := ann.Worktree("quantity").Session("claude", "Count quantities"), bob.Worktree("discount").Session("codex", "Take 10% off")
	ours.Edit("cart.go", priceLine, withQuantity)
	theirs.Edit("cart.go", priceLine, withDiscount)
	ours.Write("logo.png", "\x00one")
	theirs.Write("logo.png", "\x00two")
	theirs.Reply("Done.")

	t.Log("a teammate's code is a diff, and a binary file says so")
	p.open(serve(t, ann).link + "#/conflicts")
	p.see(".pair", "discount (bob)")
	p.see(".side:has([data-removed]) [data-changed]", withDiscount)
	p.see(`[data-key="logo.png"] .ranges`, "Binary file")

	t.Log("so is the target's, and a deletion says so")
	ann.Write("cart.go", "package shop\n\n// The cart has moved.\n")
	ann.Git("commit", "-am", "Empty the cart")
	ann.Git("config", "agentsync.target", "main")
	ann.Conflicts()
	p.see(".side:has([data-removed])", "main, the target")
	p.await(`document.querySelector(".code:not(:has([data-removed]))") === null`)
	theirs.Shell("rm cart.go")
	p.see(".ranges", "Deleted")
	p.picture("open-deleted")

	t.Log("a held message is its recipient's to approve")
	ann.Run("send", "--to", theirs.Ref, "Please wait for me")
	p.visit("messages")
	p.see(".delivery", "held")
	p.awaitNone(".approve, nav .count[data-tone=amber]")
	p.open(serve(t, bob).link)
	p.see(`nav a[href="#/messages"] .count`, "1")
	p.see("[data-need=held]", "Please wait for me")
	p.visit("messages")
	p.click(".message .approve")
	p.see(".delivery", "approved")
	testbed.WantText(t, theirs.Prompt("Go on"), "Please wait for me")

	t.Log("without the hub, teammates' data is called stale")
	hub.Kill()
	p.see(".connection", "Hub away")
	p.see(".banner", "stale since")
	p.picture("open-stale")
	hub.Restart()
	p.see(".connection", "Live")
	p.awaitNone(".banner")
	p.wantQuiet()
}
