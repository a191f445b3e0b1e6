package opencode

import (
	"cmp"
	_ "embed"
	"path"
	"path/filepath"

	"github.com/tailscale/hujson"
	"github.com/tidwall/gjson"

	"agentsync/adapters"
	"agentsync/internal/readonly"
	"agentsync/internal/text"
)

//go:embed plugin.js
var plugin string

// Wiring gives the rules a file of their own. A block in AGENTS.md would stop
// OpenCode from falling back on the user's CLAUDE.md.
func (a *adapter) Wiring(target adapters.Target) adapters.Wiring {
	user := filepath.Join(a.env.Dir("XDG_CONFIG_HOME", ".config"), name)
	dir, config := user, configFile(user)
	rules := filepath.Join(dir, "agentsync.md")
	rulesReference := rules
	if target.Project != "" {
		dir, config = filepath.Join(target.Project, ".opencode"), configFile(target.Project)
		rules, rulesReference = filepath.Join(dir, "agentsync.md"), ".opencode/agentsync.md"
	}
	server := map[string]any{"type": "local", "command": []string{target.Binary, "mcp"}}
	if len(target.Vars) > 0 {
		server["environment"] = target.Vars
	}
	unapproved := adapters.CheckingTool
	if pattern, action := lastRule(config, adapters.CheckingTool); action == "allow" && pattern == toolName(adapters.CheckingTool) {
		unapproved = "" // the person has allowed it by hand
	}
	return adapters.Wiring{
		Traces: []string{user, a.data}, Program: name,
		Alerts: "after each tool call and at a prompt", Wakes: true,
		Remaining:  []string{"Restart OpenCode. Its first start with a plugin runs an npm install, which waits for about a minute when offline."},
		Unapproved: unapproved,
		Settings: append([]adapters.Setting{
			{Purpose: adapters.PurposeServer, File: config, Form: adapters.FormMember, Key: []string{"mcp", adapters.ServerName}, Value: server},
			target.ScriptFile(filepath.Join(dir, "plugins", "agentsync.js"), plugin),
			target.RulesFile(rules, ""),
			{Purpose: adapters.PurposeRules, File: config, Form: adapters.FormElement, Key: []string{"instructions"}, Value: rulesReference},
		}, permissions(config, target)...),
	}
}

// permissions makes OpenCode ask, since it runs any MCP tool that has no rule. The last rule that
// matches wins. The approval is a pattern, so that it has a key of its own after the question.
// These rules hold without the plugin, which only keeps other files' wildcards from undoing them.
func permissions(config string, target adapters.Target) (rules []adapters.Setting) {
	add := func(purpose adapters.Purpose, pattern, action string) {
		key := []string{"permission", toolName(pattern)}
		rules = append(rules, adapters.Setting{Purpose: purpose, File: config, Form: adapters.FormDefault, Key: key, Value: action})
	}
	for _, tool := range []string{adapters.WritingTool, adapters.CheckingTool} {
		if _, action := lastRule(config, tool); action == "deny" {
			continue // a later rule of ours would undo the person's
		}
		add(adapters.PurposeQuestion, tool, "ask")
		if target.Approve && tool == adapters.CheckingTool {
			add(adapters.PurposeApproval, tool+"*", "allow")
		}
	}
	return rules
}

func toolName(tool string) string { return adapters.ServerName + "_" + tool }

// lastRule returns the rule of a file that decides about one of our tools.
func lastRule(config, tool string) (pattern, action string) {
	content, _ := readonly.ReadFile(config) // a missing or broken file has no rules
	content, _ = hujson.Standardize(text.ToUTF8(content))
	for _, rules := range gjson.GetManyBytes(content, "tools", "permission") {
		for key, value := range rules.ForEach {
			name := cmp.Or(key.Str, "*") // a lone action is for all tools
			if matches, _ := path.Match(name, toolName(tool)); matches {
				if pattern, action = name, value.Str; value.Type == gjson.False {
					action = "deny"
				}
			}
		}
	}
	return pattern, action
}

// configFile prefers the file with comments, whose lists replace the other's.
func configFile(dir string) string {
	commented := filepath.Join(dir, "opencode.jsonc")
	if readonly.Exists(commented) {
		return commented
	}
	return filepath.Join(dir, "opencode.json")
}
