package kv

import (
	"maps"
	"slices"
	"strings"
	"time"

	"agentsync/internal/model"
)

// Remember gives the view a memory that outlasts it, so that the first host to
// publish a session stays its keeper after a restart. Call it before Apply.
func (v Fold) Remember(recall func(name string, target any) bool, store func(name string, value any)) {
	v.recall, v.store = recall, store
}

// keeperMemory stands in for the functions of Remember during one Apply, since they must not run under the lock.
type keeperMemory struct {
	recalled, changed map[string]model.Keeper // by keeperName
}

func keeperName(project, ref string) string { return "keeper " + project + ref }

// recallKeepers looks up the keepers of the sessions among some facts.
func (v *View) recallKeepers(facts []model.Fact) *keeperMemory {
	memory := &keeperMemory{recalled: map[string]model.Keeper{}, changed: map[string]model.Keeper{}}
	for _, fact := range facts {
		if fact.Kind != model.KindSession {
			continue
		}
		var keeper model.Keeper
		if name := keeperName(fact.Project, fact.Key); v.recall(name, &keeper) {
			memory.recalled[name] = keeper
		}
	}
	return memory
}

// Keepers returns those of a project's sessions.
func (v *View) Keepers(project string) model.Keepers {
	v.projectsMu.RLock()
	defer v.projectsMu.RUnlock()
	return maps.Clone(v.read(project).keepers)
}

func (p *project) noteKeeper(ref string, fact model.Fact, memory *keeperMemory) {
	before, known := p.keepers[ref]
	kept, name := before, keeperName(fact.Project, ref)
	if !known {
		kept, known = memory.recalled[name]
	}
	if writer := (model.Keeper{Origin: fact.Origin, Owner: fact.Owner}); kept != writer &&
		(!known || kept.Origin == fact.Origin || fact.Writer() == p.view.self) {
		kept = writer
		memory.changed[name] = kept
	}
	if p.keepers[ref] = kept; kept != before {
		p.cachedRows.Clear() // the keepers decide which entries count
		for _, id := range p.mailTo[ref] {
			p.indexMessage(id)
		}
	}
}

// forgetKeepers drops those of sessions that no state and no message names any more.
func (p *project) forgetKeepers() {
	named := map[string]bool{}
	for _, e := range p.tables[model.KindSession] {
		named[e.fact.Key] = true
	}
	for pair := range p.lastMail {
		named[pair[0]] = true
	}
	before := len(p.keepers)
	maps.DeleteFunc(p.keepers, func(ref string, _ model.Keeper) bool { return !named[ref] && p.mailTo[ref] == nil })
	if len(p.keepers) < before {
		p.cachedRows.Clear() // the keepers decide which entries count
	}
}

// speaksFor reports whether a fact's writer may act as a session or person.
func (p *project) speaksFor(fact model.Fact, ref string) bool {
	return fact.Writer() == p.view.self || p.keepers.Allow(fact, ref)
}

// counts reports whether an entry's writer may say what it says.
func (p *project) counts(e *entry) bool {
	if e.speaker != "" && !p.speaksFor(e.fact, e.speaker) {
		return false
	} else if takeover, isTakeover := e.value.(model.Takeover); isTakeover && takeover.Successor != "" {
		return !p.goesOn(takeover.Session, e.fact)
	}
	return !e.fact.Kind.Spec().EndsWithMembership || !p.departed(e.fact)
}

// goesOn reports whether a session has worked since another owner took it
// over. The takeover would then only hide its conflicts and take its claims.
func (p *project) goesOn(ref string, takeover model.Fact) bool {
	if p.keepers.Allow(takeover, ref) {
		return false
	}
	for _, e := range p.tables[model.KindSession] {
		if session := e.value.(model.Session); session.Ref == ref && session.Live() && p.counts(e) {
			return session.State == model.StateWorking || localTime(e.fact, session.Updated).After(takeover.Received)
		}
	}
	return false
}

// localTime moves a time of a fact's writer onto this machine's clock.
func localTime(fact model.Fact, theirs time.Time) time.Time {
	return fact.Received.Add(theirs.Sub(fact.Time))
}

// corrected is an entry's value with a wrong clock set right. Words that were
// written in another's name go to the person whose host wrote them: they are
// not dropped, since a mistake must lose nothing.
func (p *project) corrected(e *entry) any {
	// Rounding leaves alone the clocks that agree, and moves one writer's facts alike.
	skew := e.fact.Received.Sub(e.fact.Time).Round(5 * time.Minute)
	switch value := e.value.(type) {
	case model.Session:
		if skew != 0 {
			value.Started, value.Updated = value.Started.Add(skew), value.Updated.Add(skew)
			return value
		}
	case model.Summary:
		value.Updated = value.Updated.Add(skew)
		return value
	case model.Message:
		if !p.speaksFor(e.fact, value.From) {
			value.From = model.Person(e.fact.Owner)
			return value
		}
	case model.Task:
		// Others write it again under its redacted name, or without one.
		isWhole := func(task model.Task) bool { return task.Name != "" && !task.IsRedacted() }
		for _, version := range p.replaced[place{model.KindTask, e.fact.Key}] {
			if earlier := version.value.(model.Task); !isWhole(value) && isWhole(earlier) {
				value.Name = earlier.Name
				return value
			}
		}
	case model.Note:
		// Whoever ticks off a note writes it again, with its author's words.
		quoted := func(version *entry) bool {
			return version.value.(model.Note).Text == value.Text && p.speaksFor(version.fact, value.By)
		}
		versions := p.versions(model.KindNote, e.fact.Key)
		// Others tick off a redacted copy, which must not replace the words that were written here.
		if own := slices.IndexFunc(versions, func(version *entry) bool {
			return version.fact.Writer() == p.view.self
		}); own >= 0 &&
			strings.Contains(value.Text, model.Mask) {
			if written := versions[own].value.(model.Note); written.By == value.By && written.Text != "" {
				value.Text = written.Text
				return value
			}
		}
		if !slices.ContainsFunc(versions, quoted) {
			value.By = model.Person(e.fact.Owner)
			return value
		}
	}
	return e.value
}
