package cursor

import (
	"path/filepath"

	"agentsync/adapters"
)

// changingTools keeps the hooks off the many calls that only look.
const changingTools = "Write|StrReplace|Delete|ApplyPatch|Shell"

func (a *adapter) Wiring(target adapters.Target) adapters.Wiring {
	dir := a.dot
	if target.Project != "" {
		dir = filepath.Join(target.Project, ".cursor")
	}
	hooks := filepath.Join(dir, "hooks.json")
	wiring := adapters.Wiring{
		Traces: []string{a.dot, a.user}, Program: program,
		Alerts: "as a turn ends and at the next prompt",
		Settings: []adapters.Setting{
			adapters.MCPSetting(filepath.Join(dir, "mcp.json"), target, nil),
			adapters.HooksVersion(hooks),
		},
	}
	for _, hook := range []struct{ event, matcher string }{
		{"sessionStart", ""}, {"beforeSubmitPrompt", ""},
		{"preToolUse", changingTools}, {"postToolUse", changingTools}, {"postToolUseFailure", changingTools},
		{eventMCP, ""}, {"stop", ""}, {"sessionEnd", ""},
	} {
		entry := map[string]any{"command": target.HookCommand(adapters.ShellPowerShellPiped, name, hook.event)}
		if hook.matcher != "" {
			entry["matcher"] = hook.matcher
		}
		wiring.Settings = append(wiring.Settings, adapters.HookSetting(hooks, hook.event, entry))
	}
	if target.Project != "" {
		const frontMatter = "---\ndescription: Working beside other agents with agentsync\nalwaysApply: true\n---\n"
		rules := filepath.Join(dir, "rules", "agentsync.mdc")
		wiring.Settings = append(wiring.Settings, target.RulesFile(rules, frontMatter))
	} else {
		const advice = "Run `agentsync init` in a repository to add the rules there."
		wiring.Remaining = append(wiring.Remaining, "Cursor keeps user rules in its account. "+advice)
	}
	if target.Approve {
		wiring.Remaining = append(wiring.Remaining, "In Cursor's settings, allow all of agentsync's tools but take_changes.")
	}
	return wiring
}
