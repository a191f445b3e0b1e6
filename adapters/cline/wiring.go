package cline

import (
	"cmp"
	"path/filepath"

	"agentsync/adapters"
	"agentsync/adapters/internal/claudehook"
	"agentsync/internal/readonly"
)

// toolTimeoutSeconds is the most that Roo Code accepts. Without it, a call ends after a minute.
const toolTimeoutSeconds = 3600

func (a adapter) isCommandLineSession(session string) bool {
	return filepath.IsLocal(session) && readonly.Exists(filepath.Join(a.sessions, session))
}

func (adapter) Launch(prompt string) []string { return []string{name, "--", prompt} }

// Resume cannot reopen an extension's task.
func (a adapter) Resume(session string) []string {
	if !a.isCommandLineSession(session) {
		return nil
	}
	return []string{name, "--id", session}
}

func (a adapter) Wiring(target adapters.Target) adapters.Wiring {
	wiring := adapters.Wiring{
		Traces:    a.storages,
		Program:   name,
		Alerts:    "with each tool call in Cline's extension, and with the next MCP result in its CLI",
		Remaining: []string{"Turn on hooks in Cline's settings."},
	}
	if target.Approve {
		wiring.Remaining = append(wiring.Remaining, "In Cline's MCP settings, tick auto-approve for all of agentsync's tools but take_changes.")
	}
	own := filepath.Join(cmp.Or(target.Documents, filepath.Join(a.home, "Documents")), "Cline")
	rules, hooks := filepath.Join(own, "Rules"), filepath.Join(own, "Hooks")
	if target.Project != "" { // servers cannot be set for a project
		rules = filepath.Join(target.Project, ".clinerules")
		hooks = filepath.Join(rules, "hooks")
	} else {
		wiring.Settings = a.servers(target)
	}
	wiring.Settings = append(wiring.Settings, target.RulesFile(filepath.Join(rules, "agentsync.md"), ""))
	if target.Project != "" || target.GOOS != "windows" {
		wiring.Settings = append(wiring.Settings, scripts(target, hooks, "", "#!/bin/sh\n")...)
	}
	if target.Project != "" || target.GOOS == "windows" {
		wiring.Settings = append(wiring.Settings, scripts(target, hooks, ".ps1", "")...)
	}
	return wiring
}

func scripts(target adapters.Target, dir, suffix, header string) (settings []adapters.Setting) {
	for _, event := range []string{
		eventStart, eventResume, claudehook.UserPromptSubmit, claudehook.PreToolUse, claudehook.PostToolUse,
		claudehook.Notification, eventComplete, eventCancel, eventError,
	} {
		settings = append(settings, adapters.Setting{
			Purpose: adapters.PurposeHooks, File: filepath.Join(dir, event+suffix), Form: adapters.FormScript,
			Value: header + "# Written by agentsync install.\n" + target.HookCommand(adapters.ShellPowerShell, name, event) + "\n",
		})
	}
	return settings
}

// servers registers the server with the command-line program, and with each extension that is present.
func (a adapter) servers(target adapters.Target) []adapters.Setting {
	var settings []adapters.Setting
	for _, storage := range a.storages {
		file := "cline_mcp_settings.json"
		if filepath.Base(storage) == forkID {
			file = "mcp_settings.json"
		}
		if storage == a.data || readonly.Exists(storage) {
			server := adapters.MCPSetting(filepath.Join(storage, "settings", file), target, nil)
			settings = append(settings, adapters.MCPSettingWithTimeout(server, toolTimeoutSeconds))
		}
	}
	return settings
}
