package bus

import (
	"slices"
	"sync"

	"agentsync/internal/model"
)

// voids knows which facts others have made void: by withdrawing a project, removing
// a note or task, or forgetting a session. All that is stored, sent or erased is judged here.
type voids struct {
	// projectsMu comes last in the lock order.
	projectsMu sync.Mutex
	projects   map[string]*projectVoids
}

type projectVoids struct {
	withdrawn   map[string]uint64                // by writer: its facts before this Seq
	removed     map[string]uint64                // by note or goal: its versions before this Clock
	forgotten   map[string]map[string]model.Fact // by session's hash and origin: the latest forgetting
	revived     map[string]bool                  // by session's hash: it was published again since
	forgettings map[string]uint64                // by writer: the Seq of its latest forgetting
}

// of returns a project's voids. The caller holds projectsMu.
func (v *voids) of(project string) *projectVoids {
	if v.projects[project] == nil {
		v.projects[project] = &projectVoids{
			withdrawn: map[string]uint64{}, removed: map[string]uint64{}, forgettings: map[string]uint64{},
			forgotten: map[string]map[string]model.Fact{}, revived: map[string]bool{},
		}
	}
	return v.projects[project]
}

// learn notes what a fact makes void, and reports whether it is of a sort that does.
func (v *voids) learn(fact model.Fact) bool {
	v.projectsMu.Lock()
	defer v.projectsMu.Unlock()
	p := v.of(fact.Project)
	switch fact.Kind {
	case model.KindWithdrawal:
		for writer, seq := range fact.Voids() {
			p.withdrawn[writer] = max(p.withdrawn[writer], seq)
		}
		return true
	case model.KindForgetting:
		p.forget(fact)
		return true
	case model.KindSession:
		if hash := model.SessionHash(fact.Key); p.forgotten[hash] != nil {
			p.revived[hash] = !fact.Gone && !p.isForgotten(fact)
		}
	}
	if !fact.IsRemoval() {
		return false
	}
	p.removed[recordOf(fact)] = max(p.removed[recordOf(fact)], fact.Clock)
	return true
}

func recordOf(fact model.Fact) string { return string(fact.Kind) + " " + fact.Key }

func (p *projectVoids) forget(record model.Fact) {
	forgetting, _ := model.ValueOf[model.Forgetting](record) // a bad one names no session
	record.Data = nil
	p.forgettings[record.Writer()] = max(p.forgettings[record.Writer()], record.Seq)
	for _, hash := range forgetting.Sessions {
		if p.forgotten[hash] == nil {
			p.forgotten[hash] = map[string]model.Fact{}
		}
		if !p.forgotten[hash][record.Origin].Follows(record) {
			p.forgotten[hash][record.Origin] = record
		}
		delete(p.revived, hash)
	}
}

func (p *projectVoids) isForgotten(fact model.Fact) bool {
	return len(p.forgotten) > 0 && slices.ContainsFunc(fact.Sessions(), func(ref string) bool {
		hash := model.SessionHash(ref)
		if fact.Kind.Spec().Level == model.LevelNever {
			// Each node writes these for itself, about any host's sessions, and also once a session has gone.
			return p.forgotten[hash] != nil && !p.revived[hash]
		}
		return p.forgotten[hash][fact.Origin].Follows(fact)
	})
}

// filter returns what may be kept of a project's facts, and whether that is less than all. Self's withdrawals
// take nothing from self. Of a removed note a version without text stays, so that its Seq is still held.
func (v *voids) filter(project, self string, facts []model.Fact) (kept []model.Fact, changed bool) {
	v.projectsMu.Lock()
	defer v.projectsMu.Unlock()
	p := v.of(project)
	for _, fact := range facts {
		if writer := fact.Writer(); writer != self && fact.Seq < p.withdrawn[writer] || p.isForgotten(fact) {
			changed = true
			continue
		}
		if fact.Kind.IsRemovable() && fact.Clock < p.removed[recordOf(fact)] && fact.Blank() {
			changed = true
		}
		kept = append(kept, fact)
	}
	return kept, changed
}

// marks are the Seqs of a writer's latest withdrawal and forgetting in a project, or 0.
func (v *voids) marks(project, writer string) (withdrawal, forgetting uint64) {
	v.projectsMu.Lock()
	defer v.projectsMu.Unlock()
	return v.of(project).withdrawn[writer], v.of(project).forgettings[writer]
}

func (v *voids) hasRemovals(project string) bool {
	v.projectsMu.Lock()
	defer v.projectsMu.Unlock()
	return len(v.of(project).removed) > 0
}

// unvoided is voids.filter for this node.
func (l *Local) unvoided(project string, facts ...model.Fact) (kept []model.Fact, changed bool) {
	return l.voids.filter(project, l.Writer(), facts)
}
