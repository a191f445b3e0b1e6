package trae

import (
	"path/filepath"

	"agentsync/adapters"
	"agentsync/adapters/internal/claudehook"
	"agentsync/internal/model"
	"agentsync/internal/readonly"
)

const changingTools = "Edit|Write|RunCommand"

func (a adapter) Wiring(target adapters.Target) adapters.Wiring {
	wiring := adapters.Wiring{Program: name, Alerts: "at the next prompt"}
	wiring.Traces = model.Map(a.editions, func(e edition) string { return e.data })
	if target.Project != "" {
		dir := filepath.Join(target.Project, ".trae")
		server := adapters.MCPSetting(filepath.Join(dir, "mcp.json"), target, nil)
		rules := target.RulesBlock(filepath.Join(dir, "rules", "project_rules.md"))
		wiring.Settings = append(hookSettings(dir, target), server, rules)
		wiring.Remaining = []string{"Switch on project MCP servers in Trae's settings."}
		return wiring
	}
	for _, e := range a.installed() {
		wiring.Settings = append(wiring.Settings, adapters.MCPSetting(e.user("mcp.json"), target, nil))
		if e.settings != "" {
			wiring.Settings = append(wiring.Settings, hookSettings(e.settings, target)...)
		}
	}
	wiring.Remaining = []string{"Run `agentsync init` in a repository to give Trae the rules."}
	return wiring
}

// installed returns the editions that have run here, or else the first.
func (a adapter) installed() []edition {
	found := model.Filter(a.editions, func(e edition) bool { return readonly.Exists(e.data) })
	if len(found) == 0 {
		return a.editions[:1]
	}
	return found
}

func hookSettings(dir string, target adapters.Target) []adapters.Setting {
	file := filepath.Join(dir, "hooks.json")
	settings := []adapters.Setting{
		adapters.HooksVersion(file),
	}
	for _, hook := range []struct{ event, matcher string }{
		{claudehook.SessionStart, ""}, {claudehook.UserPromptSubmit, ""},
		{claudehook.PreToolUse, changingTools}, {claudehook.PostToolUse, ""}, // any call may have waited for the person
		{claudehook.Notification, waitingNotifications}, {claudehook.Stop, ""},
	} {
		command := claudehook.Hook{Command: target.HookCommand(adapters.ShellPowerShell, name, hook.event), Timeout: 5}
		settings = append(settings, claudehook.Setting(file, hook.event, hook.matcher, command))
	}
	return settings
}
