package qwen

import (
	"path/filepath"

	"agentsync/adapters"
	"agentsync/adapters/internal/claudehook"
	"agentsync/adapters/internal/genai"
	"agentsync/adapters/internal/mcpjson"
)

// Milliseconds suit every version: newer ones count in seconds, but only below 1000.
const (
	hookTimeoutMillis  = 10_000
	sleepTimeoutMillis = 24 * 60 * 60 * 1000
)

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
		Wakes:   acceptsMessages(a.dir),
		Settings: []adapters.Setting{
			mcpjson.WithTimeout(mcpjson.Setting(settings, target, server), adapters.ToolTimeout.Milliseconds()),
			{Purpose: adapters.PurposeRules, File: rules, Form: adapters.FormBlock, Value: target.Rules},
		},
		Remaining:  []string{"Restart any Qwen Code that is running."},
		Unapproved: adapters.AllTools,
	}
	if target.Approve {
		wiring.Settings = append(wiring.Settings, claudehook.AskBeforeWriting(settings))
	}
	for _, hook := range []struct{ event, matcher string }{
		{claudehook.SessionStart, ""},
		{claudehook.UserPromptSubmit, ""},
		{claudehook.PreToolUse, "^(edit|write_file|" + genai.ShellTool + "|mcp__" + adapters.ServerName + "__.*)$"},
		{claudehook.PostToolUse, ""},
		{claudehook.PostToolUseFailure, ""},
		{claudehook.PermissionRequest, ""},
		{claudehook.Notification, "permission_prompt|idle_prompt"},
		{claudehook.Stop, ""},
		{claudehook.StopFailure, ""},
		{claudehook.SubagentStop, ""},
		{claudehook.SessionEnd, ""},
	} {
		wiring.Settings = append(wiring.Settings, claudehook.Setting(settings, hook.event, hook.matcher, command(target, hook.event)))
	}
	// The notification follows every turn in a terminal, also one that was interrupted.
	sleep := command(target, eventSleep)
	sleep.Async, sleep.Timeout = true, sleepTimeoutMillis
	wiring.Settings = append(wiring.Settings,
		claudehook.Setting(settings, claudehook.SessionStart, "", sleep), claudehook.Setting(settings, claudehook.Notification, "idle_prompt", sleep))
	return wiring
}

func command(target adapters.Target, event string) claudehook.Hook {
	hook := claudehook.Hook{Command: target.HookCommand(adapters.ShellPowerShell, name, event), Timeout: hookTimeoutMillis}
	if target.GOOS == "windows" && target.Project == "" { // the default shell there depends on the terminal
		hook.Shell = "powershell"
	}
	return hook
}
