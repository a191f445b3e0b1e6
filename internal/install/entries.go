package install

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"runtime"
	"strings"

	"agentsync/adapters"
)

// Entry is a command in an agent's settings.
type Entry struct {
	Path    string // of the settings
	Purpose adapters.Purpose
	Hook
	// Vars and Dir are what a server's entry sets.
	Vars map[string]string
	Dir  string
	// Only, if not nil, names the variables that the agent passes on besides the basic ones.
	Only     []string
	Disabled bool
}

// Entries lists the hooks and MCP servers of an agent in which Check found no fault.
// With only the plugin, they are the command on PATH that the plugin runs.
func (in Installer) Entries(status Status) (all []Entry, err error) {
	if !status.Installed {
		line := adapters.Target{Binary: adapters.ServerName}.HookCommand(adapters.ShellPOSIX, status.Agent, "SessionStart")
		return []Entry{
			{Path: "the plugin", Purpose: adapters.PurposeHooks, Hook: hooksOfValue(line)[0]},
			{Path: "the plugin", Purpose: adapters.PurposeServer, Hook: Hook{Words: []string{adapters.ServerName, "mcp"}}},
		}, nil
	}
	agents, _, err := in.prepare(Options{Agents: []string{status.Agent}})
	for _, f := range filesOf(agents) {
		now, err := readContent(f.resolved)
		if err != nil {
			return nil, err
		}
		for _, o := range f.settings {
			if o.Purpose == adapters.PurposeServer {
				all = append(all, serverEntry(f.path, lookupSetting(now.text, o.Setting)))
			}
			for _, hook := range HooksOf(o.Setting) {
				// A script is not run whole, since the user may have added to it, unless that fails as it would for the agent.
				if _, err := exec.LookPath(f.path); err != nil && o.Form == adapters.FormScript && runtime.GOOS != "windows" {
					hook.Line, hook.Words = "", []string{f.path}
				}
				all = append(all, Entry{Path: f.path, Purpose: o.Purpose, Hook: hook})
			}
		}
	}
	return all, err
}

// HooksOf lists the hooks that a setting declares.
func HooksOf(setting adapters.Setting) []Hook {
	content, _ := setting.Value.(string)
	switch {
	case setting.Purpose != adapters.PurposeHooks:
		return nil
	case setting.Form == adapters.FormFile:
		return hooksOfValue(json.RawMessage(content))
	case setting.Form == adapters.FormScript:
		return hooksOfValue(strings.Split(content, "\n"))
	}
	return hooksOfValue(setting.Value)
}

func serverEntry(path string, value any) Entry {
	members, _ := value.(map[string]any)
	entry := Entry{Path: path, Purpose: adapters.PurposeServer, Vars: map[string]string{}}
	entry.Words = commandWords(members)
	entry.Dir, _ = members["cwd"].(string)
	entry.Disabled = members["disabled"] == true || members["enabled"] == false
	for _, key := range []string{"env", "environment"} {
		vars, _ := members[key].(map[string]any)
		for name, value := range vars {
			entry.Vars[name] = fmt.Sprint(value)
		}
	}
	passed, _ := members["env_vars"].([]any)
	for _, name := range passed {
		entry.Only = append(entry.Only, fmt.Sprint(name))
	}
	return entry
}
