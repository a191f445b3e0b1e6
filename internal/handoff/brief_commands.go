package handoff

import (
	"cmp"
	"slices"
	"strings"

	"agentsync/internal/model"
	"agentsync/internal/shell"
)

// commandEntries gives each command's last outcome, the latest first: what is still failing, and
// apart from that the checks that passed and then the rest. It leaves out mended failures, calls
// that never ran, and those that only looked at files. A run whose result is not known mends nothing.
func (w Work) commandEntries() (failing, others []entry) {
	var passed, rest []entry
	later := laterRuns{lines: map[placed]bool{}, unknown: map[placed]bool{}, programs: map[placed]bool{}}
	for part, round := range w.latestFirst() {
		places := placesOf(part, round.Commands)
		for i, command := range slices.Backward(round.Commands) {
			typed := placed{command.Line, places[i]}
			if command.Aborted || later.lines[typed] || later.unknown[typed] && !command.Failed && !command.Hidden {
				continue
			}
			line := shell.ParseAt(command.Line, places[i])
			words, isCheck := commandEntry(part, command, w.at(part, round)), line.IsCheck(command.Output)
			switch {
			case line.Program == "":
				continue
			case !command.Passed && !command.Failed:
				if !later.unknown[typed] && !later.supersede(line, isCheck, false) {
					rest = append(rest, words)
				}
				later.unknown[typed] = true
				later.addUnknown(command, line)
				continue
			case later.supersede(line, isCheck, command.Failed):
			case command.Failed && (isCheck || len(later.programs) == 0 && !later.replied):
				failing = append(failing, words)
			case isCheck:
				passed = append(passed, words)
			default:
				rest = append(rest, words)
			}
			later.add(typed, line)
		}
		later.replied = later.replied || round.Reply != ""
	}
	return failing, append(passed, rest...)
}

// placesOf tells where each of a round's commands started. A stash that outlasts the round is taken to be for good.
func placesOf(part Part, commands []model.Command) []shell.Place {
	places, stashed := make([]shell.Place, len(commands)), false
	for i, command := range commands {
		places[i] = shell.Place{Dir: cmp.Or(command.Cwd, part.Cwd), Stashed: stashed}
		if !command.Aborted && strings.Contains(command.Line, "stash") {
			stashed = shell.ParseAt(command.Line, places[i]).Stashed
		}
	}
	return places
}

// placed is a line or a program, and where it ran.
type placed struct {
	text string
	shell.Place
}

func programOf(line shell.Line) placed { return placed{line.Program, shell.Place{Dir: line.Dir}} }

// laterRuns is what ran after the command at hand.
type laterRuns struct {
	lines, programs map[placed]bool
	unknown         map[placed]bool // the lines whose result is not known
	checks          []shell.Check
	replied         bool // in a later round
}

// mostChecks bounds the comparisons. A check before so many others is out of date.
const mostChecks = 500

func (l *laterRuns) add(typed placed, line shell.Line) {
	l.lines[typed], l.programs[programOf(line)] = true, true
	if len(l.checks) < mostChecks {
		l.checks = append(l.checks, line.Checks...)
	}
}

// addUnknown takes a run that neither passed nor failed. If it ended with 0, that
// speaks for the checks whose status the line does not hide, and the output may for the others.
func (l *laterRuns) addUnknown(command model.Command, line shell.Line) {
	if !command.Hidden {
		return
	}
	l.programs[programOf(line)] = true
	for _, check := range line.Checks {
		hasOutput := !command.Background || command.Output != ""
		if len(l.checks) < mostChecks && (!check.Hidden || hasOutput && check.LooksMended(command.Output)) {
			l.checks = append(l.checks, check)
		}
	}
}

// supersede reports whether the later runs say all that a line's outcome does. A failure that
// is no check's has been dealt with once the agent has run the same program or task there again.
func (l *laterRuns) supersede(line shell.Line, isCheck, failed bool) bool {
	if !isCheck {
		return failed && l.programs[programOf(line)]
	}
	isOpen := func(check shell.Check) bool {
		return !slices.ContainsFunc(l.checks, func(run shell.Check) bool {
			return run.Covers(check) && (failed || run.Name == check.Name)
		})
	}
	return len(l.checks) >= mostChecks || !slices.ContainsFunc(line.Checks, isOpen)
}

func commandEntry(part Part, command model.Command, when string) entry {
	return func(l level) string {
		typed := strings.ReplaceAll(strings.TrimSpace(command.Line), "\n", ` \n `) // or two commands would read as one
		line := "- " + command.Result() + ": " + asCode(part.relative(typed), [levels]int{unlimited, 160, 100}[l])
		if command.Cwd != "" && command.Cwd != part.Cwd {
			line += " (in " + asCode(part.relative(command.Cwd), [levels]int{unlimited, 160, 100}[l]) + ")"
		}
		line += when
		if !command.Failed || strings.TrimSpace(command.Output) == "" {
			return line
		}
		limit := [levels]int{unlimited, 600, 200}[l]
		return quote(line+":", ends(shell.Trouble(part.relative(command.Output), limit), limit), limit)
	}
}
