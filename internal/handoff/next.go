package handoff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/internal/text"
	"agentsync/kv"
)

// Next takes the oldest ready task, and writes its brief.
func (s *Service) Next(c *service.Call, args api.NextTaskArgs) (result api.Assignment, err error) {
	budget := s.budget(c, args.Budget)
	if result.Task, err = s.deps.Tasks.Take(c, args.Session); err != nil {
		return result, err
	}
	left := model.Filter(s.deps.Tasks.Standing(c.Project.ID), func(task api.Task) bool { return task.Queued && !task.Done })
	result.Left = len(left)
	if result.Task == nil {
		result.Reason = whyNone(left)
		return result, nil
	}
	result.Brief, err = s.briefTaker(c, *result.Task, budget)
	return result, err
}

func whyNone(left []api.Task) string {
	if len(left) == 0 {
		return "the queue is empty"
	}
	var states []string
	for _, task := range slices.Backward(left) {
		switch name := text.Inline(task.Name, 60); {
		case task.Holder != "":
			states = append(states, name+" is held by "+model.ShortRef(task.Holder))
		case len(task.WaitsOn) > 0:
			states = append(states, name+" waits on "+text.Inline(task.WaitsOn[0], 60))
		}
	}
	return "no task is ready: " + cmp.Or(text.List(states, 5), "one has just come back, so ask again")
}

// briefTaker also gives the taker the changes and claims of the task's sessions that have ended.
func (s *Service) briefTaker(c *service.Call, task api.Task, budget api.Budget) (string, error) {
	holder := task.Holder
	task.Sessions = model.Filter(task.Sessions, func(ref string) bool { return ref != holder })
	about := subject{project: c.Project.ID, task: task}
	work, err := s.gatherFor(c, about, budget, false)
	if err != nil {
		return "", err
	}
	t := ticket{ID: text.NewID()[:8], Project: c.Project.ID, Task: task.ID}
	for _, part := range work.Parts {
		if part.State == model.StateEnded && slices.Contains(task.Sessions, part.Ref) {
			t.Predecessors = append(t.Predecessors, part.Ref)
		}
	}
	work.Preface = "You hold this task. Once it is finished, call session_task with done."
	if len(work.Parts) > 0 {
		work.Preface += " Another began it. " + s.whereIsWork(c, work.Parts, holder)
	}
	if task.Provisional {
		work.Preface += " The hold is provisional, as the hub has not confirmed it: you will be told if another came first."
	}
	if !model.IsSession(holder) { // the task passes to the session that is given the brief
		work.Preface += " " + t.stamp()
		if err := s.issue(t, ""); err != nil {
			return "", err
		}
	}
	brief, err := s.writeBrief(c, about, work, budget)
	if err == nil && model.IsSession(holder) && len(t.Predecessors) > 0 {
		err = s.handOver(t, holder)
	}
	return brief.Text, err
}

// tasksBefore gathers what the tasks that come before one have decided and changed.
func (s *Service) tasksBefore(c *service.Call, about subject) (before []Earlier, err error) {
	if len(about.task.After) == 0 {
		return nil, nil
	}
	for _, task := range s.board.All(about.project) {
		if !slices.Contains(about.task.After, task.Name) {
			continue
		}
		g := s.newGatherer(c, about.project, 1)
		if err := g.addAll(subject{task: task}); err != nil {
			return nil, err
		}
		before = append(before, Earlier{
			Name: task.Name, Done: task.Done, Files: Work{Parts: g.parts}.Files(),
			Where: s.whereIsWork(c, g.parts, cmp.Or(about.task.Holder, c.Caller)),
			Notes: s.board.Notes(about.project, func(note model.Note) bool {
				return note.Task == task.ID || note.Task == "" && slices.Contains(task.Sessions, note.Session)
			}),
		})
	}
	return before, nil
}

// whereIsWork tells a reader whether some sessions' work has landed, or how to get it.
func (s *Service) whereIsWork(c *service.Call, parts []Part, reader string) string {
	here := s.env.CheckoutID(c.Place.Root)
	if session, isLocal := s.deps.Sessions.Get(reader); isLocal && session.Checkout != "" {
		here = session.Checkout
	}
	var sentences []string
	for _, part := range slices.Backward(parts) {
		if len(part.Files) > 0 {
			landing := s.env.View.LandingOf(part.ProjectID, part.Checkout, part.Ref)
			sentences = model.Union(sentences, describeLanding(part, landing, here))
		}
	}
	return strings.Join(sentences, " ")
}

func describeLanding(part Part, landing kv.Landing, here string) string {
	target := text.Line(landing.Target.Name, 100)
	switch {
	case landing.Landed && part.Remote && landing.Target.IsLocal():
		return fmt.Sprintf("Its work has landed on %s on the host %s; pull it once that is pushed.", target, text.Line(part.Host, 60))
	case landing.Landed:
		return fmt.Sprintf("Its work has landed on %s: rebase if your branch lacks it.", target)
	case part.Checkout == here:
		return "Its work has not landed, and is in your checkout."
	case !landing.Known:
		return fmt.Sprintf("The checkout of %s is gone: look for its work on the target, or on the branch %s.",
			part.Handle, text.Inline(part.Branch, 100))
	}
	return fmt.Sprintf("Its work has not landed: get it with take_changes ref=%s.", part.Handle)
}
