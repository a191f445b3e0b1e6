package protocol

import (
	"agentsync/internal/model"
	"agentsync/internal/text"
)

// EraseRequest asks `agentsync hub` to erase what it cannot tell is void, since it may be sealed.
type EraseRequest struct {
	// Messages must be the asker's own, or notes.
	Messages []MessageRef `json:"messages,omitempty"`
	// EventsOf is a project from which all of the asker's events go. It sends again those that stay.
	EventsOf string `json:"events_of,omitempty"`
	// Leftovers asks to erase the asker's answers, and the bytes of what was replaced or has expired.
	Leftovers bool `json:"leftovers,omitempty"`
}

// MessageRef names a message on the hub.
type MessageRef struct {
	Lane     model.Lane `json:"lane"`
	Position uint64     `json:"position"`
	// Signature is the message's. A sealed one has it inside, so it proves that the asker can read the message.
	Signature string `json:"signature"`
}

// NoteTag names a message that is one note, by its signature. It is the same in every copy, sealed or not.
func NoteTag(signature string) string { return text.Digest(signature) }

// IsOneNote reports whether a message's facts are a note, or a task's goal, and nothing else.
func IsOneNote(facts []model.Fact) bool { return len(facts) == 1 && facts[0].Kind.IsRemovable() }
