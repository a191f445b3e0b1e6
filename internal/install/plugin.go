package install

import (
	"maps"
	"path"

	"agentsync/adapters"
	"agentsync/internal/self"
	"agentsync/internal/text"
)

const (
	pluginDir    = "deploy/plugin"
	pluginScript = "run.sh"
	description  = "Conflict alerts, messages and handoffs between coding agents"
)

// Marketplace returns the files, by their paths in this repository, that make it
// a plugin marketplace. They say what Install would, except that each command
// goes through the plugin's script.
func Marketplace(all []adapters.Adapter) map[string]string {
	owner := map[string]any{"name": "The agentsync authors"}
	listing := indented(map[string]any{
		"name": adapters.ServerName, "owner": owner, "description": description,
		"plugins": []any{map[string]any{"name": adapters.ServerName, "source": "./" + pluginDir, "description": description}},
	})
	files := map[string]string{path.Join(pluginDir, "rules.md"): rules}
	for _, adapter := range all {
		pluggable, ok := adapter.(adapters.Pluggable)
		if !ok {
			continue
		}
		plugin := pluggable.Plugin()
		if plugin.Marketplace != "" {
			files[plugin.Marketplace] = listing
		}
		hooks, server := pluginWiring(adapter, plugin)
		file := func(name string) string { return path.Join(pluginDir, plugin.Folder, name) }
		files[file("hooks.json")] = indented(map[string]any{"hooks": hooks})
		files[file("mcp.json")] = indented(map[string]any{"mcpServers": map[string]any{adapters.ServerName: server}})
		files[file("plugin.json")] = indented(map[string]any{
			"name": adapters.ServerName, "version": self.Version, "description": description, "author": owner, "license": "MIT",
			"hooks": "./" + plugin.Folder + "/hooks.json", "mcpServers": "./" + plugin.Folder + "/mcp.json",
		})
	}
	return files
}

func pluginWiring(adapter adapters.Adapter, plugin adapters.Plugin) (hooks map[string][]any, server map[string]any) {
	name, script := adapter.Info().Name, plugin.Root+"/"+pluginScript
	target := adapters.Target{Binary: adapters.ServerName, Script: script, Project: pluginDir, Vars: map[string]string{}}
	// A plugin cannot add to the rules, so a hook gives them whenever the context is new.
	giveRules := map[string]any{"type": "command", "command": target.Command(adapters.ShellPOSIX, "rules", name)}
	hooks = map[string][]any{"SessionStart": {map[string]any{"matcher": "startup|clear|compact", "hooks": []any{giveRules}}}}
	for _, setting := range adapter.(adapters.Wirer).Wiring(target).Settings {
		switch setting.Purpose {
		case adapters.PurposeHooks:
			event := setting.Key[len(setting.Key)-1]
			hooks[event] = append(hooks[event], setting.Value)
		case adapters.PurposeServer:
			server = maps.Clone(setting.Value.(map[string]any))
			maps.Copy(server, setting.Defaults)
		}
	}
	// As in a hook's line, git finds a sh on every system.
	server["command"], server["args"] = "git", append(adapters.GitShell("sh"), script, "mcp", name)
	if plugin.RootInHooksOnly {
		server["cwd"], server["args"] = ".", append(adapters.GitShell("sh"), "./"+pluginScript, "mcp", name)
	}
	return hooks, server
}

func indented(value any) string {
	content, _ := text.JSON(value, "  ") // cannot fail for these types
	return content
}
