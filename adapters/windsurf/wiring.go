package windsurf

import (
	"maps"
	"path/filepath"
	"slices"

	"agentsync/adapters"
)

func (a adapter) Wiring(target adapters.Target) adapters.Wiring {
	wiring := adapters.Wiring{Traces: []string{a.settings}, Program: name, Alerts: "with the next MCP result"}
	dir := a.settings
	if target.Project == "" {
		// Cascade has no rule that makes it ask before a tool, only a switch for each.
		server := adapters.MCPSetting(filepath.Join(dir, "mcp_config.json"), target, nil)
		server.Defaults = map[string]any{"disabledTools": []string{adapters.WritingTool, adapters.CheckingTool}}
		wiring.Remaining = []string{"take_changes and try_merge start switched off, since Cascade may not ask first. Its MCP settings switch them on."}
		wiring.Settings = []adapters.Setting{
			server,
			target.RulesBlock(filepath.Join(dir, "memories", "global_rules.md")),
		}
	} else {
		dir = filepath.Join(target.Project, ".windsurf")
		rules := filepath.Join(dir, "rules", "agentsync.md")
		wiring.Settings = []adapters.Setting{target.RulesFile(rules, "---\ntrigger: always_on\n---\n")}
		wiring.Remaining = []string{"Cascade takes MCP servers only from the user's own settings: run `agentsync install` too."}
	}
	for _, event := range slices.Sorted(maps.Keys(phases)) {
		command := target.HookCommand(adapters.ShellPowerShell, name, event)
		hook := map[string]any{"command": command, "show_output": false}
		wiring.Settings = append(wiring.Settings, adapters.HookSetting(filepath.Join(dir, "hooks.json"), event, hook))
	}
	return wiring
}
