package vscode

import (
	"path/filepath"

	"agentsync/adapters"
	"agentsync/adapters/internal/claudehook"
	"agentsync/internal/readonly"
)

const (
	hookTimeoutSeconds = 10
	hooksFile          = "agentsync-vscode.json"
	rulesFile          = "agentsync.instructions.md"
)

func (a adapter) Wiring(target adapters.Target) adapters.Wiring {
	wiring := adapters.Wiring{
		Alerts: "with each tool call; without hooks, with the next MCP result",
		Remaining: []string{
			"Reload VS Code's windows, and trust the agentsync server when asked. Its hooks are a preview, which an organisation can turn off.",
		},
	}
	if target.Approve {
		wiring.Remaining = append(wiring.Remaining, `In VS Code, choose "Always Allow" for each of agentsync's tools but take_changes.`)
	}
	for _, user := range a.users {
		wiring.Traces = append(wiring.Traces, filepath.Join(user, "globalStorage", "github.copilot-chat"))
	}
	hooks := filepath.Join(a.home, ".copilot", "hooks", hooksFile)
	if target.Project != "" {
		hooks = filepath.Join(target.Project, ".github", "hooks", hooksFile)
		wiring.Settings = serverAndRules(
			target,
			filepath.Join(target.Project, ".vscode"),
			filepath.Join(target.Project, ".github", "instructions"),
		)
	} else {
		for _, user := range a.installed() {
			wiring.Settings = append(wiring.Settings, serverAndRules(target, user, filepath.Join(user, "prompts"))...)
		}
	}
	for _, event := range []string{claudehook.SessionStart, claudehook.UserPromptSubmit, claudehook.PreToolUse, claudehook.PostToolUse, claudehook.Stop} {
		wiring.Settings = append(wiring.Settings, adapters.Setting{
			Purpose: adapters.PurposeHooks,
			File:    hooks,
			Form:    adapters.FormElement,
			Key:     []string{"hooks", event},
			Value: claudehook.Hook{
				Type:    "command",
				Command: target.HookCommand(adapters.ShellPowerShell, name, event),
				Timeout: hookTimeoutSeconds,
			},
		})
	}
	return wiring
}

// installed lists the editions that are present, or else the usual one.
func (a adapter) installed() []string {
	var found []string
	for _, user := range a.users {
		if readonly.Exists(user) {
			found = append(found, user)
		}
	}
	if found == nil {
		return a.users[:1]
	}
	return found
}

func serverAndRules(target adapters.Target, serverDir, rulesDir string) []adapters.Setting {
	server := adapters.MCPSetting(filepath.Join(serverDir, "mcp.json"), target, map[string]any{"type": "stdio"})
	server.Key = []string{"servers", adapters.ServerName}
	rules := "---\ndescription: How to use agentsync\napplyTo: \"**\"\n---\n" + target.Rules
	return []adapters.Setting{
		server,
		{Purpose: adapters.PurposeRules, File: filepath.Join(rulesDir, rulesFile), Form: adapters.FormFile, Value: rules},
	}
}
