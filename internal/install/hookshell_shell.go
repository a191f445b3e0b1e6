package install

import (
	"context"
	"os/exec"
	"strings"

	"agentsync/adapters"
)

// HookCommand prepares a line to run in a shell, with a payload.
func HookCommand(ctx context.Context, shell adapters.Shell, line, payload string) *exec.Cmd {
	var cmd *exec.Cmd
	switch shell {
	case adapters.ShellCmd:
		cmd = commandPrompt(ctx, line)
	case adapters.ShellPowerShellPiped:
		line = "$OutputEncoding = [Text.Encoding]::UTF8; [Console]::In.ReadToEnd() | & { $input | " + line + " }"
		fallthrough
	case adapters.ShellPowerShell:
		cmd = exec.CommandContext(ctx, powerShell(), "-NoProfile", "-NonInteractive", "-Command", line)
	default:
		cmd = exec.CommandContext(ctx, "sh", "-c", line)
	}
	cmd.Stdin = strings.NewReader(payload)
	return cmd
}

func powerShell() string {
	if _, err := exec.LookPath("pwsh"); err == nil {
		return "pwsh"
	}
	return "powershell"
}
