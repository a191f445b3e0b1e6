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
			{Purpose: adapters.PurposeRules, File: filepath.Join(dir, "memories", "global_rules.md"), Form: adapters.FormBlock, Value: target.Rules},
		}
	} else {
		dir = filepath.Join(target.Project, ".windsurf")
		wiring.Settings = []adapters.Setting{{
			Purpose: adapters.PurposeRules, File: filepath.Join(dir, "rules", "agentsync.md"), Form: adapters.FormFile,
			Value: "---\ntrigger: always_on\n---\n" + target.Rules,
		}}
		wiring.Remaining = []string{"Cascade takes MCP servers only from the user's own settings: run `agentsync install` too."}
	}
	for _, event := range slices.Sorted(maps.Keys(phases)) {
		wiring.Settings = append(wiring.Settings, adapters.Setting{
			Purpose: adapters.PurposeHooks, File: filepath.Join(dir, "hooks.json"), Form: adapters.FormElement, Key: []string{"hooks", event},
			Value: map[string]any{"command": target.HookCommand(adapters.ShellPowerShell, name, event), "show_output": false},
		})
	}
	return wiring
}
