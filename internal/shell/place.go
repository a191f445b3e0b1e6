package shell

import (
	"path"
	"slices"
	"strings"
)

// Place is where a command runs.
type Place struct {
	Dir     string
	Stashed bool // the work is put aside, so a check says nothing about it
}

// state is what earlier commands of a line have set up for later ones.
type state struct {
	Place
	previous string // the folder for `cd -` and popd
	revision string // that the line has switched to
}

// after returns the state that a command leaves.
func (s state) after(words []string) state {
	operands := slices.DeleteFunc(slices.Clone(words[1:]), func(word string) bool { return word != "-" && strings.HasPrefix(word, "-") })
	switch program := words[0]; {
	case program == "popd", program == "cd" && slices.Equal(operands, []string{"-"}):
		s.Dir, s.previous = s.previous, s.Dir
		if program == "popd" {
			s.previous = unknownDir
		}
	case program == "cd", program == "pushd":
		s.Dir, s.previous = resolve(s.Dir, append(operands, "~")[0]), s.Dir
	case program != "git" || len(operands) == 0:
	case words[1] == "-C" && len(words) > 3:
		return s.after(append([]string{program}, words[3:]...))
	case operands[0] == "stash":
		if action := append(operands, "push")[1]; !slices.Contains([]string{"list", "show", "create", "store"}, action) {
			s.Stashed = !slices.Contains([]string{"pop", "apply", "drop", "clear", "branch"}, action)
		}
	case (operands[0] == "checkout" || operands[0] == "switch") && len(operands) == 2:
		if !slices.ContainsFunc(words, func(word string) bool { return word == "--" || word == "-b" || word == "-c" }) {
			s.revision = operands[1]
		}
	}
	return s
}

const unknownDir = "/$OLDPWD"

// resolve returns a path with slashes. One that the shell would expand stays as typed, under a root of its own.
func resolve(dir, name string) string {
	name = strings.ReplaceAll(strings.NewReplacer(`\ `, " ", `"`, "", `'`, "").Replace(name), `\`, "/")
	switch {
	case strings.HasPrefix(name, "/"), strings.Index(name, ":/") == 1:
		return path.Clean(name)
	case strings.HasPrefix(name, "~"):
		return path.Join("/", name)
	case strings.ContainsAny(name, "$`"):
		return path.Join("/$", dir, name)
	}
	return path.Join(dir, name)
}

// within reports whether a tool that searches the outer path would come to the inner one. Such
// tools pass over hidden folders, and that is where agents keep their other work trees.
func within(inner, outer string) bool {
	rest, isBelow := strings.CutPrefix(inner, strings.TrimSuffix(outer, "/"))
	isBelow = isBelow && (strings.HasPrefix(rest, "/") || strings.HasPrefix(rest, "::"))
	return inner == outer || isBelow && !strings.Contains(rest, "/.") && !strings.Contains(rest, "worktrees/")
}
