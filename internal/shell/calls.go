package shell

import (
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"agentsync/internal/git"
)

// Call is one run of a program. An argument that cannot be known without running something is "".
type Call struct {
	Program string // in lower case, without its folder
	Typed   string // the program as the line has it
	Args    []string
	Dir     string
	Output  string // the file that its output replaces, if any
}

// Calls returns the runs of one program, or of all if that is "", in a command line that starts in dir.
func Calls(goos, line, dir, program string) []Call {
	home, _ := os.UserHomeDir() // without it, ~ is not known
	return CallsWith(goos, line, map[string]string{"PWD": dir, "HOME": home}, program)
}

// CallsWith is Calls for a line that starts with some variables, among them PWD.
func CallsWith(goos, line string, vars map[string]string, program string) (calls []Call) {
	s := interpreter{wanted: program, calls: &calls, vars: vars, turns: new(int)}
	s.read(line, goos == "windows")
	return calls
}

// mostTurns bounds the work on nested loops, and on a line that runs itself.
const mostTurns = 32

// interpreter follows the folder and the variables through a line.
type interpreter struct {
	wanted string
	calls  *[]Call
	vars   map[string]string
	pushed []string
	turns  *int // of all loops and inner scripts so far
}

// child is a subshell, whose changes end with it.
func (s *interpreter) child() *interpreter {
	return &interpreter{s.wanted, s.calls, maps.Clone(s.vars), slices.Clone(s.pushed), s.turns}
}

// read takes a line in the likelier of the two languages, and if it is not valid there, in the other.
func (s *interpreter) read(line string, preferPowerShell bool) {
	const longest = 64 << 10 // the parser recurses without a limit
	if *s.turns++; *s.turns > 2*mostTurns || len(line) > longest || !strings.Contains(strings.ToLower(line), s.wanted) {
		return
	}
	first, second := s.readBash, s.readPowerShell
	if preferPowerShell && !strings.Contains(line, "; do ") {
		first, second = second, first
	}
	if !first(line) {
		second(line)
	}
}

func (s *interpreter) readPowerShell(line string) (valid bool) {
	commands, valid := powerShellCommands(line)
	for _, words := range commands {
		s.run(words)
	}
	return valid
}

func (s *interpreter) readBash(line string) (valid bool) {
	script, err := parseBash(line)
	if err == nil {
		syntax.Walk(script, s.visit)
	}
	return err == nil
}

func (s *interpreter) visit(node syntax.Node) bool {
	inChild := func(statements ...*syntax.Stmt) bool {
		child := s.child()
		for _, statement := range statements {
			syntax.Walk(statement, child.visit)
		}
		return false
	}
	switch node := node.(type) {
	case *syntax.Subshell:
		return inChild(node.Stmts...)
	case *syntax.CmdSubst:
		return inChild(node.Stmts...)
	case *syntax.ProcSubst:
		return inChild(node.Stmts...)
	case *syntax.Stmt:
		return s.redirected(node)
	case *syntax.ForClause:
		return s.loop(node)
	case *syntax.Assign:
		if node.Name != nil && node.Value != nil {
			s.vars[node.Name.Value] = strings.Join(s.expand(node.Value, false), " ")
		}
	case *syntax.CallExpr:
		// Files are looked for only where they matter.
		glob := slices.ContainsFunc(node.Args, func(word *syntax.Word) bool { return word.Lit() == "git" }) && s.wanted == "git"
		var words []string
		for _, word := range node.Args {
			words = append(words, s.expand(word, glob && !strings.Contains(word.Lit(), "**"))...)
		}
		s.run(words)
	}
	return true
}

// redirected visits a statement whose output replaces a file, and reports whether that is still to be done.
func (s *interpreter) redirected(statement *syntax.Stmt) bool {
	i := slices.IndexFunc(statement.Redirs, func(r *syntax.Redirect) bool {
		return (r.Op == syntax.RdrOut || r.Op == syntax.RdrClob) && (r.N == nil || r.N.Value == "1")
	})
	if i < 0 || statement.Cmd == nil {
		return true
	}
	file, dir, before := s.expand(statement.Redirs[i].Word, false)[0], s.vars["PWD"], len(*s.calls)
	syntax.Walk(statement.Cmd, s.visit)
	for j := before; j < len(*s.calls) && file != ""; j++ {
		(*s.calls)[j].Output = Join(dir, file)
	}
	for _, redirect := range statement.Redirs {
		syntax.Walk(redirect, s.visit)
	}
	return false
}

// loop visits the body of a for loop once for each of its words, and reports whether that is still to be done.
func (s *interpreter) loop(clause *syntax.ForClause) bool {
	list, overWords := clause.Loop.(*syntax.WordIter)
	if !overWords {
		return true
	}
	var items []string
	for _, word := range list.Items {
		syntax.Walk(word, s.visit)
		items = append(items, s.expand(word, false)...)
	}
	if len(items) == 0 || *s.turns+len(items) > mostTurns {
		items = []string{""}
	}
	*s.turns += len(items)
	for _, item := range items {
		s.vars[list.Name.Value] = item
		for _, statement := range clause.Do {
			syntax.Walk(statement, s.visit)
		}
	}
	return false
}

