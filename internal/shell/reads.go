package shell

import (
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// longestLine is below the length at which the index cuts one.
const longestLine = 1000

var (
	// readers have no option that writes a file or runs a program.
	readers = strings.Fields(
		"cd ls cat head tail wc pwd echo printf which cut tr jq grep egrep nl stat du diff cmp test [ true sleep basename dirname",
	)
	gitReaders = strings.Fields("status log diff show blame rev-parse ls-files ls-tree")
	// printsLines is a script of sed's that only prints some lines.
	printsLines = regexp.MustCompile(`^[0-9,$]+p(;[0-9,$]+p)*$`)
)

// OnlyReads reports whether a line surely changes no file. It is false when in doubt.
func OnlyReads(line string) bool {
	file, err := parseBash(line)
	if err != nil || len(file.Stmts) == 0 || len(line) > longestLine {
		return false
	}
	harmless := true
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Redirect:
			harmless = harmless && isHarmless(node)
		case *syntax.CallExpr:
			harmless = harmless && len(node.Assigns) == 0 && callReads(node)
		case *syntax.FuncDecl, *syntax.DeclClause:
			harmless = false
		}
		return harmless
	})
	return harmless
}

func isHarmless(redirect *syntax.Redirect) bool {
	switch to := redirect.Word.Lit(); redirect.Op {
	case syntax.RdrIn, syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc:
		return true
	case syntax.DplOut:
		return to == "1" || to == "2"
	default:
		return to == "/dev/null"
	}
}

func callReads(call *syntax.CallExpr) bool {
	if slices.Contains(readers, call.Args[0].Lit()) {
		return true
	}
	var words []string
	for _, word := range call.Args {
		// Without a value for a variable or a substitution this fails, since either may be any option.
		literal, err := expand.Literal(&expand.Config{NoUnset: true}, word)
		if err != nil {
			return false
		}
		words = append(words, literal)
	}
	return readsWith(words[0], words[1:])
}

// readsWith judges the programs that write only with some options.
func readsWith(program string, arguments []string) bool {
	lacks := func(options ...string) bool {
		return !slices.ContainsFunc(arguments, func(argument string) bool {
			return slices.ContainsFunc(options, func(option string) bool { return strings.HasPrefix(argument, option) })
		})
	}
	switch {
	case program == "git" && len(arguments) > 2 && arguments[0] == "-C":
		return readsWith(program, arguments[2:])
	case program == "git" && len(arguments) > 1 && arguments[0] == "--no-pager":
		return readsWith(program, arguments[1:])
	case program == "git":
		return len(arguments) > 0 && slices.Contains(gitReaders, arguments[0]) && lacks("--output")
	case program == "find":
		return lacks("-delete", "-exec", "-ok", "-fprint", "-fls")
	case program == "rg":
		return lacks("--pre")
	case program == "sort":
		return !slices.ContainsFunc(arguments, func(word string) bool {
			return strings.HasPrefix(word, "-") && strings.Contains(word, "o")
		})
	case program == "sed" && len(arguments) > 1:
		return arguments[0] == "-n" && printsLines.MatchString(arguments[1]) && !slices.ContainsFunc(arguments[2:], isFlag)
	}
	return false
}
