package hooks

import (
	"slices"
	"strings"

	"agentsync/internal/git"
	"agentsync/internal/shell"
	"agentsync/internal/text"
)

// Aliases returns what a name stands for in the repository that holds dir, or "".
type Aliases func(dir, name string) string

// mostAliases bounds how far one alias is followed into another.
const mostAliases = 3

// builtIn lists common subcommands. No alias can replace one, so git need not be asked.
var builtIn = strings.Fields("add apply blame branch checkout cherry-pick clean clone commit config diff fetch grep init log ls-files " +
	"merge merge-base mv pull push rebase reflog remote reset restore rev-list rev-parse revert rm show stash status switch tag worktree")

// expand replaces each call of an alias with the calls that it makes.
func (aliases Aliases) expand(goos string, calls []shell.Call, depth int) (expanded []shell.Call) {
	for _, call := range calls {
		args, dir := gitSubcommand(call)
		var line string
		if aliases != nil && depth > 0 && len(args) > 0 && !slices.Contains(builtIn, args[0]) {
			line = aliases(dir, args[0])
		}
		if line == "" {
			expanded = append(expanded, call)
			continue
		}
		line, isScript := strings.CutPrefix(line, "!")
		if isScript {
			dir = git.Locate(dir).Root
		} else {
			line = "git " + line
		}
		for _, arg := range args[1:] {
			line += " " + text.ShellWord(arg)
		}
		expanded = append(expanded, aliases.expand(goos, shell.Calls(goos, line, dir, "git"), depth-1)...)
	}
	return expanded
}
