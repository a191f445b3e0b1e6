package alerts

import (
	"maps"
	"sync"
	"time"

	"agentsync/internal/model"
)

// episode is one unbroken stretch of a conflict. One that ends and returns begins another.
type episode struct {
	Began time.Time
	Rank  int // the highest that is on the events stream
	// Event is that of the highest rank.
	Event model.ConflictEvent `json:",omitzero"`

	checkouts [2]string
}

// episodes are those of a project's standing conflicts, by id.
type episodes map[string]episode

func (s *Service) recallEpisodes(project string) episodes {
	if saved, _ := s.episodes.Get(project); saved != nil {
		return saved
	}
	return episodes{}
}

// episodesKept bounds those that outlast a restart, to fit one message. The others are announced again.
const episodesKept = 1500

// timeline follows a project's episodes through findings that may cover only
// some checkouts, and may finish out of order.
type timeline struct {
	mu       sync.Mutex
	episodes episodes
	// seen has the version of the inputs at which each checkout was last looked at, and all at which all were.
	seen    map[string]uint64
	all     uint64
	events  []model.Draft // not yet published
	changed bool
}

// advance takes in the conflicts that stand in a focus, which is nil for all, and returns since when each has.
func (t *timeline) advance(standing []model.Conflict, focus []string, version uint64) (began map[string]time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	outdated := func(checkouts [2]string) bool {
		return max(t.all, t.seen[checkouts[0]], t.seen[checkouts[1]]) > version
	}
	began = make(map[string]time.Time, len(standing))
	for _, c := range standing {
		if checkouts := [2]string{c.Sides[0].Checkout, c.Sides[1].Checkout}; !outdated(checkouts) {
			t.goOn(c, checkouts)
		}
		began[c.ID] = t.episodes[c.ID].Began
	}
	for id, e := range t.episodes {
		covered := focus == nil || model.Intersects(focus, e.checkouts[:])
		if _, stands := began[id]; !stands && covered && !outdated(e.checkouts) {
			t.end(id)
		}
	}
	t.noteSeen(focus, version)
	return began
}

func (t *timeline) goOn(c model.Conflict, checkouts [2]string) {
	current, continues := t.episodes[c.ID]
	if !continues {
		current.Began = time.Now()
	}
	if c.Kind.Rank() > current.Rank {
		current.Rank = c.Kind.Rank()
		current.Event = model.ConflictEvent{
			ID: c.ID, Kind: c.Kind, Path: c.Path, Symbols: c.Symbols, Session: c.Sessions[0], Sessions: c.Sessions,
		}
		t.events, t.changed = append(t.events, model.NewDraft(current.Event)), true
	}
	current.checkouts = checkouts
	t.episodes[c.ID] = current
}

func (t *timeline) end(id string) {
	if event := t.episodes[id].Event; event.ID != "" {
		t.events = append(t.events, model.NewDraft(model.ClearedEvent(event)))
	}
	delete(t.episodes, id)
	t.changed = true
}

func (t *timeline) noteSeen(focus []string, version uint64) {
	if focus == nil {
		t.all = max(t.all, version)
		maps.DeleteFunc(t.seen, func(_ string, at uint64) bool { return at <= version })
	}
	for _, checkout := range focus {
		t.seen[checkout] = max(t.seen[checkout], version)
	}
}

// drain returns the events since it was last called, and the episodes of the first of some conflicts.
func (t *timeline) drain(standing []model.Conflict) (events []model.Draft, kept episodes, changed bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	events, changed = t.events, t.changed
	t.events, t.changed = nil, false
	kept = episodes{}
	for _, c := range standing[:min(len(standing), episodesKept)] {
		if e, stands := t.episodes[c.ID]; stands {
			kept[c.ID] = e
		}
	}
	return events, kept, changed
}
