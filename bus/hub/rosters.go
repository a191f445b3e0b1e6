package hub

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"time"

	"agentsync/bus/protocol"
	"agentsync/bus/seal"
	"agentsync/internal/model"
	"agentsync/internal/text"
)

// The hub keeps a copy of each roster entry apart from its streams. After they are wiped, a newcomer
// would otherwise take a sealed project for a plain one, and a member could miss an expulsion.

// keptEntry is a line of the rosters' file.
type keptEntry struct {
	Subject string `json:"subject"`
	Body    []byte `json:"body"`
}

// keepRosterEntry adds a message to the file, if it is an entry that the file lacks. One goroutine calls it.
func (h *Hub) keepRosterEntry(message protocol.Stored) error {
	name := text.Hash(string(message.Body))
	if !isRosterEntry(message) || h.rosterEntries[name] || new(seal.Log).Add(message.Body, time.Time{}) != nil {
		return nil
	}
	file, err := os.OpenFile(h.file(rostersFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	line, _ := json.Marshal(keptEntry{message.Subject, message.Body})
	_, err = file.Write(append([]byte("\n"), line...)) // a line that a crash cut short does not spoil the next
	err = errors.Join(err, file.Sync(), file.Close())
	h.rosterEntries[name] = err == nil
	return err
}

// restoreRosters puts back, in their order, the entries that the stream has lost. It runs before any member is let in.
func (h *Hub) restoreRosters() error {
	h.rosterEntries = map[string]bool{}
	content, err := os.ReadFile(h.file(rostersFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	stored := map[string]bool{}
	reading := protocol.Reading{Lane: model.LaneNotes, Subjects: protocol.RosterSubject("*")}
	err = protocol.Consume(h.ctx, h.js, reading, func(message protocol.Stored) error {
		stored[text.Hash(string(message.Body))] = true
		return nil
	})
	for line := range bytes.Lines(content) {
		var entry keptEntry
		if json.Unmarshal(line, &entry) != nil {
			continue
		}
		name := text.Hash(string(entry.Body))
		if h.rosterEntries[name] = true; err == nil && !stored[name] {
			_, err = h.js.Publish(h.ctx, entry.Subject, entry.Body)
		}
	}
	return err
}
