package index

import (
	"time"

	"agentsync/internal/model"
)

// Skim is a Batch that lists a source's sessions and keeps none of their
// entries, which spares most of the work. It leaves no cursor, so the source
// is later read again from its start.
type Skim struct {
	*Batch
	// Recent says that some entry is new enough to matter to conflicts.
	Recent bool
	// Inexact says that the tallies cannot be known without the entries.
	Inexact bool

	tallies map[model.ThreadID]*thread
}

// NewSkim starts a skim of a source that has never been read.
func NewSkim(agent, path string) *Skim {
	return &Skim{Batch: NewBatch(Source{Agent: agent, Path: path}), tallies: map[model.ThreadID]*thread{}}
}

// tally returns a thread that is counted here, and written once.
func (s *Skim) tally(id model.ThreadID) *thread {
	if known := s.tallies[id]; known != nil {
		return known
	}
	counted := &thread{Thread: model.Thread{ID: id}}
	s.tallies[id] = counted
	s.then(id.Session, func(w *writer) error {
		t, err := w.thread(id)
		counted.row = t.row
		*t = *counted
		return err
	})
	return counted
}

// Thread implements adapters.Sink.
func (s *Skim) Thread(known model.Thread) { overlay(&s.tally(known.ID).Thread, s.note(known)) }

// Add implements adapters.Sink.
func (s *Skim) Add(id model.ThreadID, added model.Entry) {
	if added.Kind != model.EntryPrompt {
		added.Text = "" // no tally needs it
	}
	entry, root := entryOf(added), ""
	entry.Images = make([]model.RoundImage, len(added.Images))
	if added.Edit != nil {
		root = s.rootOf(s.resolve(added.Edit.Path))
	}
	s.Recent = s.Recent || isRecent(entry.Time)
	s.tally(id).take(entry, root)
}

// Shown implements adapters.Sink. Results are large, and come again with the full read.
func (s *Skim) Shown(session string, shown model.Shown) {
	if shown.Result == "" {
		s.Batch.Shown(session, shown)
	}
}

// Rewind implements adapters.Sink.
func (s *Skim) Rewind(id model.ThreadID, keep int) {
	s.Inexact = s.Inexact || keep > 0
	s.tally(id).recount(nil, 0)
}

// Remove implements adapters.Sink.
func (s *Skim) Remove(id model.ThreadID) {
	delete(s.tallies, id)
	s.Batch.Remove(id)
}

// Reset implements adapters.Sink.
func (s *Skim) Reset() {
	clear(s.tallies)
	s.Batch.Reset()
}

// isRecent counts an entry without a time as recent.
func isRecent(moment time.Time) bool { return moment.IsZero() || time.Since(moment) < model.Recent }
