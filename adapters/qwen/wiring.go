package qwen

import (
	"path/filepath"

	"agentsync/adapters"
	"agentsync/adapters/gemini"
	"agentsync/adapters/internal/claudehook"
	"agentsync/adapters/internal/storefile"
)

// hookTimeoutMillis suits every version: newer ones count in seconds, but only below 1000.
const hookTimeoutMillis = 10_000

func (a adapter) Wiring(target adapters.Target) adapters.Wiring {
	settings, rules := filepath.Join(a.dir, "settings.json"), filepath.Join(a.dir, "QWEN.md")
	if target.Project != "" {
		settings, rules = filepath.Join(target.Project, ".qwen", "settings.json"), filepath.Join(target.Project, "QWEN.md")
	}
	server := map[string]any{}
	if target.Approve {
		server["trust"] = true
	}
	wiring := adapters.Wiring{
		Traces:  []string{a.dir},
		Program: name,
		Alerts:  "after each tool call, at a prompt and as a turn ends",
		Settings: []adapters.Setting{
			adapters.MCPSettingWithTimeout(adapters.MCPSetting(settings, target, server), adapters.ToolTimeout.Milliseconds()),
			target.RulesBlock(rules),
		},
		Remaining:  []string{"Restart any Qwen Code that is running."},
		Unapproved: adapters.AllTools,
		HooksOff:   storefile.Setting(filepath.Join(a.dir, "settings.json"), "disableAllHooks", true),
	}
	if target.Approve {
		wiring.Settings = append(wiring.Settings, claudehook.AskBeforeWriting(settings))
	}
	for _, hook := range []struct{ event, matcher string }{
		{claudehook.SessionStart, ""},
		{claudehook.UserPromptSubmit, ""},
		{claudehook.PreToolUse, "^(edit|write_file|" + gemini.ShellTool + "|mcp__" + adapters.ServerName + "__.*)$"},
		{claudehook.PostToolUse, ""},
		{claudehook.PostToolUseFailure, ""},
		{claudehook.PermissionRequest, ""},
		{claudehook.Notification, "permission_prompt|idle_prompt"},
		{claudehook.Stop, ""},
		{claudehook.StopFailure, ""},
		{claudehook.SubagentStop, ""},
		{claudehook.SessionEnd, ""},
	} {
		// The default shell on Windows depends on the terminal, so one is named.
		line := target.HookCommand(adapters.ShellPowerShell, name, hook.event)
		command := claudehook.Hook{Command: line, Timeout: hookTimeoutMillis}
		if target.GOOS == "windows" && target.Project == "" {
			command.Shell = "powershell"
		}
		wiring.Settings = append(wiring.Settings, claudehook.Setting(settings, hook.event, hook.matcher, command))
	}
	return wiring
}
