package hooks

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"agentsync/internal/git"
)

// autostash classifies a command that may stash all changes while it runs.
func autostash(subcommand string, a arguments) (Hazard, bool) {
	begins := slices.Contains([]string{"pull", "merge", "rebase"}, subcommand) &&
		!a.has("--continue", "--quit", "--edit-todo", "--show-current-patch")
	return Hazard{Effect: "stash", Tracked: true, bySetting: !a.has("--autostash")}, begins && !a.has("--no-autostash")
}

// Applies reports whether the command is a hazard under the settings of the checkout where it runs.
func (h Hazard) Applies(ctx context.Context, checkout git.Runner) (bool, error) {
	if !h.bySetting {
		return true, nil
	}
	listed, err := checkout.Config(ctx, `^(pull|merge|rebase)\.autostash$|^(pull|branch\..*)\.rebase$`)
	settings := map[string]string{}
	for _, setting := range listed {
		settings[setting.Key] = setting.Value
	}
	command := strings.TrimPrefix(h.Command, "git ")
	if err != nil || command != "pull" || len(settings) == 0 {
		return !git.IsFalse(settings[command+".autostash"]), err
	}
	head, err := checkout.Find(ctx, "symbolic-ref", "-q", "--short", "HEAD")
	way := "rebase"
	if git.IsFalse(cmp.Or(rebaseFlag(h.Args), settings["branch."+head+".rebase"], settings["pull.rebase"])) {
		way = "merge"
	}
	return !git.IsFalse(cmp.Or(settings["pull.autostash"], settings[way+".autostash"])), err
}

// rebaseFlag returns the value that a pull's flags give to pull.rebase, or "".
func rebaseFlag(args []string) string {
	for _, flag := range slices.Backward(split(args).flags) {
		switch name, value, _ := strings.Cut(flag, "="); name {
		case "-r", "--rebase":
			return cmp.Or(value, "true")
		case "--no-rebase":
			return "false"
		}
	}
	return ""
}
