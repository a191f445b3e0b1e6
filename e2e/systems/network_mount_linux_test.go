package systems

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/testkit/testbed"
)

func TestBindMountedContainer(t *testing.T) {
	need(t, "nsenter", "mount")
	walls := newNamespace(t, syscall.CLONE_NEWNS, "--mount")
	bed := testbed.New(t)
	hub, outside, container := bed.Hub(), bed.Host("ann"), bed.Host("container")
	outside.Run("join", hub.Invite("ann"))
	container.Vars["AGENTSYNC_JOIN"] = hub.Invite("ann", "--reusable")

	// The container sees the checkout and Claude Code's home at paths of its own,
	// and not at the host's. Its scripted session runs in this process, outside
	// the namespace, and reaches that path through a link.
	view := filepath.Join(container.Home, "view")
	check(t, os.MkdirAll(view, 0o755))
	check(t, os.MkdirAll(filepath.Join(outside.Home, ".claude"), 0o755))
	check(t, os.Symlink(outside.Dir, filepath.Join(view, "shop")))
	check(t, os.Mkdir(filepath.Join(container.Home, ".claude"), 0o755))
	walls.run("mount -t tmpfs none %[1]s; mkdir %[1]s/shop; mount --bind %[2]s %[1]s/shop; mount --bind %[3]s/.claude %[4]s/.claude; mount -t tmpfs none %[3]s",
		view, outside.Dir, outside.Home, container.Home)
	inside := walls.enter(container).In(filepath.Join(view, "shop"))
	inside.Write(inside.Program, "#!/bin/sh\nexec nsenter --target "+fmt.Sprint(walls.pid)+" --mount --wdns="+inside.Dir+" "+testbed.Program(t)+" \"$@\"\n")

	first := outside.Session("claude", "Add tax to the total")
	first.Edit("cart.go", "return sum", "return sum * 120 / 100")
	await(t, inside, "cart.go", "changes")
	testbed.WantText(t, inside.Run("list"), "Add tax")
	if sessions := testbed.JSON[api.Listing](inside, "list", "--all").Sessions; len(sessions) != 1 {
		t.Fatalf("a session that two nodes see is listed as %+v", sessions)
	}
	for _, h := range []*testbed.Host{outside, inside} {
		if conflicts := h.Conflicts(); len(conflicts) > 0 {
			t.Fatalf("on %s one checkout conflicts with itself: %+v", h.Name, conflicts)
		}
	}

	second := inside.Session("codex", "Simplify the total")
	second.Hooked = false
	second.Edit("cart.go", "return sum * 120 / 100", "return sum + 0")
	for _, h := range []*testbed.Host{inside, outside} {
		await(t, h, string(model.ConflictOverwrite), "conflicts")
		if conflicts := h.Conflicts(); len(conflicts) != 1 {
			t.Fatalf("%s has %+v", h.Name, conflicts)
		}
	}
	inside.Run("send", "--to", first.Ref, "I undid your tax")
	await(t, outside, "I undid your tax", "inbox")
	testbed.WantText(t, first.Prompt("Go on"), "I undid your tax")
	testbed.WantText(t, outside.Run("resume", second.Ref), "Simplify the total")
}

func TestWorkTreeWithoutItsGitDirectory(t *testing.T) {
	t.Parallel()
	ann := testbed.New(t).Host("ann")
	tree := ann.Worktree("tax")
	check(t, os.RemoveAll(ann.Dir))
	tree.Session("claude", "Add tax").Edit("cart.go", "return sum", "return sum * 2")
	testbed.WantText(t, tree.Try("conflicts").Stderr, "git directory", "is not here")
}
