package api

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"agentsync/bus/seal"
	"agentsync/internal/model"
)

// The node calls Check on the arguments that have it before it does any work,
// so that a mistake is refused at once.

// LongestInboxWait is how long Inbox may wait for a message.
const LongestInboxWait = 10 * time.Minute

// Check says what is wrong with the message.
func (a SendArgs) Check() error {
	switch {
	case strings.TrimSpace(a.Text) == "":
		return UsageError("the message is empty")
	case len(a.Text) > MaxMessage:
		return fmt.Errorf("the message has %d bytes, and the limit is %d; put it in a file and send the path", len(a.Text), MaxMessage)
	case !utf8.ValidString(a.Text):
		return errors.New("the message is not UTF-8 text")
	}
	return nil
}

// Check refuses a wait that is out of range.
func (a InboxArgs) Check() error {
	if a.WaitSeconds < 0 || a.WaitSeconds > int(LongestInboxWait.Seconds()) {
		return Usagef("the wait must be from 0 to %.0f seconds", LongestInboxWait.Seconds())
	}
	return nil
}

// Check says what is wrong with a note.
func (a NoteArgs) Check() error {
	for _, note := range a.Notes {
		if err := note.Check(); err != nil {
			return UsageError(err.Error())
		}
	}
	return nil
}

// Check requires a file.
func (a ResolveArgs) Check() error {
	if len(a.Files) == 0 {
		return UsageError("name at least one file")
	}
	return nil
}

// Check refuses a negative number of rounds.
func (a LastArgs) Check() error {
	if a.Rounds < 0 {
		return Usagef("the number of rounds must be 1 or more, not %d", a.Rounds)
	}
	return nil
}

// Check refuses an unknown budget.
func (a BriefArgs) Check() error {
	if _, err := ParseBudget(a.Budget); err != nil {
		return UsageError(err.Error())
	}
	return nil
}

// Check refuses an unknown level, and what cannot be a roster's id.
func (a ShareArgs) Check() error {
	if a.Roster != "" && a.Roster != NewRoster && !seal.IsRosterID(a.Roster) {
		return Usagef("%q is not a roster's id: `agentsync hosts` on a member shows its 32 digits", a.Roster)
	}
	return cmp.Or(CheckLevel(a.Level), CheckLevel(a.OwnLevel))
}

// Check refuses an empty name.
func (a RosterArgs) Check() error {
	if a.Host == "" {
		return UsageError("name a host, as `agentsync hosts` lists it")
	}
	return nil
}

// Check refuses an unknown level.
func (a JoinArgs) Check() error { return CheckLevel(a.Level) }

// Check refuses an unknown level.
func (a LinkArgs) Check() error { return CheckLevel(a.Level) }

// Check refuses an unknown level.
func (a LinkOffer) Check() error { return CheckLevel(a.Level) }

// CheckLevel takes a sharing level, or none.
func CheckLevel(level model.Level) error {
	if level != "" && level.Rank() == 0 {
		return Usagef("unknown level %q: use edits, summaries or transcripts", level)
	}
	return nil
}
