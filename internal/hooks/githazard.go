package hooks

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agentsync/internal/git"
	"agentsync/internal/model"
	"agentsync/internal/shell"
)

// Hazard is a git command that would take uncommitted work.
type Hazard struct {
	Command string // such as "git stash"
	Args    []string
	Effect  string // such as "stash"
	Dir     string // where it runs
	// Paths are the absolute files, folders or globs that it is limited to, and Excluded those that it leaves out.
	Paths, Excluded    []string
	Tracked, Untracked bool
	Staged             bool // it takes what is in the index
	// Branch is where a switch goes; to the current one it does nothing.
	Branch string
	Stash  *StashUse // nil unless it is `git stash`

	bySetting bool // it stashes only if the settings say so
}

// Hazards returns those of a command line that starts in dir, on a system. Aliases may be nil.
func Hazards(goos, line, dir string, aliases Aliases) (hazards []Hazard) {
	unstaged := false
	for _, call := range aliases.expand(goos, shell.Calls(goos, line, dir, "git"), mostAliases) {
		if i := slices.IndexFunc(call.Args, isPatchFlag); i >= 0 && slices.Contains(call.Args, "add") && runsYes(goos, line, dir) {
			call.Args[i] = "--update" // every hunk is accepted
		}
		hazard, found := parseGit(call)
		if found {
			hazard.Staged = hazard.Staged && !unstaged // the index will not be as it is now
			hazards = append(hazards, hazard)
		}
		unstaged = unstaged || hazard.Command == "git reset" || hazard.Command == "git restore"
	}
	return hazards
}

func isPatchFlag(arg string) bool { return arg == "-p" || arg == "--patch" }

func runsYes(goos, line, dir string) bool {
	return slices.ContainsFunc(shell.Calls(goos, line, dir, ""), func(call shell.Call) bool { return call.Program == "yes" })
}

// arguments are a git subcommand's.
type arguments struct {
	flags, words, afterDashes []string
	message                   string // the value of -m, if that is a word of its own
}

func split(args []string, takeValue ...string) (a arguments) {
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "--":
			a.afterDashes = args[i+1:]
			return a
		case strings.HasPrefix(arg, "--"):
			a.flags = append(a.flags, arg)
		case strings.HasPrefix(arg, "-") && arg != "-":
			for _, letter := range arg[1:] {
				if a.flags = append(a.flags, "-"+string(letter)); slices.Contains(takeValue, "-"+string(letter)) {
					break
				}
			}
			if !strings.HasSuffix(arg, a.flags[len(a.flags)-1][1:]) {
				continue // the value is attached
			}
		default:
			a.words = append(a.words, arg)
			continue
		}
		if slices.Contains(takeValue, a.flags[len(a.flags)-1]) {
			if i++; i < len(args) && slices.Contains([]string{"-m", "--message"}, a.flags[len(a.flags)-1]) {
				a.message = args[i]
			}
		}
	}
	return a
}

func (a arguments) has(flags ...string) bool { return model.Intersects(a.flags, flags) }

func (a arguments) paths() []string { return slices.Concat(a.words, a.afterDashes) }

// gitSubcommand drops git's own options from a call, and returns where it then runs.
func gitSubcommand(call shell.Call) (args []string, dir string) {
	for args, dir = call.Args, call.Dir; len(args) > 1 && strings.HasPrefix(args[0], "-"); args = args[1:] {
		if args[0] == "-C" || args[0] == "--work-tree" {
			dir = shell.Join(dir, args[1])
		} else if tree, isTree := strings.CutPrefix(args[0], "--work-tree="); isTree {
			dir = shell.Join(dir, tree)
		}
		if slices.Contains([]string{"-C", "-c", "--work-tree", "--git-dir"}, args[0]) {
			args = args[1:]
		}
	}
	return args, dir
}

func parseGit(call shell.Call) (Hazard, bool) {
	args, dir := gitSubcommand(call)
	if len(args) == 0 {
		return Hazard{}, false
	}
	hazard, found := classify(args[0], args[1:], dir)
	if (args[0] == "show" || args[0] == "cat-file") && call.Output != "" {
		hazard, found = Hazard{Effect: "discard", Tracked: true, Untracked: true, Paths: []string{call.Output}}, true
	}
	hazard.Command, hazard.Args, hazard.Dir = "git "+args[0], args[1:], cmp.Or(hazard.Dir, dir)
	hazard.resolvePaths()
	return hazard, found
}

