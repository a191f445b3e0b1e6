// Package shell tells which programs a command line runs, and what for: to check the work, or only to look at it.
// It runs nothing.
package shell

import (
	"cmp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"agentsync/internal/model"
)

// command is a simple command within a line.
type command struct {
	words  []string
	writes bool // its output goes to a file
	hidden bool // the line can exit with 0 though it failed
	shown  shown
	vars   []string // the assignments before it, and the line's earlier exports
	// start is its offset in the line, and scopeEnd that at which its shell or subshell ends.
	start, scopeEnd uint
}

func parseBash(line string) (*syntax.File, error) {
	return syntax.NewParser().Parse(strings.NewReader(line), "")
}

// commands lists a line's simple commands, each after those that are substituted into it. A line that is
// cut short, or is not Bash, counts as one. Unlike Calls it keeps words as typed and reads no file,
// so that a line from an old transcript means the same on any host.
func commands(line string) (all []command) {
	file, err := parseBash(line)
	if err != nil {
		return []command{{words: strings.Fields(line), hidden: strings.ContainsAny(line, "|;\n"), shown: filtered}}
	}
	source := func(node syntax.Node) string {
		return line[node.Pos().Offset():min(node.End().Offset(), uint(len(line)))]
	}
	vouched := vouchedIn(file)
	var exported []string
	// visit takes in outer what the enclosing pipes and subshells mean for the commands in a node.
	var visit func(root syntax.Node, outer command)
	visit = func(root syntax.Node, outer command) {
		syntax.Walk(root, func(node syntax.Node) bool {
			c := outer
			switch node := node.(type) {
			case *syntax.Subshell, *syntax.CmdSubst, *syntax.ProcSubst:
				if c.scopeEnd = node.End().Offset(); c.scopeEnd != outer.scopeEnd {
					visit(node, c)
					return false
				}
			case *syntax.BinaryCmd:
				if node.Op == syntax.Pipe || node.Op == syntax.PipeAll {
					c.shown = max(c.shown, shownThrough(node.Y))
					visit(node.X, c)
					visit(node.Y, outer)
					return false
				}
			case *syntax.DeclClause:
				for _, assignment := range node.Args {
					exported = append(exported, source(assignment))
				}
			case *syntax.Assign: // of a command's output, as in out=$(make)
				if c.shown = max(c.shown, diverted); node.Value != nil {
					visit(node.Value, c)
				}
				return false
			case *syntax.Stmt:
				if slices.ContainsFunc(node.Redirs, divertsOutput) {
					c.shown = max(c.shown, diverted)
				}
				consumed := outer
				consumed.shown = filtered
				for _, redirect := range node.Redirs {
					visit(redirect, consumed)
				}
				call, isCall := node.Cmd.(*syntax.CallExpr)
				if !isCall || len(call.Args) == 0 {
					if node.Cmd != nil {
						visit(node.Cmd, c)
					}
					return false
				}
				c.writes, c.hidden, c.start = slices.ContainsFunc(node.Redirs, writesFile), !vouched[node], node.Pos().Offset()
				c.vars = slices.Clip(exported)
				for _, assignment := range call.Assigns {
					c.vars = append(c.vars, source(assignment))
					visit(assignment, consumed)
				}
				if program := call.Args[0].Lit(); program == "echo" || program == "printf" {
					consumed.shown = c.shown
				}
				for _, word := range call.Args {
					c.words = append(c.words, strings.Trim(source(word), `"'`))
					visit(word, consumed)
				}
				all = append(all, c)
				return false
			}
			return true
		})
	}
	visit(file, command{scopeEnd: uint(len(line)) + 1})
	return all
}

func writesFile(redirect *syntax.Redirect) bool {
	return (redirect.Op == syntax.RdrOut || redirect.Op == syntax.AppOut) && redirect.Word.Lit() != "/dev/null"
}

func divertsOutput(redirect *syntax.Redirect) bool {
	return redirect.Op == syntax.RdrOut || redirect.Op == syntax.AppOut || redirect.Op == syntax.RdrAll
}

var (
	viewers = strings.Fields("cd ls cat head tail wc tree pwd echo which sort uniq cut jq grep rg nl stat true" +
		" printf date nproc basename dirname realpath set")
	gitViewers = strings.Fields("status log diff show blame grep reflog rev-parse ls-files ls-tree")
)

