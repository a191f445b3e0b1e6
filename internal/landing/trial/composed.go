package trial

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"agentsync/internal/model"
	"agentsync/internal/safewrite"
	"agentsync/internal/shell"
)

// A path that a script puts together from parts cannot be moved. It is worked out here, so that it is not used unnoticed.

var (
	// definition matches how a shell, make, just and Task set a variable.
	definition = regexp.MustCompile(`(?m)(?:^|;)[ \t]*(?:export +)?(\w+)(?: *[:?]*=|: ) *([^;#\n]*)`)
	reference  = regexp.MustCompile(`\$\((\w+)\)|\$\$?\{(\w+)(?::-([^}]*))?\}|\$\$?(\w+)|\{\{ *\.?(\w+) *\}\}`)
	// taskPrefix matches what stands before the command in a line of a task file.
	taskPrefix = regexp.MustCompile(`^\s*[@+-]*\s*("[^"]*":\s*|cmd:\s+)?`)
)

// movedVariables returns the check's variables by name, as it gets them.
func (s *scratch) movedVariables() map[string]string {
	variables := map[string]string{}
	for _, pair := range s.options.Env {
		name, value, _ := strings.Cut(pair, "=")
		if variables[name] = value; name != "HOME" {
			value, _ = s.setup.moves.path(value)
			variables[name] = s.setup.moves.text(value)
		}
	}
	variables["PWD"], variables["CURDIR"] = s.dir, s.dir
	return variables
}

// variableFile matches the included files that set variables for a shell or for make.
var variableFile = regexp.MustCompile(`\.env[^/]*$|\.(mk|sh)$`)

// includedVariables returns the texts of such files as the check gets them.
func (s *scratch) includedVariables() string {
	var texts []string
	for _, name := range model.Filter(slices.Sorted(maps.Keys(s.setup.settings)), variableFile.MatchString) {
		texts = append(texts, s.setup.commandMoves.text(commentLine.ReplaceAllString(s.setup.settings[name], "")))
	}
	return strings.Join(texts, "\n")
}

// spelledOut moves some of the check's commands, and fills in the variables that they, its other files or its environment set.
func (s *scratch) spelledOut(commands string) string {
	commands = s.moveCommands(commands)
	return fill(commands, s.valuesAfter(s.moveCommands(s.setup.scripts.text)+"\n"+commands))
}

// valuesAfter returns the check's variables once its included files and some commands have set theirs.
func (s *scratch) valuesAfter(commands string) map[string]string {
	const deepest, longest = 8, 4 << 10
	values := s.movedVariables()
	for _, set := range definition.FindAllStringSubmatch(s.includedVariables()+"\n"+commands, -1) {
		value := fill(strings.Trim(set[2], " \t\r\"'"), map[string]string{set[1]: values[set[1]]})
		values[set[1]] = value[:min(len(value), longest)]
	}
	for range deepest {
		for name, value := range values {
			if value = fill(value, values); len(value) <= longest {
				values[name] = value
			}
		}
	}
	return values
}

// fill replaces each variable that has a value or a default.
func fill(text string, values map[string]string) string {
	return reference.ReplaceAllStringFunc(text, func(written string) string {
		parts := reference.FindStringSubmatch(written)
		return cmp.Or(values[parts[1]+parts[2]+parts[4]+parts[5]], parts[3], written)
	})
}

// staysBehind says which command would still work in a real checkout, or is "".
func (s *scratch) staysBehind() string {
	const inOnePiece = "; write that path in one piece, or from the checkout's root"
	scripts := model.Map(s.setup.scripts.shell, s.moveCommands)
	for _, tasks := range s.setup.scripts.tasks {
		for line := range strings.Lines(strings.ReplaceAll(s.spelledOut(tasks), "\\\n", " ")) {
			line = taskPrefix.ReplaceAllString(line, "")
			_ = json.Unmarshal([]byte(strings.TrimRight(line, ", \r\n")), &line) // most lines are not quoted
			scripts = append(scripts, line)
		}
	}
	variables := s.valuesAfter("")
	for _, set := range definition.FindAllStringSubmatch(s.includedVariables(), -1) {
		if value := variables[set[1]]; set[1] != "HOME" && s.setup.moves.text(value) != value {
			return "an included file puts " + set[1] + " together so that it leads into a real checkout" + inOnePiece
		}
	}
	for _, script := range scripts {
		for _, call := range shell.CallsWith(runtime.GOOS, script, maps.Clone(variables), "") {
			for _, word := range append(slices.Clip(call.Args), call.Dir) {
				name := word[strings.LastIndex(word, "=")+1:]
				if moved, isReal := s.setup.moves.path(name); isReal && safewrite.Within(s.dir, moved) {
					return "it would work on " + name + ", in a real checkout" + inOnePiece
				}
			}
		}
	}
	return ""
}
