package gemini

import (
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"agentsync/adapters"
	"agentsync/adapters/internal/storefile"
)

func (a adapter) Wiring(target adapters.Target) adapters.Wiring {
	settings, rules := filepath.Join(a.dir, "settings.json"), filepath.Join(a.dir, "GEMINI.md")
	if target.Project != "" {
		settings, rules = filepath.Join(target.Project, ".gemini", "settings.json"), filepath.Join(target.Project, "GEMINI.md")
	}
	server := map[string]any{}
	if target.Approve {
		server["trust"] = false // trust allows no exception, and earlier versions set it
	}
	wiring := adapters.Wiring{
		Traces:  []string{filepath.Join(a.dir, "settings.json"), a.stores[0]}, // other products keep files in the folder too
		Program: name,
		Alerts:  "after each tool call, at a prompt and as a turn ends",
		Settings: []adapters.Setting{
			adapters.MCPSettingWithTimeout(adapters.MCPSetting(settings, target, server), adapters.ToolTimeout.Milliseconds()),
			target.RulesBlock(rules),
		},
		Remaining:  []string{"Restart any Gemini CLI that is running. It starts hooks and servers only in folders that you have trusted."},
		Unapproved: adapters.AllTools,
		HooksOff:   storefile.Setting(filepath.Join(a.dir, "settings.json"), "hooksConfig.enabled", false),
	}
	if target.Approve && target.Project == "" { // Gemini CLI ignores a project's policies
		wiring.Settings = append(wiring.Settings, adapters.Setting{
			Purpose: adapters.PurposeApproval, File: filepath.Join(a.dir, "policies", "agentsync.toml"), Form: adapters.FormFile, Value: policy(),
		})
	}
	wiring.Settings = append(wiring.Settings, hookSettings(settings, target)...)
	return wiring
}

// policy has the lowest priority, so that any rule of the user's own wins.
func policy() string {
	rule := map[string]any{"mcpName": adapters.ServerName, "toolName": adapters.ApprovedTools(), "decision": "allow", "priority": 0}
	var text strings.Builder
	text.WriteString("# Written by agentsync install. Put rules of your own in another file.\n")
	_ = toml.NewEncoder(&text).SetArraysMultiline(true).Encode(map[string]any{"rule": []any{rule}}) // cannot fail for these types
	return text.String()
}
