package alerts

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"agentsync/internal/model"
	"agentsync/internal/text"
)

// indent starts each line that goes on from one with the marker.
const indent = "  "

// describe words one conflict: where, with whom, their lines, and what to do.
func (r Reader) describe(conflict model.Conflict) []string {
	mine, theirs := r.sides(conflict)
	heading := fmt.Sprintf("%s %s: %s", model.Marker, r.place(conflict, mine), r.what(conflict, mine, theirs))
	if conflict.Note != "" {
		heading += "; " + conflict.Note
	}
	heading += fmt.Sprintf(". Conflict (%s)", conflict.Kind) // the kind is the name of its policy
	var quotation Quotation
	var quoted []string
	switch {
	case conflict.Kind == model.ConflictOverwrite:
		quoted = r.block("Lost, quoted:", prefixed("", conflict.Lost))
	case conflict.Failure != "":
		quoted = r.block("The check, quoted:", prefixed("", strings.Split(conflict.Failure, "\n")))
	case conflict.Kind != model.ConflictClaim:
		quotation = r.Quote(theirs)
		quoted = r.theirLines(theirs, quotation)
	}
	return slices.Concat([]string{heading + "."}, quoted, []string{indent + r.advice(conflict, theirs, quotation.Unshared == "")})
}

// place names the reader's own file and line, and the symbols.
func (r Reader) place(conflict model.Conflict, mine model.Side) string {
	place := r.name(cmp.Or(mine.Path, conflict.Path))
	if conflict.Kind == model.ConflictOverwrite {
		mine = conflict.Sides[0]
	}
	if len(mine.Lines) > 0 {
		place += ":" + mine.Lines[0].String()
	}
	if len(conflict.Symbols) > 0 && conflict.Kind != model.ConflictDependency {
		place += " " + r.names(conflict.Symbols)
	}
	return place
}

func (r Reader) what(conflict model.Conflict, mine, theirs model.Side) string {
	first := r.SideOf(conflict) <= 0 // the reader declared, claimed or lost
	whose := r.whose(theirs)
	switch conflict.Kind {
	case model.ConflictMerge:
		return "git will not merge your change with " + whose
	case model.ConflictBroken:
		return "your work merges with " + whose + ", and the project's check then fails"
	case model.ConflictDependency:
		return r.dependency(conflict, first, mine, theirs)
	case model.ConflictClaim:
		left := text.Span(conflict.Expires.Sub(r.Now))
		if first {
			return fmt.Sprintf("you have claimed it for %s more, and it was edited by %s", left, r.Who(theirs))
		}
		return fmt.Sprintf("claimed for %s more by %s", left, r.Who(theirs))
	case model.ConflictOverwrite:
		switch {
		case first:
			return "lines that you just wrote were undone by " + r.Who(theirs)
		case r.Before:
			return "this edit would undo lines just written by " + r.Who(theirs)
		}
		return "you undid lines just written by " + r.Who(theirs)
	}
	return "also changed by " + r.Who(theirs)
}

func (r Reader) dependency(conflict model.Conflict, declares bool, mine, theirs model.Side) string {
	who, where := r.Who(theirs), ""
	if theirs.Path != mine.Path {
		where = " in " + r.name(theirs.Path)
	}
	switch {
	case conflict.Cause == model.CauseAdded:
		return fmt.Sprintf("you add %s, and so does %s%s", r.names(conflict.Depends), who, where)
	case conflict.Cause == model.CauseRead && declares:
		return fmt.Sprintf("you %s, and %s has read the old one", r.breakage(conflict), who)
	case conflict.Cause == model.CauseRead:
		return fmt.Sprintf("%s %s, which you have read", who, r.breakage(conflict))
	case declares:
		return fmt.Sprintf("you %s, and %s newly uses the old one%s", r.breakage(conflict), who, where)
	}
	return fmt.Sprintf("%s %s%s, and you use the old one", who, r.breakage(conflict), where)
}

// breakage says what became of a dependency's names.
func (r Reader) breakage(conflict model.Conflict) string {
	var renamed, changed []string
	for _, symbol := range conflict.Depends {
		if i := slices.IndexFunc(conflict.Renamed, func(renaming model.Renaming) bool { return renaming.Old == symbol }); i >= 0 {
			renamed = append(renamed, r.name(symbol)+" to "+r.name(conflict.Renamed[i].New))
		} else {
			changed = append(changed, symbol)
		}
	}
	var parts []string
	if len(renamed) > 0 {
		parts = append(parts, "renamed "+text.List(renamed, r.size.names))
	}
	if len(changed) > 0 {
		parts = append(parts, "changed or removed the signature of "+r.names(changed))
	}
	return strings.Join(parts, ", and ")
}

// advice says what to do in this case, with MCP tools, since a sandboxed agent cannot run a command.
func (r Reader) advice(conflict model.Conflict, theirs model.Side, canTake bool) string {
	ref := r.ref(theirs)
	agree := "agree who goes on with send_message targetSessionId=" + ref
	switch {
	case conflict.Kind == model.ConflictClaim && r.SideOf(conflict) == 1 && !model.IsSession(theirs.Sessions[0]):
		return "Leave it to them, or ask the user."
	case conflict.Kind == model.ConflictClaim && r.SideOf(conflict) == 1:
		return "Leave it to them, or ask with send_message targetSessionId=" + ref + "."
	case conflict.Kind == model.ConflictOverwrite && r.SideOf(conflict) == 1:
		return "Keep their lines, or " + agree + "."
	case theirs.Checkout == r.Session.Checkout || conflict.Kind == model.ConflictClaim:
		return "Read the file again, and " + agree + "."
	case conflict.Note == model.NoteRebased:
		return "Mend the use now: your branch already has that change."
	case conflict.Cause == model.CauseRead:
		return "Write new code against the new one, or " + agree + "."
	case theirs.IsTarget() && conflict.Note == model.NoteUnfetched:
		return "Fetch, and rebase onto " + ref + " now."
	case theirs.IsTarget() && conflict.Kind == model.ConflictBroken:
		return "Mend the failure, on top of the latest " + ref + "."
	case theirs.IsTarget():
		return "Rebase onto " + ref + " now."
	}
	take := "take_changes ref=" + ref
	isLive := slices.ContainsFunc(theirs.Sessions, model.IsSession) && !theirs.LeftBehind
	switch {
	case !theirs.Uncommitted && theirs.Branch != "" && theirs.Branch != r.Session.Branch && isLive:
		return "Merge branch " + r.name(theirs.Branch) + ", or wait until it lands with wait_for what=landed name=" + ref + "."
	case isLive && canTake:
		return "Build on theirs with " + take + ", or agree who goes on with send_message."
	case isLive:
		return "Before you go on, " + agree + "."
	case !theirs.LeftBehind && canTake:
		return "A person or tool made it: build on it with " + take + ", or ask the user."
	case !theirs.LeftBehind:
		return "A person or tool made it: ask the user."
	case canTake:
		return "Nobody will answer: take it with " + take + ", or go on."
	}
	return "Nobody will answer: go on."
}