// substitute writes what the few commands print that only name a folder.
func (s *interpreter) substitute(output io.Writer, command *syntax.CmdSubst) error {
	var typed strings.Builder
	_ = syntax.NewPrinter().Print(&typed, command) // a builder takes all
	dir := s.vars["PWD"]
	switch line := strings.Trim(typed.String(), "$()"); {
	case line == "git rev-parse --show-toplevel":
		dir = git.Locate(dir).Root
	case strings.HasPrefix(line, "mktemp -d") && !strings.Contains(line, "-p") && !strings.Contains(line, "XXX"):
		dir = filepath.Join(os.TempDir(), "new-folder")
	case line != "pwd":
		return errors.ErrUnsupported
	}
	_, err := io.WriteString(output, dir)
	return err
}

// expand runs nothing: any other substitution, or a variable that the line has not set, gives one empty word.
func (s *interpreter) expand(word *syntax.Word, glob bool) []string {
	config := expand.Config{NoUnset: true, CmdSubst: s.substitute, Env: expand.FuncEnviron(func(name string) string { return s.vars[name] })}
	if glob {
		config.ReadDir2 = os.ReadDir
	}
	fields, err := expand.Fields(&config, word)
	if err != nil || len(fields) == 0 {
		return []string{""}
	}
	return fields
}

func (s *interpreter) run(words []string) {
	if len(words) == 0 {
		return
	}
	words, dir := withoutPrefixes(words, s.vars["PWD"])
	program := strings.TrimSuffix(strings.ToLower(filepath.Base(words[0])), ".exe")
	script, isScript := InlineScript(append([]string{program}, words[1:]...))
	s.runFound(words)
	switch {
	case program == "popd" || program == "pop-location":
		if last := len(s.pushed) - 1; last >= 0 {
			s.enter(s.pushed[last])
			s.pushed = s.pushed[:last]
		}
	case len(words) < 2 && program == "cd":
		s.enter(s.vars["HOME"])
	case len(words) < 2 && s.wanted != "":
	case program == "pushd" || program == "push-location":
		s.pushed = append(s.pushed, dir)
		s.enter(words[len(words)-1])
	case slices.Contains([]string{"cd", "chdir", "sl", "set-location"}, program):
		s.enter(words[len(words)-1])
	case slices.Contains([]string{"pwsh", "powershell", "cmd"}, program):
		if i := slices.IndexFunc(words, introducesScript); i > 0 {
			s.child().read(strings.Join(words[i+1:], " "), true)
		}
	case isScript && program == "eval":
		s.read(script, false)
	case isScript:
		child := s.child()
		child.enter(dir)
		child.read(script, false)
	case program == "trap" && len(words) > 2:
		s.child().read(words[1], false)
	case program == s.wanted || s.wanted == "":
		*s.calls = append(*s.calls, Call{Program: program, Typed: words[0], Args: words[1:], Dir: dir})
	}
}

// runFound runs the command of `find -exec`, on files that are not known.
func (s *interpreter) runFound(words []string) {
	if i := slices.Index(words, "-exec"); i > 0 && words[0] == "find" {
		command := slices.Clone(words[i+1:])
		for j, word := range command {
			switch word {
			case "{}":
				command[j] = ""
			case ";", "+":
				s.child().run(command[:j])
				return
			}
		}
	}
}

func (s *interpreter) enter(dir string) {
	if dir == "-" {
		dir = s.vars["OLDPWD"]
	}
	s.vars["OLDPWD"], s.vars["PWD"] = s.vars["PWD"], Join(s.vars["PWD"], dir)
}

func introducesScript(word string) bool {
	return slices.Contains([]string{"-c", "-command", "/c"}, strings.ToLower(word))
}

// withoutPrefixes drops the words that merely run the next one, and returns where that runs. Unlike unwrap it
// leaves launchers such as npx, whose options may name folders that the caller looks for.
func withoutPrefixes(words []string, dir string) ([]string, string) {
	prefixes := strings.Fields("env command exec sudo time timeout nice nohup stdbuf xargs then else do")
	for wrapped := false; len(words) > 1; words, wrapped = words[1:], true {
		isSetting := strings.Contains(words[0], "=") || words[1] == "=" || wrapped && strings.IndexAny(words[0], "-0123456789") == 0
		switch {
		case wrapped && words[0] == "-C" && len(words) > 2:
			dir, words = Join(dir, words[1]), words[1:]
		case words[0] == "xargs":
			words = append(slices.Clip(words), "")
		case !isSetting && !slices.Contains(prefixes, words[0]):
			return words, dir
		}
	}
	return words, dir
}

// Join resolves a path that was typed in a folder.
func Join(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}
