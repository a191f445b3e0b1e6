// Package model holds the types that every other package shares: what
// adapters read, the facts on the bus, and what commands report.
package model

import "time"

// ThreadID names one line of conversation within an agent's store.
type ThreadID struct {
	Session  string // the agent's own id of the session that the work belongs to
	Subagent string // empty for the session's main thread
}

// Thread describes a conversation. A zero field leaves the known value alone.
type Thread struct {
	ID ThreadID
	// Rank chooses between copies of one thread in several sources: the
	// highest wins, then the one with more entries.
	Rank int
	Cwd  string // where it began
	// MovedTo is the folder that it works in now, once it has changed folders.
	MovedTo string
	// Remote is the repository's address as git.NormaliseRemote gives it, where the agent records one.
	Remote string
	// CwdKey stands in for Cwd when the store has only a hash or slug of it.
	CwdKey     string
	Branch     string
	Title      string
	ForkedFrom string // the parent session's id
	Started    time.Time
	Updated    time.Time
	Todos      []Todo // nil leaves the list alone; empty clears it
	// ContextUsed and ContextWindow are in tokens, where the agent records them.
	ContextUsed   int
	ContextWindow int
}

// Annotation is what a side file says about a session that is stored elsewhere.
type Annotation struct {
	Title string
	Cwd   string
	Todos []Todo
}

// Todo is an item of an agent's own plan.
type Todo struct {
	Text string `json:"text"`
	Done bool   `json:"done"`
}

// EntryKind says what an Entry records.
type EntryKind string

// The kinds of entry.
const (
	EntryPrompt     EntryKind = "prompt"     // Text and Images that the person gave; starts a round
	EntryReply      EntryKind = "reply"      // Text that the agent showed
	EntryEdit       EntryKind = "edit"       // an Edit that succeeded
	EntryCommand    EntryKind = "command"    // a shell Command
	EntryRead       EntryKind = "read"       // Text is the absolute path of a file that the agent read
	EntrySearch     EntryKind = "search"     // Text is a pattern that the agent looked for in files
	EntryPlan       EntryKind = "plan"       // Text is a plan that the person approved
	EntryTakeBack   EntryKind = "take-back"  // the person rewound the last Count prompts that still stood
	EntryTurnEnd    EntryKind = "turn-end"   // the agent finished, or with Stop was cut off
	EntryCompaction EntryKind = "compaction" // Text is the summary, where readable
	EntryInjected   EntryKind = "injected"   // Text that holds Marker and reached the model by a hook or tool
)

// Entry is one step of a thread, in conversation order.
type Entry struct {
	Kind    EntryKind
	Time    time.Time // zero if the store has none
	Text    string
	Images  []Image
	Edit    *Edit
	Command *Command
	Stop    *Stop
	Count   int
	Folder  string // where a search looked, if its call says; it may be relative
	// KeepsTail marks a compaction after which the model still gets the latest steps as they were.
	KeepsTail bool
	Occasion
}

// Shown is something that a model was given beside its entries, such as a command that the person ran, or what a call
// returned. It is no step of the thread, and is not stored: it only tells where the session has looked.
type Shown struct {
	Time            time.Time
	Dir             string
	Command, Output string
	Paths           []string // of files or folders
	Result          string   // of a call of its own
}

// Occasion says what drew a prompt from the person in the middle of a turn.
type Occasion struct {
	Question string `json:"question,omitempty"` // the agent's question, which the prompt answers
	Refused  string `json:"refused,omitempty"`  // the call that the person refused with these words
}

// Stop says why a turn ended before the agent had finished.
type Stop struct {
	Kind   StopKind  `json:"kind"`
	Resets time.Time `json:"resets,omitzero"` // when a usage limit lifts, if the agent said
}

// StopKind is what cut a turn off.
type StopKind string

// The kinds of stop.
const (
	StopInterrupted StopKind = "interrupted" // by the person
	StopUsageLimit  StopKind = "usage-limit"
	StopError       StopKind = "error" // any other failure of the model's service
)

// Image is a picture that the person attached. It has Data, Path or both.
type Image struct {
	MediaType string
	Data      []byte
	Path      string
}

// Op is what happened to a file.
type Op string

// The operations on a file.
const (
	OpCreate Op = "create"
	OpModify Op = "modify"
	OpDelete Op = "delete"
	OpRename Op = "rename"
)

// Edit is one edit tool's change to one file, with as much of the text as the
// store has.
type Edit struct {
	Path    string  `json:"path"`           // absolute; for a rename, the new name
	From    string  `json:"from,omitempty"` // a rename's old name, absolute
	Op      Op      `json:"op"`
	CallID  string  `json:"call_id,omitempty"`
	Patches []Patch `json:"patches,omitempty"`
	// Before and After are the whole file; nil when unknown.
	Before *string `json:"before,omitempty"`
	After  *string `json:"after,omitempty"`
}

// Patch replaces the text Old by New. Both may hold unchanged context.
type Patch struct {
	Line int    `json:"line,omitempty"` // where Old starts, from 1; 0 when unknown
	Old  string `json:"old"`
	New  string `json:"new"`
	All  bool   `json:"all,omitempty"` // every occurrence of Old
}

// Command is a shell call. At most one of Passed, Failed, Aborted and Hidden is set, and
// without Passed or Failed its result is not known. One that is Running or in the Background
// is replaced by a later entry with the same CallID, which repeats the Line.
type Command struct {
	CallID  string `json:"call_id,omitempty"`
	Line    string `json:"line"`
	Cwd     string `json:"cwd,omitempty"`
	Running bool   `json:"running,omitempty"`
	// Background marks a process that went on running after its call had returned.
	Background bool `json:"background,omitempty"`
	// Passed needs an exit status of 0 that the agent recorded.
	Passed bool `json:"passed,omitempty"`
	Failed bool `json:"failed,omitempty"`
	// Aborted marks a call that was refused or cut short.
	Aborted bool `json:"aborted,omitempty"`
	// Hidden marks a line that exited with 0 but would have anyway, such as `pytest | tail`.
	Hidden bool `json:"hidden,omitempty"`
	// Output is the end of the output of a command that failed, or of a check whose status is hidden.
	Output string `json:"output,omitempty"`
	// Began is set by an agent that records a command only at its end, and says when it began. It is not stored.
	Began time.Time `json:"-"`
}

// Result says in a few words how the command ended, or why that is not known.
func (c Command) Result() string {
	switch {
	case c.Passed:
		return "passed"
	case c.Failed:
		return "FAILED"
	case c.Running:
		return "unfinished"
	case c.Aborted:
		return "refused or cut short"
	case c.Hidden:
		return "not known (the line hides its exit status)"
	case c.Background:
		return "not known (left running)"
	}
	return "not known (no exit status seen)"
}

// State says whether a session is at work.
type State string

// The states of a session. Offline is shown for a session whose host is away.
const (
	StateWorking State = "working"
	StateIdle    State = "idle"
	StateEnded   State = "ended"
	StateOffline State = "offline"
)

// Problem is something in an agent's store that could not be read.
type Problem struct {
	Agent  string `json:"agent"`
	Path   string `json:"path"`
	Reason string `json:"reason"`
}
