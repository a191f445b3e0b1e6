//go:build !windows

package trial

import (
	"context"
	"os"
	"os/exec"
	"syscall"
)

// supervisor runs its arguments beside a watchdog, which kills the process group
// when descriptor 3 closes. So a check ends even if this process is killed.
const supervisor = `(read _ <&3; kill -KILL 0) >/dev/null 2>&1 & exec "$@" 3<&-`

// runShell runs a command line, and ends all that it started.
func runShell(ctx context.Context, line string, background bool, configure func(*exec.Cmd)) error {
	watched, lifeline, err := os.Pipe()
	if err != nil {
		return err
	}
	defer watched.Close()
	defer lifeline.Close()
	args := []string{"-c", supervisor, "check"}
	if background {
		args = append(args, "nice", "-n", "19")
	}
	cmd := exec.CommandContext(ctx, "/bin/sh", append(args, "/bin/sh", "-c", line)...)
	configure(cmd)
	cmd.ExtraFiles = []*os.File{watched}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return err
	}
	// The watchdog keeps the group's id from being reused until then.
	defer func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }()
	return cmd.Wait()
}
