package adaptertest

import (
	"cmp"
	"maps"
	"slices"

	"agentsync/internal/model"
)

// Thread is a thread with its entries.
type Thread struct {
	model.Thread
	Entries []model.Entry
}

// Recorder is an adapters.Sink that keeps what one source gave. The zero value
// is ready for use.
type Recorder struct {
	Threads     map[model.ThreadID]Thread
	Annotations map[string]model.Annotation
	Problems    []string
	Seen        []model.Shown

	cursor  []byte
	failure error
}

func (r *Recorder) clone() *Recorder {
	return &Recorder{
		Threads: maps.Clone(r.Threads), Annotations: maps.Clone(r.Annotations), Problems: slices.Clone(r.Problems),
		Seen: slices.Clone(r.Seen),
	}
}

func (r *Recorder) update(id model.ThreadID, change func(*Thread)) {
	if r.Threads == nil {
		r.Threads = map[model.ThreadID]Thread{}
	}
	thread := r.Threads[id]
	thread.ID = id
	change(&thread)
	r.Threads[id] = thread
}

// Thread implements adapters.Sink.
func (r *Recorder) Thread(news model.Thread) {
	r.update(news.ID, func(t *Thread) {
		t.Rank = cmp.Or(news.Rank, t.Rank)
		t.Cwd = cmp.Or(news.Cwd, t.Cwd)
		t.MovedTo, t.Remote = cmp.Or(news.MovedTo, t.MovedTo), cmp.Or(news.Remote, t.Remote)
		t.CwdKey = cmp.Or(news.CwdKey, t.CwdKey)
		t.Branch = cmp.Or(news.Branch, t.Branch)
		t.Title = cmp.Or(news.Title, t.Title)
		t.ForkedFrom = cmp.Or(news.ForkedFrom, t.ForkedFrom)
		t.ContextUsed = cmp.Or(news.ContextUsed, t.ContextUsed)
		t.ContextWindow = cmp.Or(news.ContextWindow, t.ContextWindow)
		t.Started = cmp.Or(news.Started, t.Started)
		t.Updated = cmp.Or(news.Updated, t.Updated)
		if news.Todos != nil {
			t.Todos = slices.Clone(news.Todos)
		}
	})
}

// Add implements adapters.Sink.
func (r *Recorder) Add(id model.ThreadID, entry model.Entry) {
	r.update(id, func(t *Thread) { t.Entries = append(t.Entries, entry) })
}

// Shown implements adapters.Sink.
func (r *Recorder) Shown(_ string, shown model.Shown) { r.Seen = append(r.Seen, shown) }

// Rewind implements adapters.Sink.
func (r *Recorder) Rewind(id model.ThreadID, keep int) {
	r.update(id, func(t *Thread) { t.Entries = slices.Clip(t.Entries[:min(keep, len(t.Entries))]) })
}

// Remove implements adapters.Sink.
func (r *Recorder) Remove(id model.ThreadID) { delete(r.Threads, id) }

// Annotate implements adapters.Sink.
func (r *Recorder) Annotate(session string, news model.Annotation) {
	if r.Annotations == nil {
		r.Annotations = map[string]model.Annotation{}
	}
	known := r.Annotations[session]
	known.Title, known.Cwd = cmp.Or(news.Title, known.Title), cmp.Or(news.Cwd, known.Cwd)
	if news.Todos != nil {
		known.Todos = slices.Clone(news.Todos)
	}
	r.Annotations[session] = known
}

// Reset implements adapters.Sink.
func (r *Recorder) Reset() { *r = Recorder{} }

// Problem implements adapters.Sink.
func (r *Recorder) Problem(reason string) { r.Problems = append(r.Problems, reason) }
