package storefile

import (
	"encoding/json"
	"slices"

	"agentsync/adapters"
	"agentsync/internal/model"
)

const (
	// openMessages at the end of a thread are loaded whatever their stamps say.
	openMessages = 8
	// messageCost is charged for each message of a changed thread, since much
	// of what is loaded, such as tool output, never becomes an entry.
	messageCost = 4 << 10
)

// Update brings the sink's copy of a thread up to date. A thread without
// entries stays hidden. Load may add to the thread's description.
func (l *Rows) Update(key, stamp string, thread *model.Thread, messages Messages) {
	a := l.Accounts[key]
	// A sink cannot be told that a thread has no parent any more, so that one starts over too.
	if a == nil || a.id() != thread.ID || a.Parent != "" && thread.ForkedFrom == "" {
		if a != nil {
			l.withdraw(a)
		}
		a = &account{Session: thread.ID.Session, Subagent: thread.ID.Subagent}
		l.Accounts[key] = a
	}
	before := *a
	kept, added := l.compare(key, a, thread.Cwd, messages, a.Behind || a.Stamp != checksum(0, stamp))
	a.Stamp, a.Messages, a.Parent = checksum(0, stamp), len(messages.Stamps), thread.ForkedFrom
	if a.count() == 0 {
		l.withdraw(&before)
		a.Description, a.Updated = 0, 0
		return
	}
	description, _ := json.Marshal(thread) // only an absurd time fails, and then it is sent again
	a.Description, a.Updated = checksum(0, string(description)), thread.Updated.UnixMilli()
	described := *thread
	l.effects = append(l.effects, func(sink adapters.Sink) {
		if a.Description != before.Description || description == nil {
			sink.Thread(described)
		}
		if kept < before.count() {
			sink.Rewind(described.ID, kept)
		}
		for _, entry := range added {
			sink.Add(described.ID, entry)
		}
	})
}

// compare loads the messages that may have changed and brings the account up
// to date. It returns how many of the sink's entries stand, and what follows.
func (l *Rows) compare(key string, a *account, cwd string, messages Messages, changed bool) (kept int, added []model.Entry) {
	at := a.Settled
	// The folder is part of every stamp, as relative paths depend on it.
	if at.Messages > len(messages.Stamps) || at.Stamps != checksum(0, cwd, messages.Stamps[:at.Messages]...) {
		at = place{Stamps: checksum(0, cwd)}
	}
	kept = at.Mark.count()
	marks := slices.DeleteFunc(slices.Clone(a.Marks), func(m rowMark) bool { return m.count() >= kept })
	marks = append(marks, at.Mark)
	a.Settled, a.Behind = at, false
	for at.Messages < len(messages.Stamps) {
		if l.cost >= pageCost && at.Mark.count() > a.count() {
			a.Settled, a.Behind, l.more = at, true, true
			break
		}
		entries, err := messages.Load(at.Messages)
		if err != nil {
			l.Problem("session %s: %v", key, err)
		}
		for _, entry := range entries {
			var size int
			at.Mark, size = at.Mark.extend(entry)
			marks, added = append(marks, at.Mark), append(added, entry)
			if slices.Contains(a.Marks, at.Mark) {
				kept, added = at.Mark.count(), nil
			} else if at.Mark.count() > a.count() {
				l.cost += size
			}
			a.Understood = a.Understood || entry.Kind != model.EntryTurnEnd
		}
		if changed {
			l.cost += messageCost
		}
		at.Stamps = checksum(at.Stamps, messages.Stamps[at.Messages])
		if at.Messages++; at.Messages <= len(messages.Stamps)-openMessages {
			a.Settled = at
		}
	}
	a.Marks = thin(marks)
	return kept, added
}
