package shell

import (
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// vouched finds the statements of a line that must have succeeded if the line exits with 0.
type vouched struct {
	statements        map[*syntax.Stmt]bool
	errexit, pipefail bool
}

func vouchedIn(file *syntax.File) map[*syntax.Stmt]bool {
	v := vouched{statements: map[*syntax.Stmt]bool{}}
	v.list(file.Stmts)
	if exit := firstCleanExit(file); exit != nil { // what follows may never have run
		maps.DeleteFunc(v.statements, func(statement *syntax.Stmt, _ bool) bool { return statement.Pos().After(exit.Pos()) })
	}
	return v.statements
}

// firstCleanExit returns the first `exit` that may end the shell with 0, or nil.
func firstCleanExit(file *syntax.File) *syntax.Stmt {
	afterFailure := map[*syntax.Stmt]bool{}
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.BinaryCmd:
			afterFailure[node.Y] = node.Op == syntax.OrStmt
		case *syntax.Stmt:
			words := literals(node)
			if len(words) > 0 && words[0] == "exit" && (!exitsWithFailure(node) || len(words) == 1 && !afterFailure[node]) {
				return node
			}
		}
	}
	return nil
}

func (v *vouched) list(statements []*syntax.Stmt) {
	for i, statement := range statements {
		v.noteOptions(statement)
		rest := statements[i+1:]
		binary, _ := statement.Cmd.(*syntax.BinaryCmd)
		switch {
		case len(rest) == 0, passesStatusOn(rest):
			v.add(statement)
		case binary != nil && binary.Op == syntax.OrStmt && exitsWithFailure(binary.Y):
			v.add(statement)
		case v.errexit && (binary == nil || binary.Op != syntax.AndStmt): // set -e lets the left side of && fail
			v.add(statement)
		}
	}
}

func (v *vouched) add(statement *syntax.Stmt) {
	if statement == nil || statement.Background || statement.Negated {
		return
	}
	v.statements[statement] = true
	switch command := statement.Cmd.(type) {
	case *syntax.Block:
		v.list(command.Stmts)
	case *syntax.Subshell:
		inner := *v // its options end with it
		inner.list(command.Stmts)
	case *syntax.TimeClause:
		v.add(command.Stmt)
	case *syntax.BinaryCmd:
		if command.Op == syntax.OrStmt {
			if exitsWithFailure(command.Y) {
				v.add(command.X)
			}
			return
		}
		if command.Op == syntax.AndStmt || v.pipefail {
			v.noteOptions(command.X)
			v.add(command.X)
		}
		v.add(command.Y)
	}
}

// noteOptions follows `set -e` and `set -o pipefail`, and their opposites with a plus.
func (v *vouched) noteOptions(statement *syntax.Stmt) {
	words, on := literals(statement), false
	if len(words) == 0 || words[0] != "set" {
		return
	}
	for _, word := range words[1:] {
		isFlags := strings.HasPrefix(word, "-") || strings.HasPrefix(word, "+")
		if isFlags {
			on = word[0] == '-'
		}
		if word == "pipefail" {
			v.pipefail = on
		} else if word == "errexit" || isFlags && strings.Contains(word, "e") {
			v.errexit = on
		}
	}
}

// exitsWithFailure reports whether a statement, run after a failure, ends the shell with one.
func exitsWithFailure(statement *syntax.Stmt) bool {
	if block, isBlock := statement.Cmd.(*syntax.Block); isBlock && len(block.Stmts) > 0 {
		last := block.Stmts[len(block.Stmts)-1]
		return len(literals(last)) == 2 && exitsWithFailure(last)
	}
	words := literals(statement)
	return len(words) > 0 && words[0] == "exit" && (len(words) == 1 || words[1] != "0" && words[1] != "")
}

// passesStatusOn recognises `status=$?; ...; exit $status` in the statements that follow a command.
func passesStatusOn(rest []*syntax.Stmt) bool {
	first, _ := rest[0].Cmd.(*syntax.CallExpr)
	last, _ := rest[len(rest)-1].Cmd.(*syntax.CallExpr)
	if first == nil || last == nil || len(last.Args) != 2 || last.Args[0].Lit() != "exit" {
		return false
	}
	if len(rest) == 1 {
		return parameter(last.Args[1]) == "?"
	}
	return len(first.Assigns) == 1 && parameter(first.Assigns[0].Value) == "?" && first.Assigns[0].Name.Value == parameter(last.Args[1])
}

// parameter returns the name of the variable that is all of a word, quoted or not.
func parameter(word *syntax.Word) string {
	if word == nil || len(word.Parts) != 1 {
		return ""
	}
	switch part := word.Parts[0].(type) {
	case *syntax.DblQuoted:
		return parameter(&syntax.Word{Parts: part.Parts})
	case *syntax.ParamExp:
		if part.Param != nil {
			return part.Param.Value
		}
	}
	return ""
}

// literals returns the words of a simple command, with "" for any that is not plain text.
func literals(statement *syntax.Stmt) (words []string) {
	if call, isCall := statement.Cmd.(*syntax.CallExpr); isCall {
		for _, word := range call.Args {
			words = append(words, word.Lit())
		}
	}
	return words
}

// MayHideStatus is false for most lines that cannot hide a status, and costs far less than Parse.
func MayHideStatus(line string) bool {
	return strings.ContainsAny(line, "|;\n!(`") || strings.Count(line, "&") > 2*strings.Count(line, "&&")+strings.Count(line, ">&")
}

// HidesStatus reports whether the line can exit with 0 though a command in it failed, as with `pytest | tail`,
// `make lint || true` or `echo $(./deploy.sh)`. Commands that only show something do not count.
func (l Line) HidesStatus() bool { return l.hidesStatus }

// EndsInComparison reports whether the last command is one whose status 1 only means "no", such as grep or diff.
func (l Line) EndsInComparison() bool {
	return slices.Contains([]string{"grep", "rg", "diff", "find", "test", "["}, l.last)
}
