package tasks

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/internal/sessions"
	"agentsync/internal/team"
	"agentsync/internal/team/sharing"
	"agentsync/kv"
)

// Deps are what the service uses.
type Deps struct {
	Sharing  *sharing.State
	Sessions *sessions.Service
	Gate     *team.Gate
	Order    *Order
}

// Service writes tasks and notes, and hands out the queue.
type Service struct {
	Board
	env     *service.Env
	deps    Deps
	workers *service.Workers
	given   kv.MemoTable[string, bool] // by a hold's id: its holder has had the brief

	mu      sync.Mutex      // held from reading the queue to publishing what follows from it
	offered map[string]bool // by a hold's id, while the call that takes it is open
}

// New makes the service.
func New(env *service.Env, deps Deps) *Service {
	return &Service{
		Board: NewBoard(env.View), env: env, deps: deps, workers: service.NewWorkers(env.Ctx),
		given: kv.NewMemoTable[string, bool](env.Memo, "given", model.RecordsKept), offered: map[string]bool{},
	}
}

// List returns the tasks of the caller's project.
func (s *Service) List(c *service.Call, args api.TaskListArgs) (api.TaskList, error) {
	all := s.Standing(c.Project.ID)
	if args.Ready {
		all = Ready(all)
	}
	return api.TaskList{Tasks: all}, nil
}

// Add makes or reopens a task, and binds the sessions named. With none it binds the caller, unless it queues the task.
func (s *Service) Add(c *service.Call, args api.TaskArgs) (api.Task, error) {
	project, name := c.Project.ID, strings.TrimSpace(args.Name)
	if err := model.CheckTaskName(name); err != nil {
		return api.Task{}, api.UsageError(err.Error())
	}
	refs, err := s.findSessions(c, args.Refs...)
	if err != nil {
		return api.Task{}, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	task, known := s.Named(project, name)
	if !known {
		task.Task = model.Task{ID: model.TaskID(name), Name: name, Owner: s.env.Owner, Created: time.Now().UTC()}
	}
	switch {
	case len(refs) > 0, args.Queues(), task.Queued && args.Goal != "":
	case c.Caller != "":
		refs = []string{c.Caller}
	case c.ViaMCP():
		return api.Task{}, service.ErrUnknownCaller("ref")
	}
	drafts := kv.Bind(task, refs...)
	var entry model.QueueEntry
	if args.Queues() || args.Goal != "" {
		if entry, err = s.entryFor(project, task, args); err != nil {
			return api.Task{}, err
		}
		if drafts = append(drafts, kv.Queue.Put(entry)); args.Goal != "" {
			s.deps.Gate.Written(c, drafts[len(drafts)-1:]...)
		}
	}
	if args.Queues() && (!task.Queued || task.Done) {
		drafts = append(drafts, event(c.Author(s.env), task, "queued"))
	}
	if !known {
		// A new task stays here with those before it, or other hosts would get it without its place in the queue.
		sources := s.deps.Gate.Written(c, model.Draft{})[0].In
		for _, earlier := range entry.After {
			sources = model.Union(sources, s.view.Sources(project, model.KindTask, earlier)...)
		}
		model.From(sources, drafts...)
	}
	if err := s.deps.Gate.PublishFor(c, s.env.Bus, project, drafts...); err != nil {
		return api.Task{}, err
	}
	if task.Done {
		c.Notice("%s was done, and is now open again", quoted(task.Name))
	}
	return s.StandingOf(project, task.ID), nil
}

func (s *Service) findSessions(c *service.Call, typed ...string) (refs []string, err error) {
	for _, ref := range typed {
		if strings.TrimSpace(ref) == "" {
			return nil, api.UsageError("a session's ref is empty")
		}
		session, err := s.deps.Sessions.Find(c, ref)
		if err != nil {
			return nil, err
		}
		refs = model.Union(refs, session.Ref)
	}
	return refs, nil
}

// Finish marks a task as done. Given no name, it takes the one that the caller holds.
func (s *Service) Finish(c *service.Call, args api.TaskArgs) (api.Task, error) {
	by := c.Author(s.env)
	if held := s.heldBy(c.Project.ID, by); args.Name == "" && len(held) == 1 {
		args.Name = held[0].ID
	}
	task, err := s.Pick(c, args.Name)
	if err != nil {
		return task, err
	}
	if len(task.WaitsOn) > 0 {
		c.Notice("it was to come after %s, which is not done", quoted(task.WaitsOn[0]))
	}
	wasDone := task.Done
	task.Done, task.WaitsOn = true, nil
	drafts := []model.Draft{kv.Tasks.Put(task.Task)}
	if !wasDone {
		drafts = append(drafts, event(by, task, "done"))
	}
	return task, s.deps.Gate.PublishFor(c, s.env.Bus, c.Project.ID, drafts...)
}

// heldBy returns the tasks that a session or person holds, the latest in the queue first.
func (s *Service) heldBy(project, ref string) []api.Task {
	held := model.Filter(s.Standing(project), func(task api.Task) bool { return ref != "" && task.Holder == ref })
	slices.SortFunc(held, func(a, b api.Task) int { return byNumber(b, a) })
	return held
}

// Remove takes the sessions named out of a task, or else removes the task.
func (s *Service) Remove(c *service.Call, args api.TaskArgs) (api.Task, error) {
	if err := model.CheckTaskName(args.Name); err != nil {
		return api.Task{}, api.UsageError(err.Error())
	}
	task, err := s.Find(c.Project.ID, args.Name)
	if err != nil {
		return task, err
	}
	var drafts []model.Draft
	leaving := task.Sessions
	if len(args.Refs) == 0 {
		task.Removed = true
		drafts = s.removal(c, task)
	} else if leaving, err = s.findMembers(c, task, args.Refs); err != nil {
		return task, err
	}
	for _, ref := range leaving {
		drafts = append(drafts, kv.Bindings.Put(model.Binding{Task: task.ID, Session: ref, Removed: true}))
	}
	task.Sessions = model.Filter(task.Sessions, func(ref string) bool { return !slices.Contains(leaving, ref) })
	return task, s.env.Bus.Publish(c.Project.ID, drafts...)
}

func (s *Service) removal(c *service.Call, task api.Task) []model.Draft {
	drafts := []model.Draft{kv.Tasks.Put(task.Task), event(c.Author(s.env), task, "removed")}
	if task.Queued || task.Goal != "" {
		drafts = append(drafts, kv.Queue.Put(model.QueueEntry{Task: task.ID, Removed: true}))
	}
	for _, later := range s.Open(c.Project.ID) {
		if slices.Contains(later.WaitsOnIDs, task.ID) {
			c.Notice("%s no longer waits on it", quoted(later.Name))
		}
	}
	return drafts
}

// findMembers also takes the full ref of a member that no store holds any more, and a person who holds the task.
func (s *Service) findMembers(c *service.Call, task api.Task, typed []string) ([]string, error) {
	members := slices.Clone(typed)
	for i, ref := range typed {
		if slices.Contains(task.Sessions, ref) || ref != "" && ref == s.StandingOf(c.Project.ID, task.ID).Holder {
			continue
		}
		found, err := s.findSessions(c, ref)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(task.Sessions, found[0]) {
			return nil, fmt.Errorf("%s is not in the task %q", found[0], task.Name)
		}
		members[i] = found[0]
	}
	return members, nil
}
