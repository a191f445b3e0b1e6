package kiro

import (
	"maps"
	"path/filepath"
	"slices"

	"agentsync/adapters"
	"agentsync/internal/text"
)

func (a *adapter) Wiring(target adapters.Target) adapters.Wiring {
	dir := a.home
	if target.Project != "" {
		dir = filepath.Join(target.Project, ".kiro")
	}
	var approval map[string]any
	if target.Approve {
		approval = map[string]any{"autoApprove": adapters.ApprovedTools()}
	}
	return adapters.Wiring{
		Traces: append([]string{a.home, a.database}, a.storages...), Program: program, Unapproved: adapters.AllTools,
		Alerts:    "at the next prompt, or else with the next MCP result",
		Remaining: []string{"Add the server to each of your custom Kiro agents, which do not inherit it."},
		Settings: []adapters.Setting{
			adapters.MCPSetting(filepath.Join(dir, "settings", "mcp.json"), target, approval),
			{Purpose: adapters.PurposeHooks, File: filepath.Join(dir, "hooks", "agentsync.json"), Form: adapters.FormFile, Value: hooksFile(target)},
			target.RulesFile(filepath.Join(dir, "steering", "agentsync.md"), ""),
		},
	}
}

func hooksFile(target adapters.Target) string {
	var hooks []map[string]any
	for _, trigger := range slices.Sorted(maps.Keys(triggers)) {
		hooks = append(hooks, map[string]any{
			"name": "agentsync " + trigger, "trigger": trigger, "timeout": 5, "enabled": true,
			"action": map[string]any{"type": "command", "command": target.HookCommand(adapters.ShellCmd, name, trigger)},
		})
	}
	content, _ := text.JSON(map[string]any{"version": "v1", "hooks": hooks}, "  ") // cannot fail for these types
	return content
}
