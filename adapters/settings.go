package adapters

import (
	"encoding/json"
	"maps"
	"strings"
)

// MCPSetting registers the server in file, with any members of the agent's own.
func MCPSetting(file string, target Target, extra map[string]any) Setting {
	server := map[string]any{"command": target.Binary, "args": []string{"mcp"}}
	if len(target.Vars) > 0 {
		server["env"] = target.Vars
	}
	maps.Copy(server, extra)
	return Setting{
		Purpose: PurposeServer, File: file, Form: FormMember,
		Key: []string{"mcpServers", ServerName}, Value: server,
	}
}

// MCPSettingWithTimeout lets a call of the server's tools last that long, in the agent's unit, unless the user has said otherwise.
func MCPSettingWithTimeout(server Setting, timeout int64) Setting {
	server.Defaults = map[string]any{"timeout": timeout}
	return server
}

// RulesBlock puts the rules into a file that also holds the user's own.
func (t Target) RulesBlock(file string) Setting {
	return Setting{Purpose: PurposeRules, File: file, Form: FormBlock, Value: t.Rules}
}

// RulesFile gives the rules a file of their own, after any front matter that the agent needs.
func (t Target) RulesFile(file, frontMatter string) Setting {
	return Setting{Purpose: PurposeRules, File: file, Form: FormFile, Value: frontMatter + t.Rules}
}

// HookSetting adds a hook to the list of an event.
func HookSetting(file, event string, hook any) Setting {
	return Setting{Purpose: PurposeHooks, File: file, Form: FormElement, Key: []string{"hooks", event}, Value: hook}
}

// HooksVersion gives a file of hooks the version of its format, if it has none.
func HooksVersion(file string) Setting {
	return Setting{Purpose: PurposeHooks, File: file, Form: FormDefault, Key: []string{"version"}, Value: 1}
}

// ScriptFile installs JavaScript that an agent loads, with the target's program and variables in place of the defaults.
func (t Target) ScriptFile(file, script string) Setting {
	own, _ := json.Marshal(map[string]any{"binary": t.Binary, "vars": t.Vars}) // strings cannot fail
	script = strings.Replace(script, `{ binary: "agentsync", vars: {} }`, string(own), 1)
	return Setting{Purpose: PurposePlugin, File: file, Form: FormFile, Value: script}
}
