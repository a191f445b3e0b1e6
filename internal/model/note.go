package model

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"agentsync/internal/text"
)

// Limits, in characters. A note is pinned to every brief, so it must be short.
const (
	MaxNote     = 4000
	MaxTaskName = 200
)

// Check says what is wrong with a note's kind or text.
func (n Note) Check() error {
	switch length := utf8.RuneCountInString(n.Text); {
	case !slices.Contains([]NoteKind{NoteDecision, NoteDeadEnd, NoteConstraint, NoteTodo, NoteClosing}, n.Kind):
		return fmt.Errorf("unknown kind of note %q: use decision, dead-end, constraint or todo", text.Cut(string(n.Kind), 40))
	case strings.TrimSpace(n.Text) == "":
		return errors.New("the note is empty")
	case length > MaxNote:
		return fmt.Errorf("the note is too long: %d characters, and the limit is %d; put the detail in a file and note its path", length, MaxNote)
	}
	return nil
}

// Valid reports whether the note names its author and session properly.
func (n Note) Valid() bool {
	return n.ID != "" && ValidRef(":"+n.ID) && ValidRef(n.By) && (n.Session == "" || ValidRef(n.Session))
}

// Valid reports whether the binding names its session properly.
func (b Binding) Valid() bool { return b.Task != "" && ValidRef(b.Session) }

// Valid reports whether the task's id is that of its name. A removal may come without the name,
// and a redacted name, which may have grown longer, keeps the id of the original.
func (t Task) Valid() bool {
	if t.Removed && t.Name == "" {
		return isTaskID(t.ID)
	} else if t.IsRedacted() {
		return isTaskID(t.ID) && CheckTaskName(strings.ReplaceAll(t.Name, Mask, "*")) == nil
	}
	return CheckTaskName(t.Name) == nil && t.ID == TaskID(t.Name)
}

// IsRedacted reports whether a part of the name is masked. Several tasks may then have that name.
func (t Task) IsRedacted() bool { return strings.Contains(t.Name, Mask) }

const taskIDLength = 12

func isTaskID(s string) bool {
	return len(s) == taskIDLength && strings.Trim(s, "0123456789abcdef") == ""
}

// TaskID derives a task's id from its name, whatever its case and spacing, so
// that two hosts that add one name get one task.
func TaskID(name string) string {
	return text.Hash("task", strings.ToLower(strings.Join(strings.Fields(name), " ")))[:taskIDLength]
}

// CheckTaskName says what is wrong with a name for a task.
func CheckTaskName(name string) error {
	switch length := utf8.RuneCountInString(name); {
	case strings.TrimSpace(name) == "":
		return errors.New("the task's name is empty")
	case length > MaxTaskName:
		return fmt.Errorf("the task's name is too long: %d characters, and the limit is %d", length, MaxTaskName)
	case strings.ContainsFunc(name, unicode.IsControl):
		return errors.New("the task's name must be one line, without control characters")
	}
	return nil
}

// Handle names the task in a printed command: by its name, unless that is long, is redacted,
// or would not survive a shell or a flag parser.
func (t Task) Handle() string {
	if len(t.Name) > 48 || t.IsRedacted() || strings.HasPrefix(t.Name, "-") || strings.ContainsAny(t.Name, "`'<") ||
		text.Line(t.Name, MaxTaskName) != t.Name {
		return t.ID
	}
	return text.ShellWord(t.Name)
}
