package alerts

import (
	"fmt"
	"strings"

	"agentsync/internal/model"
	"agentsync/internal/text"
)

func wayOn(blocked bool) string {
	if blocked {
		return "The user's settings block it while this stands. Tell the user, or agree with the other side (send_message)."
	}
	return "Paused once: if it is really meant, do the same again and it goes through. Tell the user."
}

// Refusal words why an edit was not made.
func (r Reader) Refusal(conflicts []model.Conflict, blocked bool) string {
	return r.fit(func(r Reader) string {
		lines := []string{model.Marker + " This edit was not made."}
		for _, conflict := range conflicts[:min(len(conflicts), r.size.files)] {
			lines = append(lines, r.describe(conflict)...)
		}
		return strings.Join(append(lines, indent+wayOn(blocked)), "\n")
	})
}

// Unchecked leads an alert that should have come before some edits.
func (r Reader) Unchecked(paths []string) string {
	r.size = sizes[0]
	return model.Marker + " Your edit of " + r.names(paths) +
		" went ahead unchecked, since the check took too long. It ran into this:"
}

// Way is how a git command comes by another's file, which decides the advice.
type Way int

// The ways.
const (
	Broadly Way = iota
	ByName
	FromIndex
)

// Hazard words a git command's effect on others' uncommitted files.
func (r Reader) Hazard(command, effect string, sessions, paths []string, way Way) string {
	r.size = sizes[0]
	who := r.Who(model.Side{Sessions: sessions, Checkout: r.Session.Checkout})
	advice := "Limit it to your own files, or use a worktree."
	switch {
	case command == "git worktree":
		advice = "Wait until that is committed, or ask with send_message."
	case way == FromIndex && effect != "commit":
		advice = "It is staged, in the index that you share. Unstage it first: `git restore --staged FILE...`."
	case way == FromIndex:
		advice = "It is staged, in the index that you share. Name your own files: `git commit -m MESSAGE -- FILE...`."
	case way == ByName && (effect == "stage" || effect == "commit"):
		advice = "Leave that file out, or stage only your own lines with `git apply --cached`."
	case way == ByName:
		advice = "Leave that file out, or undo only your own lines by editing it."
	}
	return fmt.Sprintf("%s `%s` would also %s the uncommitted work in %s of %s. %s", model.Marker, command, effect, r.names(paths), who, advice)
}

// UnknownHazard words that git could not say what a command would take.
func UnknownHazard(command string, err error) string {
	return fmt.Sprintf("%s It is not known whether `%s` would take another session's work: %s. Look with `git status` and `git stash list`.",
		model.Marker, command, text.Line(err.Error(), 200))
}

// StashHazard words that a command would take another session's entry. Own is the reader's latest, or -1.
// A command that names no entry by its number takes all, or any.
func (r Reader) StashHazard(verb string, isNamed bool, entry, own int, maker string, guessed bool) string {
	r.size = sizes[0]
	who := r.Who(model.Side{Sessions: []string{maker}, Checkout: r.Sessions[maker].Checkout})
	whose := "the work of "
	if guessed {
		whose = "from the branch of "
	}
	advice := "None of its entries is known to be yours."
	takes := "would take"
	if !isNamed && verb != "clear" {
		takes = "may take"
	}
	if !isNamed {
		advice = "Drop only your own entries, each by its name."
	} else if own >= 0 {
		advice = fmt.Sprintf("Your latest is 'stash@{%d}': name that one.", own)
	}
	return fmt.Sprintf("%s `git stash %s` %s stash@{%d}, %s. All worktrees share one stash. %s",
		model.Marker, verb, takes, entry, whose+who, advice)
}

// HazardRefusal words why a git command was not run.
func HazardRefusal(hazard string, blocked bool) string {
	return hazard + "\n" + indent + "It was not run. " + wayOn(blocked)
}
