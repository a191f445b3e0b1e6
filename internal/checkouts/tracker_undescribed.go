package checkouts

import (
	"maps"
	"slices"

	"agentsync/internal/model"
)

// UndescribedEdit is a session's edit that no record has yet.
type UndescribedEdit struct {
	model.Part
	Path    string
	Created bool
}

// Undescribed lists the edits made since a merge, rebase or the like stopped the records. It never waits for git.
func (t *Tracker) Undescribed() (all []UndescribedEdit) {
	since := t.stoppedAfter.Load()
	if since == nil {
		return nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, path := range slices.Sorted(maps.Keys(t.edits)) {
		for _, e := range t.edits[path] {
			if e.by != "" && e.Time.After(*since) {
				all = append(all, UndescribedEdit{model.Part{By: e.by, Time: e.Time}, path, e.Op == model.OpCreate})
			}
		}
	}
	return all
}
