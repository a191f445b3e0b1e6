package kv

import (
	"maps"
	"time"

	"agentsync/internal/model"
)

// SetDepartures says, by origin, when hosts last ceased to be members of a project. The view keeps the map.
func (v Fold) SetDepartures(project string, ended map[string]time.Time) {
	v.projectsMu.Lock()
	defer v.projectsMu.Unlock()
	if p := v.open(project); !maps.EqualFunc(p.departures, ended, time.Time.Equal) {
		p.departures = ended
		p.noteChange(model.KindWithdrawal) // as that does, it bears on every table
		v.changed.Raise()
	}
}

// Departed reports whether a fact was written in a membership that has ended.
func (v *View) Departed(fact model.Fact) bool {
	v.projectsMu.RLock()
	defer v.projectsMu.RUnlock()
	return v.read(fact.Project).departed(fact)
}

func (p *project) departed(fact model.Fact) bool {
	ended, has := p.departures[fact.Origin]
	return has && !fact.Received.After(ended)
}
