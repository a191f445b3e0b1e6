package install

import (
	"context"
	"os/exec"
	"syscall"
)

// commandPrompt passes the line on as it is, since cmd.exe does not read Go's quoting.
func commandPrompt(ctx context.Context, line string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "cmd.exe")
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd.exe /d /s /c "` + line + `"`}
	return cmd
}
