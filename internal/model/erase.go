package model

import (
	"bytes"
	"encoding/json"

	"agentsync/internal/text"
)

// Erasure says when a kind of fact is erased before its lane's time is up. A withdrawal erases every kind.
type Erasure struct {
	// Sessions names the fields that say whose a fact is: forgetting such a session erases the fact.
	Sessions []string
	// blank, if set, erases the text of a removed record's earlier versions.
	blank func(value any) (blanked any, hadText bool)
}

func withSessions(names string) *Erasure { return &Erasure{Sessions: fields(names)} }

func onRemoval[T removable](blank func(T) (T, bool)) *Erasure {
	return &Erasure{blank: func(value any) (any, bool) { return blank(value.(T)) }}
}

// removable is a record that can be written again as removed.
type removable interface {
	// removal returns the record without any of its words, and whether it is removed.
	removal() (bare any, isRemoved bool)
}

// Forgetting voids what its host has written of some sessions until now.
type Forgetting struct {
	// Sessions has the SessionHash of each, since one may never have been shared.
	Sessions []string `json:"sessions"`
}

// SessionHash stands for a session in a Forgetting.
func SessionHash(ref string) string { return text.Hash("session", ref) }

// SessionsOf returns the sessions that a fact's value belongs to, by Erasure.Sessions.
func SessionsOf(value any) []string { return stringsIn(value, specOf(value).Erasure.Sessions) }

// Sessions returns the sessions that the fact belongs to.
func (f Fact) Sessions() []string {
	if len(f.Kind.Spec().Erasure.Sessions) == 0 || f.Gone {
		return nil
	}
	value, _ := f.Value() // a bad one belongs to none
	return SessionsOf(value)
}

// Follows reports whether the same host wrote another fact earlier, or in another store.
func (f Fact) Follows(other Fact) bool {
	return f.Origin == other.Origin && (f.Epoch != other.Epoch || other.Seq < f.Seq)
}

// Erasable reports whether a record or note may be erased while its neighbours in the log stay.
// A withdrawal counts too, since it stays while its neighbours are erased.
func (f Fact) Erasable() bool {
	isSessionsRecord := f.Kind.Lane() == LaneRecords && len(f.Kind.Spec().Erasure.Sessions) > 0
	return isSessionsRecord || f.Kind.IsRemovable() || f.Kind == KindWithdrawal
}

// IsRemovable reports whether a record's text is erased once the record is removed: a note's, or a task's goal.
func (k Kind) IsRemovable() bool { return k.Spec().Erasure.blank != nil }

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
	value, err := f.Value()
	if err != nil || !f.Kind.IsRemovable() {
		return false
	}
	blanked, hadText := f.Kind.Spec().Erasure.blank(value)
	return hadText && f.SetValue(blanked) == nil
}

// BareRemoval returns a removed record without its words, which is all that others need to know of it.
// It returns false for any other value.
func BareRemoval(value any) (bare any, isRemoval bool) {
	if record, isRemovable := value.(removable); isRemovable {
		return record.removal()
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
