package copilot

import (
	"path/filepath"

	"agentsync/adapters"
)

const hookTimeoutSeconds = 10

func (a adapter) Wiring(target adapters.Target) adapters.Wiring {
	dir, servers := a.dir, filepath.Join(a.dir, "mcp-config.json")
	if target.Project != "" {
		dir = filepath.Join(target.Project, ".github")
		servers = filepath.Join(dir, "mcp.json")
	}
	hooks := filepath.Join(dir, "hooks", "agentsync.json")
	wiring := adapters.Wiring{
		Traces:  []string{a.sessions(), filepath.Join(a.dir, "config.json")}, // an editor keeps hooks in the folder too
		Program: name,
		Alerts:  "after each tool call, at a prompt and as a turn ends",
		Settings: []adapters.Setting{
			adapters.MCPSetting(servers, target, map[string]any{"type": "local", "tools": []string{"*"}}),
			target.RulesBlock(filepath.Join(dir, "copilot-instructions.md")),
			adapters.HooksVersion(hooks),
		},
		Remaining: []string{"Restart any Copilot CLI that is running."},
	}
	if target.Project == "" {
		a.addWaking(&wiring, target)
	}
	if target.Approve {
		wiring.Remaining = append(
			wiring.Remaining,
			"Start Copilot CLI with --allow-tool=agentsync --deny-tool='agentsync(take_changes)' to use the other tools without a question.",
		)
	}
	for _, event := range []string{
		eventStart, eventPrompt, eventBeforeTool, eventAfterTool, eventToolFailure, eventNotification, eventError, eventStop, eventEnd,
	} {
		hook := map[string]any{"type": "command", "timeoutSec": hookTimeoutSeconds}
		for _, shell := range shells(target) {
			hook[shell] = target.HookCommand(adapters.ShellPowerShell, name, event)
		}
		wiring.Settings = append(wiring.Settings, adapters.HookSetting(hooks, event, hook))
	}
	return wiring
}

// shells names the members of a hook that Copilot CLI reads on the target's systems.
func shells(target adapters.Target) []string {
	switch {
	case target.Project != "":
		return []string{"bash", "powershell"}
	case target.GOOS == "windows":
		return []string{"powershell"}
	}
	return []string{"bash"}
}
