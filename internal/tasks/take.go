package tasks

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/internal/text"
	"agentsync/kv"
)

// Take gives the oldest ready task to a session of this host, or else to the person. It returns
// nil if none is ready. Until a client has passed the task on, its holder gets the same one again.
func (s *Service) Take(c *service.Call, session string) (*api.Task, error) {
	holder, err := s.taker(c, session)
	if err != nil {
		return nil, err
	}
	project := c.Project.ID
	for c.Ctx.Err() == nil {
		staked, err := s.stake(project, holder)
		if err != nil || staked.ID == "" {
			return nil, err
		}
		if s.races(project) {
			s.deps.Order.Await(c.Ctx, staked.ID)
		}
		task, err := s.confirm(c, staked)
		if task != nil || err != nil {
			return task, err
		}
	}
	return nil, c.Ctx.Err()
}

func (s *Service) taker(c *service.Call, typed string) (string, error) {
	ref, err := s.deps.Sessions.Speaking(c, typed)
	session, isLocal := s.deps.Sessions.Get(ref)
	switch {
	case err != nil:
		return "", err
	case ref == "" && c.ViaMCP():
		return "", service.ErrUnknownCaller("sessionId")
	case ref == "":
		return s.env.Person(), nil
	case isLocal && !session.Live(), !isLocal && ref != c.Caller:
		return "", fmt.Errorf("%s is not a live session on this host, and a task goes back to the queue when its holder ends", ref)
	case session.Limited(time.Now()):
		return "", fmt.Errorf("%s is stopped by a usage limit, and cannot take a task", ref)
	}
	return ref, nil
}

// stake publishes a hold on the oldest ready task, and is zero if there is none.
func (s *Service) stake(project, holder string) (model.Hold, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	q := s.queue(project)
	for _, holds := range q.holds {
		for _, h := range holds {
			_, given := s.given.Get(h.Value.ID)
			if h.Own && h.lapse == stands && h.Value.Holder == holder && !given && !s.offered[h.Value.ID] {
				s.offered[h.Value.ID] = true
				return h.Value, nil
			}
		}
	}
	ready := Ready(q.tasks)
	if len(ready) == 0 {
		return model.Hold{}, nil
	}
	staked := model.Hold{ID: text.NewID(), Task: ready[0].ID, Holder: holder}
	for _, lapsed := range q.holds[staked.Task] {
		staked.Replaces = append(staked.Replaces, lapsed.Value.ID)
	}
	if err := s.env.Bus.Publish(project, kv.Holds.Put(staked)); err != nil {
		return model.Hold{}, err
	}
	s.offered[staked.ID] = true
	return staked, nil
}

// Ready returns the tasks that can start, the oldest first.
func Ready(all []api.Task) []api.Task {
	ready := model.Filter(all, func(task api.Task) bool { return task.Ready })
	slices.SortFunc(ready, byNumber)
	return ready
}

func byNumber(a, b api.Task) int {
	return cmp.Or(cmp.Compare(a.Number, b.Number), cmp.Compare(a.ID, b.ID))
}

// confirm returns the task if the hold has won it, and otherwise releases the hold.
func (s *Service) confirm(c *service.Call, staked model.Hold) (*api.Task, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	q := s.queue(c.Project.ID)
	task := q.task(staked.Task)
	won := slices.ContainsFunc(q.holds[staked.Task], func(h *hold) bool { return h.Value.ID == staked.ID && h.lapse == stands })
	// What came from the hub meanwhile may also have put another task before it.
	if !won || len(task.WaitsOn) > 0 {
		delete(s.offered, staked.ID)
		staked.Released = true
		return nil, s.env.Bus.Publish(c.Project.ID, kv.Holds.Put(staked))
	}
	c.OnAck = func(passedOn bool) {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.offered, staked.ID)
		if passedOn {
			s.env.Report(s.given.Set(staked.ID, true))
		}
	}
	for _, other := range q.tasks {
		if other.Holder == staked.Holder && other.ID != task.ID {
			c.Notice("%s also holds %s, which is not marked as done", staked.Holder, quoted(other.Name))
		}
	}
	if reason := s.deps.Gate.StaysHere(c.Project.ID, kv.Holds.Put(staked)); reason != "" && task.Owner != s.env.Owner {
		c.Notice("other hosts do not see that it is taken, and may take it too: %s", reason)
	}
	drafts := []model.Draft{event(staked.Holder, task, "taken")}
	if model.IsSession(staked.Holder) {
		drafts = append(drafts, kv.Bindings.Put(model.Binding{Task: task.ID, Session: staked.Holder}))
		task.Sessions = model.Union(task.Sessions, staked.Holder)
	}
	return &task, s.env.Bus.Publish(c.Project.ID, drafts...)
}

