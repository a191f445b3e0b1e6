package claude

import (
	"path/filepath"

	"agentsync/adapters"
	"agentsync/adapters/internal/claudehook"
	"agentsync/adapters/internal/storefile"
)

func (a adapter) Wiring(target adapters.Target) adapters.Wiring {
	servers, settings, rules := a.settingsFiles(target.Project)
	server := adapters.MCPSetting(servers, target, map[string]any{"type": "stdio", "env": target.Vars})
	wiring := adapters.Wiring{
		Traces:    []string{a.dir},
		Program:   name,
		Alerts:    "after each tool call, at a prompt and as a turn ends",
		Wakes:     true,
		HooksOff:  storefile.Setting(a.userSettings(), "disableAllHooks", true),
		Settings:  append([]adapters.Setting{server, target.RulesBlock(rules)}, hookSettings(settings, target)...),
		Remaining: []string{"Restart any Claude Code that is running."},
	}
	wiring.Unapproved = adapters.AllTools
	if target.Approve {
		wiring.Settings = append(wiring.Settings, adapters.Setting{
			Purpose: adapters.PurposeApproval, File: settings, Form: adapters.FormElement, Key: []string{"permissions", "allow"},
			Value: "mcp__" + adapters.ServerName,
		}, claudehook.AskBeforeWriting(settings))
	}
	if target.Project != "" {
		wiring.Remaining = append(wiring.Remaining, "Accept the project's MCP server when Claude Code asks.")
		return wiring
	}
	// A project's status line would override that of each team member.
	wiring.Settings = append(wiring.Settings, adapters.Setting{
		Purpose: adapters.PurposeStatusLine, File: settings, Form: adapters.FormDefault, Key: []string{"statusLine"},
		Value: claudehook.Hook{Type: "command", Command: target.Command(adapters.ShellPOSIX, "statusline")},
	})
	return wiring
}

func (a adapter) settingsFiles(project string) (servers, settings, rules string) {
	if project != "" {
		// The rules get a file of their own, as CLAUDE.md is often a link to AGENTS.md.
		dir := filepath.Join(project, ".claude")
		return filepath.Join(project, ".mcp.json"), filepath.Join(dir, "settings.json"), filepath.Join(dir, "rules", "agentsync.md")
	}
	servers = filepath.Join(a.env.Home, ".claude.json")
	if a.env.Location != "" || a.env.Vars["CLAUDE_CONFIG_DIR"] != "" {
		servers = filepath.Join(a.dir, ".claude.json")
	}
	return servers, a.userSettings(), filepath.Join(a.dir, "CLAUDE.md")
}

func (a adapter) userSettings() string { return filepath.Join(a.dir, "settings.json") }

func (a adapter) Plugin() adapters.Plugin {
	enabled := storefile.Settings(a.userSettings()).Get("enabledPlugins").Map()[adapters.PluginID].Bool()
	const folder = ".claude-plugin"
	return adapters.Plugin{Folder: folder, Marketplace: folder + "/marketplace.json", Root: "${CLAUDE_PLUGIN_ROOT}", Enabled: enabled}
}