func classify(subcommand string, args []string, dir string) (Hazard, bool) {
	a := split(args, "-m", "--message", "-F", "--file", "--author", "--date", "--fixup", "--trailer", "-e", "--exclude", "--source")
	if a.has("-h", "--help") {
		return Hazard{}, false
	}
	switch subcommand {
	case "stash":
		return stash(a)
	case "reset":
		return Hazard{Effect: "discard", Tracked: a.has("--hard"), Staged: a.has("--merge")}, a.has("--hard", "--merge")
	case "restore":
		return Hazard{Effect: "discard", Tracked: true, Paths: a.paths()}, !a.has("-S", "--staged") || a.has("-W", "--worktree")
	case "apply": // which files its patch has is not known
		return Hazard{Effect: "discard", Tracked: true}, a.has("-R", "--reverse") && !a.has("--cached", "--check", "--stat")
	case "read-tree":
		return Hazard{Effect: "discard", Tracked: true}, a.has("-u") && a.has("--reset")
	case "checkout-index":
		return Hazard{Effect: "discard", Tracked: true, Paths: a.paths()}, a.has("-f", "--force")
	case "clean":
		hazard := Hazard{Effect: "delete", Untracked: true, Paths: a.paths()}
		if hazard.Paths == nil {
			hazard.Paths = []string{"."}
		}
		return hazard, !a.has("-n", "--dry-run", "-X")
	case "add", "stage":
		everything := len(a.paths()) == 0 && a.has("-A", "--all", "-u", "--update")
		return Hazard{Effect: "stage", Tracked: true, Untracked: !a.has("-u", "--update"), Paths: a.paths()},
			(everything || len(a.paths()) > 0) && !a.has("-n", "--dry-run", "-p", "--patch", "-N", "--intent-to-add")
	case "commit":
		named := slices.DeleteFunc(a.paths(), func(path string) bool { return path == "" }) // a flag's value, from a variable
		if a.has("-a", "--all") {
			named = nil
		}
		fromFiles := len(named) > 0 || a.has("-a", "--all")
		return Hazard{Effect: "commit", Tracked: fromFiles, Staged: len(named) == 0 && !a.has("-o", "--only"), Paths: named}, !a.has("--dry-run")
	case "pull", "merge", "rebase", "cherry-pick", "revert", "am":
		if a.has("--abort", "--skip") { // all but a rebase keep what is not staged
			return Hazard{Effect: "discard", Tracked: subcommand == "rebase", Staged: subcommand != "rebase"}, true
		}
		return autostash(subcommand, a)
	case "worktree":
		return removeWorkTree(a, dir)
	case "rm":
		return Hazard{Effect: "delete", Tracked: true, Paths: a.paths()}, a.has("-f", "--force") && !a.has("--cached", "-n", "--dry-run")
	case "mv":
		sources := a.paths()[:max(len(a.paths())-1, 0)]
		return Hazard{Effect: "move", Tracked: true, Paths: sources}, len(sources) > 0 && !a.has("-n", "--dry-run")
	case "checkout", "switch":
		return checkout(subcommand, a, dir)
	}
	return Hazard{}, false
}

// removeWorkTree gives a hazard in the work tree that goes. Without force, git keeps one that has changes.
func removeWorkTree(a arguments, dir string) (Hazard, bool) {
	operands := a.paths()
	if len(operands) != 2 || operands[0] != "remove" || operands[1] == "" || !a.has("-f", "--force") {
		return Hazard{}, false
	}
	// Git first takes the operand for the end of a work tree's path, and failing that for a path.
	tree := shell.Join(dir, operands[1])
	named := slices.DeleteFunc(git.Locate(dir).LinkedWorkTrees(), func(root string) bool {
		return !strings.HasSuffix(filepath.ToSlash(root), "/"+filepath.ToSlash(operands[1]))
	})
	if len(named) == 1 {
		tree = named[0]
	}
	_, err := os.Lstat(filepath.Join(tree, ".git"))
	return Hazard{Effect: "delete", Tracked: true, Untracked: true, Dir: tree}, err == nil
}

func checkout(subcommand string, a arguments, dir string) (Hazard, bool) {
	if subcommand == "checkout" && !a.has("-b", "-B") {
		paths := slices.Concat(slices.DeleteFunc(slices.Clone(a.words), func(word string) bool {
			_, err := os.Lstat(shell.Join(dir, word))
			return err != nil && !strings.Contains(word, "*")
		}), a.afterDashes)
		if len(paths) > 0 || a.has("-p", "--patch") {
			return Hazard{Effect: "discard", Tracked: true, Paths: paths}, true
		}
	}
	if a.has("-f", "--force", "--discard-changes") {
		return Hazard{Effect: "discard", Tracked: true}, true
	}
	if len(a.words) == 0 {
		return Hazard{}, false
	}
	return Hazard{Effect: "move to another branch", Tracked: true, Untracked: true, Branch: a.words[0]}, true
}
