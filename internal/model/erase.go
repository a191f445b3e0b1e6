package model

import (
	"bytes"
	"encoding/json"
	"reflect"

	"agentsync/internal/text"
)

// Forgetting voids what its host has written of some sessions until now.
type Forgetting struct {
	// Sessions has the SessionHash of each, since one may never have been shared.
	Sessions []string `json:"sessions"`
}

// SessionHash stands for a session in a Forgetting.
func SessionHash(ref string) string { return text.Hash("session", ref) }

// SessionsOf returns the sessions that a fact's value belongs to, by KindSpec.Sessions.
func SessionsOf(value any) (refs []string) {
	for _, name := range specs[kindsByType[reflect.TypeOf(value)]].Sessions {
		switch field := reflect.ValueOf(value).FieldByName(name).Interface().(type) {
		case string:
			refs = append(refs, field)
		case []string:
			refs = append(refs, field...)
		}
	}
	return refs
}

// Sessions returns the sessions that the fact belongs to.
func (f Fact) Sessions() []string {
	if len(specs[f.Kind].Sessions) == 0 || f.Gone {
		return nil
	}
	value, _ := f.Value() // a bad one belongs to none
	return SessionsOf(value)
}

// Follows reports whether the same host wrote another fact earlier, or in another store.
func (f Fact) Follows(other Fact) bool {
	return f.Origin == other.Origin && (f.Epoch != other.Epoch || other.Seq < f.Seq)
}

// Erasable reports whether a record or note may have to leave a log that otherwise stays.
// So may a withdrawal, in reverse: it stays when all before it goes.
func (f Fact) Erasable() bool {
	spec := specs[f.Kind]
	return f.Kind.IsRemovable() || f.Kind == KindWithdrawal || spec.Lane == LaneRecords && len(spec.Sessions) > 0
}

// IsRemovable reports whether a record's text is erased once the record is removed: a note's, or a task's goal.
func (k Kind) IsRemovable() bool { return k == KindNote || k == KindQueue }

// IsRemoval reports whether the fact removes such a record.
func (f Fact) IsRemoval() bool {
	if !f.Kind.IsRemovable() || !bytes.Contains(f.Data, []byte(`"removed"`)) { // spares most a second decoding
		return false
	}
	var record struct{ Removed bool }
	return json.Unmarshal(f.Data, &record) == nil && record.Removed
}

// Blank makes such a record a removed one without text, and reports whether it had any.
func (f *Fact) Blank() bool {
	switch value, _ := f.Value(); value := value.(type) {
	case Note:
		hadText := value.Text != ""
		value.Text, value.Removed = "", true
		return hadText && f.SetValue(value) == nil
	case QueueEntry:
		return value.Goal != "" && f.SetValue(QueueEntry{Task: value.Task, Removed: true}) == nil
	}
	return false
}

// BareRemoval returns what others need to know of a removed note, task, goal or binding, which is no words.
// It returns false for any other value.
func BareRemoval(value any) (bare any, isRemoval bool) {
	switch value := value.(type) {
	case Note:
		return Note{ID: value.ID, By: value.By, Created: value.Created, Removed: true}, value.Removed
	case Task:
		return Task{ID: value.ID, Removed: true}, value.Removed
	case QueueEntry:
		return QueueEntry{Task: value.Task, Removed: true}, value.Removed
	case Binding:
		return value, value.Removed
	}
	return nil, false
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
