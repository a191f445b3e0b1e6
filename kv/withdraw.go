package kv

import (
	"maps"
	"slices"

	"agentsync/internal/model"
)

// withdraw voids all that a writer wrote before a Seq.
func (p *project) withdraw(writer string, seq uint64) {
	p.withdrawn[writer] = max(p.withdrawn[writer], seq)
	isVoid := func(e *entry) bool { return e.fact.Writer() == writer && e.fact.Seq < seq }
	var orphans []model.Task
	for kind, table := range p.tables {
		for _, slot := range slices.Collect(maps.Keys(table)) {
			versions := p.versions(kind, slot)
			if !slices.ContainsFunc(versions, isVoid) {
				continue
			}
			current := versions[0]
			p.pickLatest(place{kind, slot}, slices.DeleteFunc(versions, isVoid))
			if next := table[slot]; next != nil && next != current && next.fact.Writer() == p.view.self {
				p.keepClosed(next.value, current.value)
			} else if task, isTask := current.value.(model.Task); isTask && next == nil {
				orphans = append(orphans, task)
			}
		}
	}
	p.adopt(orphans)
	p.forgetMail()
}

// adopt drafts as this node's own those withdrawn tasks to which it has given a goal, a note or a session.
func (p *project) adopt(orphans []model.Task) {
	used := map[string]model.Fact{} // by a task's id
	for _, kind := range []model.Kind{model.KindQueue, model.KindNote, model.KindBinding} {
		for _, e := range p.tables[kind] {
			if e.fact.Origin == model.OriginOf(p.view.self) {
				used[taskOf(e.value)] = e.fact
			}
		}
	}
	for _, task := range orphans {
		if own, isUsed := used[task.ID]; isUsed {
			task.Owner = own.Owner
			p.reopened = append(p.reopened, model.From(model.Sources{model.ProjectSource + own.Project}, Tasks.Put(task))...)
		}
	}
}

// taskOf returns the id of the task that a record is about, or "" if the record is removed.
func taskOf(value any) string {
	if _, isRemoval := model.BareRemoval(value); isRemoval {
		return ""
	}
	switch value := value.(type) {
	case model.QueueEntry:
		return value.Task
	case model.Note:
		return value.Task
	case model.Binding:
		return value.Task
	}
	return ""
}

// forget drops the records of sessions that their host has forgotten. Their state is withdrawn by facts of its own.
func (p *project) forget(record model.Fact) {
	forgetting, _ := model.ValueOf[model.Forgetting](record) // a bad one names no session
	isForgotten := func(ref string) bool { return slices.Contains(forgetting.Sessions, model.SessionHash(ref)) }
	for kind, table := range p.tables {
		if kind.Lane() == model.LaneState || len(kind.Spec().Erasure.Sessions) == 0 {
			continue
		}
		for slot, e := range table {
			if record.Follows(e.fact) && slices.ContainsFunc(model.SessionsOf(e.value), isForgotten) {
				p.pickLatest(place{kind, slot}, nil)
				p.noteChange(kind)
			}
		}
	}
}

// keepClosed drafts this node's own version of a note or task as closed as the one that went.
// One that this node had removed stays so: the other had only written it anew.
func (p *project) keepClosed(own, gone any) {
	switch own := own.(type) {
	case model.Note:
		if gone := gone.(model.Note); !own.Removed && (gone.Done != own.Done || gone.Removed) {
			if own.Done, own.Removed = gone.Done, gone.Removed; own.Removed {
				own.Text = ""
			}
			p.reopened = append(p.reopened, Notes.Put(own))
		}
	case model.Task:
		if gone := gone.(model.Task); !own.Removed && (gone.Done != own.Done || gone.Removed) {
			own.Done, own.Removed = gone.Done, gone.Removed
			p.reopened = append(p.reopened, Tasks.Put(own))
		}
	}
}

// keepRemoved returns the latest of a record's versions. If that is of a note which had been removed
// without its writer's knowing, it is removed too, and its writer drafts a removal that has it erased.
func (p *project) keepRemoved(versions []*entry) *entry {
	latest := versions[0]
	note, isNote := latest.value.(model.Note)
	removes := func(e *entry) bool {
		other := e.value.(model.Note)
		return other.Removed && other.Created.Equal(note.Created) // one that is written anew has another time
	}
	if !isNote || note.Removed || !slices.ContainsFunc(versions[1:], removes) {
		return latest
	}
	if note.Text, note.Removed = "", true; latest.fact.Writer() == p.view.self {
		p.reopened = append(p.reopened, Notes.Put(note))
	}
	return &entry{latest.fact, note, latest.speaker}
}

// Reopened drafts, once, this node's notes and tasks that another host had ticked off or
// removed, and that would now stand again. Publishing them keeps them closed.
// It also drafts the tasks that were withdrawn from under this node's own records.
func (v *View) Reopened(project string) (drafts []model.Draft) {
	v.projectsMu.Lock()
	defer v.projectsMu.Unlock()
	if p := v.projects[project]; p != nil {
		drafts, p.reopened = slices.DeleteFunc(p.reopened, p.isWrittenAnew), nil
	}
	return drafts
}

func (p *project) isWrittenAnew(draft model.Draft) bool {
	current := p.tables[draft.Kind][draft.Key]
	if note, isNote := draft.Data.(model.Note); isNote {
		return current != nil && !current.value.(model.Note).Created.Equal(note.Created)
	}
	return current != nil && current.fact.Writer() != p.view.self
}
