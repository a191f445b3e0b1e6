package tasks

import (
	"cmp"
	"slices"
	"time"

	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/kv"
)

// awayLimit is how long a host may be silent and keep its tasks. A restart of its node is far shorter.
const awayLimit = time.Minute

// lapse is why a hold does not count.
type lapse string

const (
	stands   lapse = ""
	finished lapse = "finished" // its task is done or removed
	passedOn lapse = "passed on"
	takenOut lapse = "taken out"
	ended    lapse = "ended"
	limited  lapse = "limited"
	away     lapse = "away"
	departed lapse = "departed" // its host's membership has ended
	replaced lapse = "replaced" // another took the task while it had lapsed
	lost     lapse = "lost"     // to an earlier hold
)

// hold is a hold that has not been released.
type hold struct {
	kv.Item[model.Hold]
	place uint64
	lapse lapse
}

// queue is a project's tasks at one moment, with who holds them.
type queue struct {
	tasks []api.Task
	holds map[string][]*hold // by task, the earliest on the hub first
}

func (q queue) task(id string) api.Task {
	task, _ := model.Find(q.tasks, func(task api.Task) bool { return task.ID == id })
	return task
}

// membership is a session's place in a task.
type membership struct{ task, session string }

// judge has all that decides who holds a project's tasks.
type judge struct {
	now        time.Time
	sessions   map[string]model.Session
	successors map[string]string
	silent     map[string]bool // by writer
	bindings   map[membership]kv.Item[model.Binding]
	lastHold   map[membership]kv.Item[model.Hold]
	replaced   map[string]bool // by a hold's id
	departed   func(model.Fact) bool
}

// Standing returns a project's tasks as All does, with who holds each and whether it is ready.
func (s *Service) Standing(project string) []api.Task { return s.queue(project).tasks }

// StandingOf is Standing for the task with an id.
func (s *Service) StandingOf(project, id string) api.Task { return s.queue(project).task(id) }

func (s *Service) queue(project string) queue {
	q := queue{tasks: s.All(project), holds: map[string][]*hold{}}
	holds := kv.Holds.All(s.view, project)
	if len(holds) == 0 && !slices.ContainsFunc(q.tasks, func(task api.Task) bool { return task.Queued }) {
		return q
	}
	j := s.newJudge(project, holds)
	for _, item := range holds {
		if !item.Value.Released {
			h := &hold{Item: item, place: s.deps.Order.Of(item.Fact), lapse: finished}
			q.holds[item.Value.Task] = append(q.holds[item.Value.Task], h)
		}
	}
	races := s.races(project)
	for i, task := range q.tasks {
		if task.Done || !task.Queued {
			continue
		}
		if winner := j.decide(task, q.holds[task.ID]); winner != nil {
			task.Holder, task.Provisional = winner.Value.Holder, races && winner.place == Unordered
		} else {
			task.Holder = j.boundHolder(task)
		}
		task.Ready = task.Holder == "" && len(task.WaitsOn) == 0
		q.tasks[i] = task
	}
	return q
}

// races reports whether other hosts see the project's tasks, and so can take them.
func (s *Service) races(project string) bool {
	share, _ := s.deps.Sharing.ShareOf(project)
	return share.Widest().Level.Covers(model.KindHold.Spec().Level)
}

func (s *Service) newJudge(project string, holds []kv.Item[model.Hold]) judge {
	now := time.Now()
	j := judge{
		now: now, sessions: s.env.Roster(project, now), successors: s.env.Successors(project), silent: map[string]bool{},
		bindings: map[membership]kv.Item[model.Binding]{}, lastHold: map[membership]kv.Item[model.Hold]{},
		replaced: map[string]bool{}, departed: s.view.Departed,
	}
	kv.Bindings.Each(s.view, project, func(item kv.Item[model.Binding]) {
		j.bindings[membership{item.Value.Task, item.Value.Session}] = item
	})
	hosts := map[string]kv.Item[model.Host]{}
	kv.Hosts.Each(s.view, project, func(host kv.Item[model.Host]) { hosts[host.Fact.Writer()] = host })
	// While the hub is away, and just after, every host is silent through no fault of its own.
	listening := s.deps.Sharing.ConnectedFor() > kv.Heartbeat
	for _, item := range holds {
		j.lastHold[membership{item.Value.Task, item.Value.Holder}] = item
		for _, id := range item.Value.Replaces {
			j.replaced[id] = true
		}
		host := hosts[item.Fact.Writer()]
		unheard := now.Sub(host.Fact.Received) > awayLimit && now.Sub(item.Fact.Received) > awayLimit
		j.silent[item.Fact.Writer()] = !item.Own && unheard && (listening || !host.Value.Online)
	}
	return j
}

// decide says of each hold on an open task why it does not count, and returns the one that does, or nil.
func (j judge) decide(task api.Task, holds []*hold) (winner *hold) {
	slices.SortStableFunc(holds, func(a, b *hold) int { return cmp.Compare(a.place, b.place) })
	for _, h := range holds {
		h.lapse = j.lapseOf(task, h)
		switch {
		case h.lapse != stands:
		case winner == nil:
			winner = h
		default:
			h.lapse = lost
		}
	}
	return winner
}

// lapseOf leaves it to the holder's own node to say that a session has stopped. Its
// state travels apart from tasks, and could arrive before the word that it had finished.
func (j judge) lapseOf(task api.Task, h *hold) lapse {
	holder := h.Value.Holder
	binding := j.bindings[membership{task.ID, holder}]
	session, known := j.sessions[holder]
	inherits := func(ref string) bool {
		joinedLater := j.bindings[membership{task.ID, ref}].Fact.Clock > h.Fact.Clock
		return joinedLater && (!model.IsSession(holder) || j.successors[holder] == ref)
	}
	switch {
	case j.replaced[h.Value.ID]:
		return replaced
	case binding.Value.Removed && binding.Fact.Clock > h.Fact.Clock:
		return takenOut
	case slices.ContainsFunc(task.Sessions, inherits):
		return passedOn
	case j.departed(h.Fact):
		return departed
	case !model.IsSession(holder): // a person's node may well be off
		return stands
	case j.silent[h.Fact.Writer()]:
		return away
	case !h.Own:
		return stands
	case session.State == model.StateEnded, !known && j.now.Sub(h.Fact.Received) > model.Quiet:
		return ended
	case session.Limited(j.now):
		return limited
	}
	return stands
}

// boundHolder returns a live session that was bound to the task without taking it from the queue, or "".
func (j judge) boundHolder(task api.Task) string {
	for _, ref := range slices.Backward(task.Sessions) {
		last, took := j.lastHold[membership{task.ID, ref}]
		boundSince := last.Value.Released && j.bindings[membership{task.ID, ref}].Fact.Clock > last.Fact.Clock
		if session := j.sessions[ref]; session.Live() && !session.Limited(j.now) && (!took || boundSince) {
			return ref
		}
	}
	return ""
}
