//go:build !windows

package install

import (
	"context"
	"os/exec"
)

func commandPrompt(ctx context.Context, line string) *exec.Cmd {
	return exec.CommandContext(ctx, "cmd.exe", "/d", "/s", "/c", line)
}
