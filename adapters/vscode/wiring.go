package vscode

import (
	"path/filepath"

	"agentsync/adapters"
	"agentsync/adapters/internal/claudehook"
	"agentsync/internal/model"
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
		rules := filepath.Join(target.Project, ".github", "instructions")
		wiring.Settings = serverAndRules(target, filepath.Join(target.Project, ".vscode"), rules)
	} else {
		for _, user := range a.installed() {
			wiring.Settings = append(wiring.Settings, serverAndRules(target, user, filepath.Join(user, "prompts"))...)
		}
	}
	for _, event := range []string{claudehook.SessionStart, claudehook.UserPromptSubmit, claudehook.PreToolUse, claudehook.PostToolUse, claudehook.Stop} {
		command := target.HookCommand(adapters.ShellPowerShell, name, event)
		hook := claudehook.Hook{Type: "command", Command: command, Timeout: hookTimeoutSeconds}
		wiring.Settings = append(wiring.Settings, adapters.HookSetting(hooks, event, hook))
	}
	return wiring
}

// installed lists the editions that are present, or else the usual one.
func (a adapter) installed() []string {
	if found := model.Filter(a.users, readonly.Exists); len(found) > 0 {
		return found
	}
	return a.users[:1]
}

func serverAndRules(target adapters.Target, serverDir, rulesDir string) []adapters.Setting {
	server := adapters.MCPSetting(filepath.Join(serverDir, "mcp.json"), target, map[string]any{"type": "stdio"})
	server.Key = []string{"servers", adapters.ServerName}
	const frontMatter = "---\ndescription: How to use agentsync\napplyTo: \"**\"\n---\n"
	return []adapters.Setting{server, target.RulesFile(filepath.Join(rulesDir, rulesFile), frontMatter)}
}
