package model

import (
	"time"

	"agentsync/internal/text"
)

// Message is a text for one session or person.
type Message struct {
	ID      string    `json:"id"`
	From    string    `json:"from"`
	To      string    `json:"to"`
	Text    string    `json:"text"`
	Sent    time.Time `json:"sent"`
	ReplyTo string    `json:"reply_to,omitempty"`
	Depth   int       `json:"depth,omitempty"` // how many replies lead to this one
	Wake    bool      `json:"wake,omitempty"`
	Asks    bool      `json:"asks,omitempty"` // its sender waits for a reply
	// Repeat marks a message that is sent again after it was delivered. It may outlast the receipts that say so.
	Repeat bool `json:"repeat,omitempty"`
}

// Delivery is how far a message has come.
type Delivery string

// The stages of delivery, in order.
const (
	Queued    Delivery = "queued"
	Held      Delivery = "held"      // waiting for the recipient's owner to approve it
	Approved  Delivery = "approved"  // released by the owner
	Delivered Delivery = "delivered" // printed by a hook or returned by a tool
	Seen      Delivery = "seen"      // found in the recipient's transcript
)

// Expired is the state of a message that was not delivered within RecordsKept, and never will be.
const Expired Delivery = "expired"

// Receipts that move a message nowhere. They tell its sender on another host what will come of its Wake.
const (
	Wakes  Delivery = "wakes"
	Sleeps Delivery = "sleeps"
)

// ExpiredShown is how much longer a node keeps such a message, so that its sender can see what became of it.
const ExpiredShown = 7 * 24 * time.Hour

// Rank orders the stages.
func (d Delivery) Rank() int {
	return map[Delivery]int{Held: 1, Approved: 2, Delivered: 3, Seen: 4}[d]
}

// Receipt moves a message to a later stage.
type Receipt struct {
	Message string   `json:"message"`
	State   Delivery `json:"state"`
	// TakenBack undoes the same host's earlier receipt: the message did not reach the model after all.
	TakenBack bool `json:"taken_back,omitempty"`
}

// Claim leases files or symbols. Writing it again renews or releases it.
type Claim struct {
	ID       string   `json:"id"`
	Holder   string   `json:"holder"`
	Checkout string   `json:"checkout,omitempty"`
	Patterns []string `json:"patterns"`
	Seconds  int      `json:"seconds"` // counted from when each node receives it
	Released bool     `json:"released,omitempty"`
}

// Resolution settles a conflict as it stood: Marks are the hunks of that moment.
type Resolution struct {
	ID       string   `json:"id"`
	Conflict string   `json:"conflict"`
	Path     string   `json:"path"`
	Marks    []string `json:"marks"`
	By       string   `json:"by"`
	Sessions []string `json:"sessions,omitempty"` // the parties, who are told
}

// Mute silences the conflicts of a session or branch.
type Mute struct {
	Target string `json:"target"`
	Off    bool   `json:"off,omitempty"`
}

// Takeover says that Successor continues the work of Session.
type Takeover struct {
	Session   string `json:"session"`
	Successor string `json:"heir"`
}

// NoteKind says what a note records.
type NoteKind string

// The kinds of note.
const (
	NoteDecision   NoteKind = "decision"
	NoteDeadEnd    NoteKind = "dead-end"
	NoteConstraint NoteKind = "constraint"
	NoteTodo       NoteKind = "todo"
	NoteClosing    NoteKind = "closing" // a session's own closing summary
)

// Note is something recorded on purpose. Writing it again replaces it.
type Note struct {
	ID      string    `json:"id"`
	Kind    NoteKind  `json:"kind"`
	Text    string    `json:"text"`
	By      string    `json:"by"`
	Created time.Time `json:"created"`
	Session string    `json:"session,omitempty"`
	Task    string    `json:"task,omitempty"` // a task's id
	Done    bool      `json:"done,omitempty"`
	Removed bool      `json:"removed,omitempty"`
}

// Task is one piece of work that spans sessions. Writing it again replaces it.
type Task struct {
	ID      string    `json:"id"`
	Name    string    `json:"name"`
	Owner   string    `json:"owner"`
	Created time.Time `json:"created"`
	Done    bool      `json:"done"`
	Removed bool      `json:"removed,omitempty"`
}

// Binding puts a session in a task.
type Binding struct {
	Task    string `json:"task"`
	Session string `json:"session"`
	Removed bool   `json:"removed,omitempty"`
}

// Withdrawal says that its writer has stopped sharing a project.
type Withdrawal struct {
	// Epochs are the host's former stores, each with a Seq beyond its last fact.
	Epochs map[string]uint64 `json:"epochs,omitempty"`
}

// Voids returns, by writer, the Seq before which a withdrawal makes facts void.
// For any other fact it is empty.
func (f Fact) Voids() map[string]uint64 {
	if f.Kind != KindWithdrawal {
		return nil
	}
	withdrawal, _ := ValueOf[Withdrawal](f) // without data it covers its own epoch
	voids := map[string]uint64{}
	for epoch, seq := range withdrawal.Epochs {
		if text.IsHash(epoch) {
			voids[f.Origin+"."+epoch] = seq
		}
	}
	voids[f.Writer()] = f.Seq
	return voids
}
