package shell

import (
	"regexp"
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// shown is how much of a command's output is in the line's. A greater value is less.
type shown int

const (
	itsEnd   shown = iota // at least
	itsStart              // as through head
	diverted              // to a file, which a later command may print
	filtered
)

// shownThrough tells what the right side of a pipe lets through.
func shownThrough(reader *syntax.Stmt) shown {
	if pipe, isBinary := reader.Cmd.(*syntax.BinaryCmd); isBinary {
		return max(shownThrough(pipe.X), shownThrough(pipe.Y))
	}
	switch program := append(literals(reader), "")[0]; {
	case program == "head" && len(reader.Redirs) == 0:
		return itsStart
	case !showsEnd(program):
		return filtered
	case slices.ContainsFunc(reader.Redirs, divertsOutput):
		return diverted
	}
	return itsEnd
}

func showsEnd(program string) bool { return program == "tail" || program == "cat" || program == "tee" }

var (
	testsPassed = regexp.MustCompile(`(?m)^(ok\s|OK\b|PASS\b|BUILD SUCCESS)|test result: ok|\b[1-9]\d* (passed|passing)\b|\b0 (failures|failed)\b` +
		`|(?i:all tests passed)|Passed!|\bfail 0$`)
	foundNothing = regexp.MustCompile(`(?im)all checks passed|\b(no|0) (issues|errors|offenses|problems)\b|^\s*Finished\b|\bbuilt in \d` +
		`|\bbuild (success|succeeded|complete)|compiled successfully|already formatted|^Done in \d`)
	// silence is an output with no more than a script runner's banner, Go's passing tests, and agents' words for no output.
	silence = regexp.MustCompile(`\A(\s|(?m:^([>$?]|ok)\s.*$)|\(.*(no output|empty)\))*\z`)
	mishap  = regexp.MustCompile(`(?m)not found$|No such file|No module named|Permission denied|\b[1-9]\d* errors?\b|^(Killed|Terminated)`)
)

// LooksMended reports whether the output of a check whose status was hidden shows that it
// passed. Tests say so at their end, while linters and compilers may also say nothing at all.
func (c Check) LooksMended(output string) bool {
	switch {
	case c.shown == filtered || mishap.MatchString(output):
		return false
	case c.Kind == Test:
		return c.shown != itsStart && testsPassed.MatchString(output)
	}
	return c.shown != diverted && silence.MatchString(output) ||
		c.shown != itsStart && foundNothing.MatchString(output) && !trouble.MatchString(output)
}
