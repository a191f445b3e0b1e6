package model

import (
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"agentsync/internal/text"
)

// MaxTaskName is a name's limit in characters.
const MaxTaskName = 200

// Task is one piece of work that spans sessions. Writing it again replaces it.
type Task struct {
	ID      string    `json:"id"`
	Name    string    `json:"name"`
	Owner   string    `json:"owner"`
	Created time.Time `json:"created"`
	Done    bool      `json:"done"`
	Removed bool      `json:"removed,omitempty"`
}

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

func (t Task) removal() (any, bool) { return Task{ID: t.ID, Removed: true}, t.Removed }

// IsRedacted reports whether a part of the name is masked. Several tasks may then have that name.
func (t Task) IsRedacted() bool { return strings.Contains(t.Name, Mask) }

// Handle names the task in a printed command: by its name, unless that is long, is redacted,
// or would not survive a shell or a flag parser.
func (t Task) Handle() string {
	if len(t.Name) > 48 || t.IsRedacted() || strings.HasPrefix(t.Name, "-") || strings.ContainsAny(t.Name, "`'<") ||
		text.Line(t.Name, MaxTaskName) != t.Name {
		return t.ID
	}
	return text.ShellWord(t.Name)
}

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

// Binding puts a session in a task.
type Binding struct {
	Task    string `json:"task"`
	Session string `json:"session"`
	Removed bool   `json:"removed,omitempty"`
}

// Valid reports whether the binding names its session properly.
func (b Binding) Valid() bool { return b.Task != "" && ValidRef(b.Session) }

func (b Binding) sources(given Sources, t Tracer) Sources { return append(given, t.Task(b.Task)...) }

func (b Binding) removal() (any, bool) { return b, b.Removed }

// TaskEvent is a step in the life of a task.
type TaskEvent struct {
	Session string `json:"session"`
	Task    string `json:"task"`   // its name
	Action  string `json:"action"` // queued, taken, released, done or removed
}

func (e TaskEvent) sources(given Sources, t Tracer) Sources {
	return append(given, t.TasksNamed(e.Task)...)
}

func (e TaskEvent) event() Event { return Event{Session: e.Session, Task: e.Task, Action: e.Action} }
