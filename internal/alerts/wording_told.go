package alerts

import (
	"maps"
	"slices"
	"time"

	"agentsync/internal/model"
)

// foretoldKept is how long a warning given before an edit stands in for the
// alert about it.
const foretoldKept = 10 * time.Minute

// Told is what one session knows, by Key.
type Told map[string]Notice

// Notice is how a conflict stood when it was told.
type Notice struct {
	Rank    int
	Symbols []string
	// Began identifies the unbroken stretch of the conflict that was told, once that is known.
	Began time.Time `json:",omitzero"`
	// Foretold is when it was told, while the edit that makes it has not been seen.
	Foretold time.Time `json:",omitzero"`
}

// Key names what a conflict is told under: its id or, for a minor one, its file,
// so that a changelog is mentioned once however many sessions add to it.
func Key(conflict model.Conflict) string {
	if isMinor(conflict) {
		return "file " + conflict.Path
	}
	return conflict.ID
}

// of returns what was told of a conflict, unless that has since ended and begun again.
func (t Told) of(id string, began time.Time) (Notice, bool) {
	told, known := t[id]
	if !told.Began.IsZero() && !began.IsZero() && !told.Began.Equal(began) {
		return Notice{}, false
	}
	return told, known
}

// IsNews reports whether a conflict is new, has risen in kind or has a new
// symbol. Began says since when it has stood without a break, if it exists yet.
func (t Told) IsNews(conflict model.Conflict, began time.Time) bool {
	told, known := t.of(Key(conflict), began)
	newSymbol := slices.ContainsFunc(conflict.Symbols, func(name string) bool { return !slices.Contains(told.Symbols, name) })
	return !known || conflict.Kind.Rank() > told.Rank || newSymbol && !isMinor(conflict)
}

// With returns t after telling of conflicts. Began has, by Key, since when each
// conflict that exists has stood. Any other is foretold.
func (t Told) With(conflicts []model.Conflict, began map[string]time.Time, now time.Time) Told {
	after := Told{}
	maps.Copy(after, t)
	for _, conflict := range conflicts {
		key := Key(conflict)
		since, exists := began[key]
		told, _ := after.of(key, since)
		told = Notice{
			Rank: max(told.Rank, conflict.Kind.Rank()), Symbols: model.Union(slices.Clone(told.Symbols), conflict.Symbols...), Began: since,
		}
		if !exists {
			told.Foretold = now
		}
		after[key] = told
	}
	return after
}

// Standing returns t without the conflicts that have ended, so that one which
// comes back is told again, and whether that changed it. Began is as for With.
func (t Told) Standing(began map[string]time.Time, now time.Time) (standing Told, changed bool) {
	standing = Told{}
	for id := range t {
		since, exists := began[id]
		told, known := t.of(id, since)
		switch {
		case known && exists && (!told.Foretold.IsZero() || !told.Began.Equal(since)):
			told.Began, told.Foretold = since, time.Time{}
			standing[id] = told
			changed = true
		case known && (exists || now.Sub(told.Foretold) < foretoldKept):
			standing[id] = told
		default:
			changed = true
		}
	}
	return standing, changed
}
