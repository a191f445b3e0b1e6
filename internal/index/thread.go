package index

import (
	"cmp"
	"time"

	"agentsync/internal/model"
	"agentsync/internal/text"
)

const previewLength = 200

// thread is a row of the threads table. Its tallies are kept as entries
// arrive, so that an append costs the same however long the thread is.
type thread struct {
	row    int64
	chosen bool // as the last write left it
	queued int  // the round from which this batch has asked for its words to be indexed

	model.Thread
	Entries int
	Prompts int
	// TakenBack counts the prompts that were rewound.
	TakenBack int               `json:",omitempty"`
	Limit     *model.UsageLimit `json:",omitempty"`
	Preview   string
	Goal      string
	Busy      bool     // a turn has begun and not ended
	Roots     []string // the work trees that it edited
}

// take counts an entry, which edited the work tree at root unless that is "".
func (t *thread) take(entry Entry, root string) {
	if root != "" {
		t.Roots = model.Union(t.Roots, root)
	}
	t.tally(entry)
}

// recount starts again from those of a thread's first entries that begin or end a round.
func (t *thread) recount(kept []Entry, entries int) {
	t.Prompts, t.Preview, t.Goal, t.Busy = 0, "", "", false
	t.TakenBack, t.Limit = 0, nil
	for _, entry := range kept {
		t.tally(entry)
	}
	t.Entries = entries
}

func (t *thread) tally(entry Entry) {
	t.Entries++
	widen(&t.Thread, entry.Time)
	switch entry.Kind {
	case model.EntryPrompt:
		t.Prompts++
		t.Busy, t.Limit = true, nil
		if t.Goal == "" {
			t.Preview, t.Goal = text.Line(entry.Text, previewLength), text.FirstLine(entry.Text, previewLength/2)
		}
		if t.Preview == "" && len(entry.Images) > 0 {
			t.Preview = "[image]"
		}
	case model.EntryTakeBack:
		t.TakenBack = min(t.TakenBack+entry.Count, t.Prompts)
		if t.TakenBack == t.Prompts {
			t.Goal = "" // the next prompt is the first
		}
	case model.EntryTurnEnd:
		t.Busy = false
		if entry.Stop != nil && entry.Stop.Kind == model.StopUsageLimit {
			t.Limit = &model.UsageLimit{Time: entry.Time, Resets: entry.Stop.Resets}
		}
	case model.EntryReply, model.EntryEdit, model.EntryRead:
		t.Limit = nil
	}
}

// overlay copies what known says onto t.
func overlay(t *model.Thread, known model.Thread) {
	t.Rank = cmp.Or(known.Rank, t.Rank)
	t.Cwd, t.CwdKey = cmp.Or(known.Cwd, t.Cwd), cmp.Or(known.CwdKey, t.CwdKey)
	t.MovedTo, t.Remote = cmp.Or(known.MovedTo, t.MovedTo), cmp.Or(known.Remote, t.Remote)
	t.Branch, t.Title = cmp.Or(known.Branch, t.Branch), cmp.Or(known.Title, t.Title)
	t.ForkedFrom = cmp.Or(known.ForkedFrom, t.ForkedFrom)
	t.ContextUsed, t.ContextWindow = cmp.Or(known.ContextUsed, t.ContextUsed), cmp.Or(known.ContextWindow, t.ContextWindow)
	if known.Todos != nil {
		t.Todos = known.Todos
	}
	widen(t, known.Started)
	if widen(t, known.Updated); known.ForkedFrom != "" {
		t.Started = known.Started // what a fork copied has its parent's times
	}
}

// widen makes a thread's span include a moment.
func widen(t *model.Thread, moment time.Time) {
	if !moment.IsZero() && (t.Started.IsZero() || moment.Before(t.Started)) {
		t.Started = moment
	}
	t.Updated = model.Later(t.Updated, moment)
}