// Line is what a command line does.
type Line struct {
	// Program is the last one that does more than show files or history; "" if there is none.
	// It comes with the task or script that it was to run, as in "make docs".
	Program string
	Checks  []Check
	// Dir is where Program runs, and Stashed whether the line leaves the work put aside.
	Place

	endsInCheck, hidesStatus bool
	last                     string // the last command's program, whatever it does
}

// Parse reads a command line.
func Parse(typed string) Line { return ParseAt(typed, Place{}) }

// ParseAt reads a command line that starts in a place, so that its checks can be compared with others.
func ParseAt(typed string, start Place) (line Line) {
	start.Dir = resolve("/", start.Dir)
	line.Place = start
	line.read(typed, state{Place: start, previous: unknownDir}, command{})
	return line
}

// read takes a line, or the script that the outer command hands to a shell.
func (l *Line) read(typed string, now state, outer command) {
	type saved struct {
		dir, previous string
		until         uint
	}
	var outside []saved // the folders to come back to as subshells end
	for _, c := range commands(typed) {
		words := c.words
		if len(words) == 0 {
			continue
		}
		for ; len(outside) > 0 && outside[len(outside)-1].until < c.scopeEnd; outside = outside[:len(outside)-1] {
			now.Dir, now.previous = outside[len(outside)-1].dir, outside[len(outside)-1].previous
		}
		outside = append(outside, saved{now.Dir, now.previous, c.scopeEnd})
		now = now.after(words)
		l.Stashed = now.Stashed
		c.hidden, c.shown, c.vars = c.hidden || outer.hidden, max(c.shown, outer.shown), slices.Concat(outer.vars, c.vars)
		launched, _ := unwrap(words)
		if inner, isScript := InlineScript(launched); isScript {
			isSetting := func(word string) bool { return strings.Contains(word, "=") || word == "-C" }
			c.vars = append(c.vars, model.Filter(words[:max(len(words)-len(launched), 0)], isSetting)...)
			l.read(inner, now, c)
			now.Stashed = l.Stashed
			continue
		}
		if last := len(l.Checks) - 1; last >= 0 && l.Checks[last].shown == diverted && !showsEnd(words[0]) {
			l.Checks[last].shown = filtered // as in `go test >log; grep ok log`
		}
		if l.last = words[0]; words[0] == "exit" && l.Program != "" || !c.writes && isViewer(words[0], words[1:]) {
			continue
		}
		c.hidden = c.hidden || carriesHiddenStatus(words)
		l.Program, l.Dir, l.hidesStatus = cmp.Or(taskOf(words), words[0]), now.Dir, l.hidesStatus || c.hidden && words[0] != "exit"
		var check Check
		if check, l.endsInCheck = checkOf(c, now); l.endsInCheck {
			l.Checks = append(l.Checks, check)
		}
	}
}

// IsCheck reports whether the line's outcome is that of its checks, and not of a program that ran after them.
func (l Line) IsCheck(output string) bool {
	return l.endsInCheck || len(l.Checks) > 0 && (output == "" || failure.MatchString(output))
}

func isViewer(program string, arguments []string) bool {
	switch {
	case program == "git" && len(arguments) > 2 && arguments[0] == "-C":
		return isViewer(program, arguments[2:])
	case program == "git" && len(arguments) > 0:
		return slices.Contains(gitViewers, arguments[0])
	case program == "find":
		return !slices.Contains(arguments, "-delete") && !slices.Contains(arguments, "-exec")
	case program == "sed":
		return slices.Contains(arguments, "-n")
	}
	return slices.Contains(viewers, program)
}

// Pattern returns what a line looks for in files with grep or rg; "" if nothing.
func Pattern(line string) string {
	if !strings.Contains(line, "grep ") && !strings.Contains(line, "rg ") {
		return ""
	}
	asTyped := func(a, b command) int { return cmp.Compare(a.start, b.start) }
	for _, c := range slices.SortedFunc(slices.Values(commands(line)), asTyped) {
		words := c.words
		if words[0] == "cd" {
			continue
		}
		if operands := slices.DeleteFunc(words[1:], isFlag); (words[0] == "grep" || words[0] == "rg") && len(operands) > 0 {
			return operands[0]
		}
		break // a later grep only filters output
	}
	return ""
}

// isFlag counts a number too, which is mostly a flag's value.
func isFlag(word string) bool {
	return strings.HasPrefix(word, "-") || strings.Trim(word, "0123456789") == ""
}