// Start releases this host's holds as they lapse.
func (s *Service) Start() {
	seen := map[string]uint64{}
	s.workers.OnChange(s.view, service.Burst, func() {
		for _, project := range s.view.Projects() {
			if revision := s.view.Revision(project, Kinds()...); revision != seen[project] {
				seen[project] = revision
				s.env.Report(s.releaseLapsed(project))
				s.env.Report(s.eraseStrayGoals(project))
			}
		}
	})
}

// Close stops the service.
func (s *Service) Close() { s.workers.Close() }

// Kinds are those of the facts that decide what Standing returns.
func Kinds() []model.Kind {
	return []model.Kind{
		model.KindTask, model.KindBinding, model.KindQueue, model.KindHold, model.KindSession, model.KindHost, model.KindTakeover,
	}
}

// releaseLapsed also tells each session that may still believe that it has its task.
func (s *Service) releaseLapsed(project string) error {
	isOpen := false
	kv.Holds.Each(s.view, project, func(h kv.Item[model.Hold]) { isOpen = isOpen || h.Own && !h.Value.Released })
	if !isOpen {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	q := s.queue(project)
	var drafts []model.Draft
	for id, holds := range q.holds {
		for _, h := range holds {
			if h.Own && h.lapse != stands && !s.offered[h.Value.ID] {
				drafts = append(drafts, s.release(h, q.task(id))...)
			}
		}
	}
	return s.env.Bus.Publish(project, drafts...)
}

func (s *Service) release(h *hold, task api.Task) []model.Draft {
	h.Value.Released = true
	drafts := []model.Draft{kv.Holds.Put(h.Value)}
	if h.lapse == ended || h.lapse == limited || h.lapse == takenOut {
		drafts = append(drafts, event(h.Value.Holder, task, "released"))
	}
	why := map[lapse]string{
		lost:     "your hold on it was provisional, and another reached the hub first",
		replaced: "it went back to the queue while this session or its host was away, and another took it",
		departed: "it went back to the queue when this host's membership ended",
		takenOut: "this session was taken out of it",
		ended:    "it went back to the queue when this session ended",
		limited:  "it went back to the queue when a usage limit stopped this session",
	}[h.lapse]
	if h.lapse == finished && task.Done && s.finishedElsewhere(h) {
		why = "it was finished on another host"
	}
	if why == "" || h.lapse == takenOut && !model.IsSession(h.Value.Holder) {
		return drafts
	}
	return append(drafts, kv.Messages.Put(model.Message{
		ID: text.Hash("lapse", h.Value.ID)[:12], From: model.NodeRef, To: h.Value.Holder, Sent: time.Now().UTC(),
		Text: LostTask(task.Name, task.Holder, why),
	}))
}

// finishedElsewhere reports whether another host took the hold's task as well, and has finished it.
func (s *Service) finishedElsewhere(h *hold) bool {
	task, _ := kv.Tasks.Get(s.view, h.Fact.Project, h.Value.Task)
	isRival := func(other model.Hold) bool { return other.Task == h.Value.Task && other.Holder != h.Value.Holder }
	return !task.Own && len(kv.Holds.Where(s.view, h.Fact.Project, isRival)) > 0
}
