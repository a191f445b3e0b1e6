package handoff

import (
	"errors"
	"fmt"
	"strings"

	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/internal/tasks"
)

// subject is what a brief is about: a task, or else a session.
type subject struct {
	project string
	task    api.Task
	session model.Session
}

// Brief writes what another agent needs to continue a task or a session.
func (s *Service) Brief(c *service.Call, args api.BriefArgs) (api.Brief, error) {
	budget := s.budget(c, args.Budget)
	about, err := s.findSubject(c, args.Ref)
	if err != nil {
		return api.Brief{}, err
	}
	work, err := s.gatherFor(c, about, budget, args.Guess)
	if err != nil {
		return api.Brief{}, err
	}
	return s.writeBrief(c, about, work, budget)
}

// findSubject takes a task's name, or any form of ref.
func (s *Service) findSubject(c *service.Call, typed string) (subject, error) {
	if task, known := s.board.Named(c.Project.ID, typed); known {
		return subject{project: c.Project.ID, task: task}, nil
	}
	session, err := s.deps.Sessions.Find(c, typed)
	_, misused := errors.AsType[api.UsageError](err)
	if err != nil && !misused && typed != "" && !strings.Contains(typed, ":") {
		err = fmt.Errorf("%w\nNo task is named %q either; %s", err, typed, tasks.Describe(s.board.All(c.Project.ID)))
	}
	return subject{project: session.ProjectID, session: session}, err
}

func (s *Service) budget(c *service.Call, typed string) api.Budget {
	budget, _ := api.ParseBudget(typed) // BriefArgs.Check has passed it
	if typed != api.AutoBudget {
		return budget
	}
	if receiver, _ := s.deps.Sessions.Get(c.Caller); receiver.ContextWindow > 0 {
		return api.BudgetForContext(receiver.ContextUsed, receiver.ContextWindow)
	}
	c.Notice("the budget is standard, since it is not known how much context the receiving session has left")
	return budget
}

func (s *Service) gatherFor(c *service.Call, about subject, budget api.Budget, guess bool) (Work, error) {
	latest := budget.Rounds()
	if guess {
		latest = 0
	}
	work, err := s.gather(c, about, latest)
	if err != nil {
		return work, err
	}
	work.Guess = guess
	work.Before, err = s.tasksBefore(c, about)
	return work, err
}

// writeBrief also saves the images that the brief names.
func (s *Service) writeBrief(c *service.Call, about subject, work Work, budget api.Budget) (api.Brief, error) {
	for _, part := range work.Parts {
		s.placeImages(part.Session, part.Transcript)
	}
	brief, err := WriteBrief(work, budget)
	if err != nil {
		return brief, api.UsageError(err.Error())
	}
	for _, part := range work.Parts {
		s.saveImages(c, part.Session, part.Transcript, func(path string) bool { return strings.Contains(brief.Text, path) })
	}
	return brief, s.noteBrief(c, about, work, brief.Text)
}
