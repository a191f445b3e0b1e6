package hooks

import (
	"slices"
	"strconv"
	"strings"
)

// StashUse is what a command does to the stash, which all work trees of a repository share.
type StashUse struct {
	Verb  string // push, apply, pop, drop, branch or clear
	Entry int    // counted from the top, or AnyEntry
	Title string // a push's message, if it is known
}

// AnyEntry is the entry of a command that takes all, or drops one that is not known before it runs.
const AnyEntry = -1

// Removes reports whether the entry is gone afterwards.
func (u StashUse) Removes() bool { return u.Verb != "push" && u.Verb != "apply" }

func stash(a arguments) (Hazard, bool) {
	verb, operands := "push", []string(nil)
	if len(a.words) > 0 {
		verb, operands = a.words[0], a.words[1:]
	}
	switch verb {
	case "push", "save":
		hazard := Hazard{Effect: "stash", Stash: &StashUse{Verb: "push", Title: a.message}, Paths: a.afterDashes}
		if verb == "push" {
			hazard.Paths = slices.Concat(operands, a.afterDashes)
		}
		hazard.Tracked, hazard.Untracked = !a.has("-S", "--staged"), a.has("-u", "-a", "--include-untracked", "--all")
		hazard.Staged = !hazard.Tracked
		return hazard, true
	case "branch":
		operands = operands[min(len(operands), 1):]
	case "apply", "pop", "drop", "clear":
	default:
		return Hazard{}, false
	}
	entry, known := entryOf(slices.Concat(operands, a.afterDashes))
	if verb == "clear" || verb == "drop" && !known {
		entry, known = AnyEntry, true
	}
	return Hazard{Effect: verb, Stash: &StashUse{Verb: verb, Entry: entry}}, known
}

// entryOf knows no entry that is given by a variable, an id or a date.
func entryOf(operands []string) (entry int, known bool) {
	if len(operands) == 0 {
		return 0, true
	}
	name := strings.TrimPrefix(operands[0], "refs/")
	entry, err := strconv.Atoi(strings.TrimSuffix(strings.TrimPrefix(name, "stash@{"), "}"))
	return entry, name == "stash" || err == nil && entry >= 0
}
