package systems

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"agentsync/internal/testkit/testbed"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func need(t *testing.T, programs ...string) {
	t.Helper()
	var missing []error
	if os.Getuid() != 0 {
		missing = append(missing, errors.New("namespaces need root"))
	}
	for _, program := range programs {
		_, err := exec.LookPath(program)
		missing = append(missing, err)
	}
	testbed.Require(t, missing...)
	t.Parallel()
}

// namespace is held open by a process, and goes with it.
type namespace struct {
	t    *testing.T
	pid  int
	flag string // of nsenter
}

func newNamespace(t *testing.T, kind uintptr, flag string) namespace {
	t.Helper()
	holder := exec.Command("sleep", "3600")
	holder.SysProcAttr = &syscall.SysProcAttr{Unshareflags: kind}
	if err := holder.Start(); err != nil {
		testbed.Require(t, fmt.Errorf("make a namespace: %w", err))
	}
	t.Cleanup(func() { _ = holder.Process.Kill(); _ = holder.Wait() })
	return namespace{t, holder.Process.Pid, flag}
}

func newNetwork(t *testing.T) namespace {
	network := newNamespace(t, syscall.CLONE_NEWNET, "--net")
	network.run("ip link set lo up")
	return network
}

func (n namespace) command(args ...string) *exec.Cmd {
	return exec.Command("nsenter", append([]string{"--target", fmt.Sprint(n.pid), n.flag}, args...)...)
}

func (n namespace) run(format string, args ...any) {
	n.t.Helper()
	if output, err := n.command("sh", "-ec", fmt.Sprintf(format, args...)).CombinedOutput(); err != nil {
		n.t.Fatalf("%s: %v: %s", fmt.Sprintf(format, args...), err, output)
	}
}

// enter makes a host run agentsync, and so its node, inside the namespace.
func (n namespace) enter(h *testbed.Host) *testbed.Host {
	wrapper := filepath.Join(h.Home, "bin", "agentsync")
	h.Write(wrapper, fmt.Sprintf("#!/bin/sh\nexec nsenter --target %d %s --wd=\"$PWD\" %s \"$@\"\n", n.pid, n.flag, h.Program))
	check(n.t, os.Chmod(wrapper, 0o755))
	h.Program = wrapper
	return h
}

func await(t *testing.T, h *testbed.Host, part string, args ...string) {
	t.Helper()
	testbed.Eventually(t, fmt.Sprintf("%q in %q on %s", part, args, h.Name), func() bool { return strings.Contains(h.Try(args...).Stdout, part) })
}

// collide goes through a conflict and a message between two hosts, and returns the first one's session.
func collide(t *testing.T, first, second *testbed.Host) *testbed.Session {
	t.Helper()
	tax, rounding := first.Session("claude", "Add tax to the total"), second.Session("codex", "Round the total")
	tax.Edit("cart.go", "return sum", "return sum * 120 / 100")
	rounding.Edit("cart.go", "sum := 0", "sum := 1")
	await(t, first, "Cart.Total", "conflicts")
	await(t, second, "Cart.Total", "conflicts")
	second.Run("send", "--to", tax.Ref, "I am in Total too")
	await(t, first, "I am in Total too", "inbox")
	testbed.WantText(t, tax.Prompt("Go on"), "I am in Total too")
	tax.Reply("Tax is in.")
	return tax
}
