package codex

import (
	"path/filepath"

	"github.com/pelletier/go-toml/v2"

	"agentsync/adapters"
	"agentsync/internal/readonly"
	"agentsync/internal/text"
)

func (a adapter) Wiring(target adapters.Target) adapters.Wiring {
	wiring := adapters.Wiring{
		Traces:  []string{a.dir},
		Program: name,
		Alerts:  "after each tool call, at a prompt and as a turn ends",
		Wakes:   true,
		Remaining: []string{
			`Start codex, and trust the agentsync hooks when it says "Hooks need review". Until then it skips them without a word.`,
		},
	}
	wiring.Unapproved = adapters.CheckingTool
	if on, isSet := readConfig(a.dir).Features["hooks"].(bool); isSet && !on {
		wiring.HooksOff = "features.hooks"
	}
	dir, rulesDir := a.dir, a.dir
	if target.Project != "" {
		dir, rulesDir = filepath.Join(target.Project, ".codex"), target.Project
		wiring.Remaining = append(wiring.Remaining, "Trust the project in Codex, which otherwise ignores its settings.")
	}
	wiring.Settings = append(hookSettings(filepath.Join(dir, "hooks.json"), target), adapters.Setting{
		Purpose: adapters.PurposeServer, File: filepath.Join(dir, "config.toml"), Form: adapters.FormTable,
		Key: []string{"mcp_servers", adapters.ServerName}, Value: a.server(target), Defaults: serverDefaults(readConfig(dir)),
	}, target.RulesBlock(rulesFile(rulesDir, target)))
	return wiring
}

func (a adapter) server(target adapters.Target) map[string]any {
	if target.Project == "" && a.dir != filepath.Join(a.env.Home, ".codex") {
		target.Vars["CODEX_HOME"] = a.dir
	}
	server := map[string]any{
		"command": target.Binary,
		"args":    []string{"mcp"},
		"env":     target.Vars,
		// Codex passes a server no variables but these, and a node that the
		// server starts needs them to find its own files and the other stores.
		"env_vars": []string{
			"AGENTSYNC_HOME",
			"AGENTSYNC_HOST",
			"CLAUDE_CONFIG_DIR",
			"CODEX_HOME",
			"XDG_CONFIG_HOME",
			"XDG_DATA_HOME",
			"XDG_RUNTIME_DIR",
			"XDG_STATE_HOME",
		},
	}
	if target.Approve {
		server["default_tools_approval_mode"] = "approve"
	}
	return server
}

// serverDefaults has Codex ask for the tools that change files or run a command, and for no others.
// Left to the hints, it would also ask before a message, a claim or a finished task.
func serverDefaults(user config) map[string]any {
	tools := map[string]any{adapters.WritingTool: map[string]any{"approval_mode": "prompt"}}
	if user.Servers[adapters.ServerName].ApprovalMode == "" { // a tool's mode would override the user's for the server
		for _, tool := range adapters.ApprovedTools() {
			if hints := adapters.Tools[tool]; tool != adapters.CheckingTool && (hints.Destructive || hints.OpenWorld) {
				tools[tool] = map[string]any{"approval_mode": "approve"}
			}
		}
	}
	return map[string]any{"tools": tools, "tool_timeout_sec": adapters.ToolTimeout.Seconds()}
}

// rulesFile follows Codex, which reads the user's override instead of AGENTS.md.
func rulesFile(dir string, target adapters.Target) string {
	override := filepath.Join(dir, "AGENTS.override.md")
	if info, err := readonly.Stat(override); err == nil && info.Size() > 0 && target.Project == "" {
		return override
	}
	return filepath.Join(dir, "AGENTS.md")
}

// config is what the wiring needs of a config.toml.
type config struct {
	Features map[string]any
	Plugins  map[string]struct{ Enabled bool }
	Servers  map[string]struct {
		ApprovalMode string `toml:"default_tools_approval_mode"`
	} `toml:"mcp_servers"`
}

func readConfig(dir string) (c config) {
	content, _ := readonly.ReadFile(filepath.Join(dir, "config.toml"))
	_ = toml.Unmarshal(text.ToUTF8(content), &c) // a missing or broken file sets nothing
	return c
}

func (a adapter) Plugin() adapters.Plugin {
	enabled := readConfig(a.dir).Plugins[adapters.PluginID].Enabled
	return adapters.Plugin{Folder: ".codex-plugin", Root: "${PLUGIN_ROOT}", RootInHooksOnly: true, Enabled: enabled}
}
