package model

import (
	"slices"
	"time"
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

// Valid reports whether the message names its parties properly.
func (m Message) Valid() bool { return ValidRef(m.From) && ValidRef(m.To) && ValidRef(":"+m.ID) }

func (m Message) sources(given Sources, t Tracer) Sources {
	return slices.Concat(given, t.Homes(m.From, m.To), t.Visits(m.From))
}

func (m Message) trim(Outlet) (Message, bool) { return m, m.From != NodeRef }

func (m Message) event() Event { return Event{Session: m.From, ID: m.ID, To: m.To, Text: m.Text} }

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
	return 1 + slices.Index([]Delivery{Held, Approved, Delivered, Seen}, d)
}

// Receipt moves a message to a later stage.
type Receipt struct {
	Message string   `json:"message"`
	State   Delivery `json:"state"`
	// TakenBack undoes the same host's earlier receipt: the message did not reach the model after all.
	TakenBack bool `json:"taken_back,omitempty"`
}
