package systems

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agentsync/internal/testkit/testbed"
)

// startSSHD serves a host on the network's loopback, and returns the ssh command that reaches it.
func startSSHD(t *testing.T, network namespace, h *testbed.Host) string {
	dir := t.TempDir()
	network.run("cd %s; ssh-keygen -q -t ed25519 -N '' -f host; ssh-keygen -q -t ed25519 -N '' -f user", dir)
	variables := []string{"PATH=" + filepath.Dir(h.Program) + ":" + h.Vars["PATH"]}
	for name, value := range h.Vars {
		if name != "PATH" {
			variables = append(variables, name+"="+value)
		}
	}
	h.Write(filepath.Join(dir, "sshd_config"), fmt.Sprintf(`ListenAddress 127.0.0.1:2222
HostKey %[1]s/host
AuthorizedKeysFile %[1]s/user.pub
PidFile %[1]s/pid
StrictModes no
UsePAM no
PermitUserRC no
SetEnv %[2]s
`, dir, strings.Join(variables, " ")))
	h.Write(filepath.Join(dir, "config"), fmt.Sprintf(`Host devbox
HostName 127.0.0.1
Port 2222
IdentityFile %[1]s/user
IdentitiesOnly yes
UserKnownHostsFile %[1]s/known
StrictHostKeyChecking accept-new
`, dir))
	// sshd wants /run/sshd, which a mount of its own keeps off the machine.
	sshd := network.command("unshare", "--mount", "sh", "-ec", "mount -t tmpfs none /run; mkdir /run/sshd; exec $(command -v sshd) -D -f "+dir+"/sshd_config")
	check(t, sshd.Start())
	t.Cleanup(func() { _ = sshd.Process.Kill(); _ = sshd.Wait() })
	testbed.Eventually(t, "sshd", func() bool { _, err := os.Stat(filepath.Join(dir, "pid")); return err == nil })
	return "ssh -F " + filepath.Join(dir, "config")
}

func TestLinkThroughSSHD(t *testing.T) {
	need(t, "ip", "ss", "nsenter", "unshare", "ssh", "sshd", "ssh-keygen")
	network := newNetwork(t)
	bed := testbed.New(t)
	laptop, box := network.enter(bed.Host("laptop")), network.enter(bed.Host("box"))
	ssh := startSSHD(t, network, box)
	box.Run("list") // its node now knows the repository

	testbed.WantText(t, laptop.Try("link", "devbox", "--ssh", ssh, "--program", "/missing").Stderr, "has no /missing", "--program")
	testbed.WantText(t, laptop.Try("link", "devbox", "--ssh", ssh+" -p 2223").Stderr, "Connection refused")
	testbed.WantText(t, laptop.Run("link", "devbox", "--ssh", ssh, "--level", "transcripts"), "Sharing shop at level transcripts")
	testbed.WantText(t, box.Run("hosts"), "Sharing shop at level transcripts")
	listening, err := network.command("ss", "--no-header", "--listening", "--tcp", "--numeric").Output()
	if check(t, err); strings.Count(string(listening), "\n") != 1 {
		t.Fatalf("more than sshd listens:\n%s", listening)
	}
	session := collide(t, box, laptop)
	await(t, laptop, "Tax is in.", "last", session.Ref)
	testbed.WantText(t, laptop.Run("resume", session.Ref), "Add tax to the total", "Tax is in.")

	box.Run("node", "stop") // ends the ssh process too
	laptop.Run("context", "--decision", "written while the link was down")
	await(t, box, "written while the link was down", "context")
	laptop.Run("node", "stop")
	box.Run("context", "--decision", "written while the laptop slept")
	await(t, laptop, "written while the laptop slept", "context")
	laptop.Run("leave")
}
