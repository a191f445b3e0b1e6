package tasks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/internal/text"
	"agentsync/kv"
)

// resolve turns what was typed into a wait.
func (s *Waits) resolve(c *service.Call, args api.WaitArgs) (model.Wait, error) {
	ref, err := s.deps.Sessions.Speaking(c, args.Session)
	if err != nil {
		return model.Wait{}, err
	}
	_, isLocal := s.deps.Sessions.Get(ref)
	switch {
	case args.Notify && ref == "" && c.ViaMCP():
		return model.Wait{}, service.ErrUnknownCaller("sessionId")
	case args.Notify && !isLocal:
		return model.Wait{}, api.UsageError("only a session of this host can be woken; name one with --session")
	}
	wait := model.Wait{
		ID: text.NewID(), Session: cmp.Or(ref, s.env.Person()), Kind: args.What, Notify: args.Notify,
		Since: time.Now().UTC(), Until: args.Until,
	}
	if err := s.findSubject(c, &wait, strings.TrimSpace(args.Name)); err != nil {
		return wait, err
	}
	if wait.Notify { // to ask twice is to be woken once
		wait.ID = text.Hash(c.Project.ID, wait.Session, string(wait.Kind), wait.Subject, wait.Name)
	}
	return wait, nil
}

func (s *Waits) findSubject(c *service.Call, wait *model.Wait, typed string) (err error) {
	switch wait.Kind {
	case model.WaitTask:
		wait.Subject, err = s.findTask(c.Project.ID, typed)
	case model.WaitIdle:
		var session model.Session
		session, err = s.deps.Sessions.Find(c, typed)
		wait.Subject = session.Ref
		if err == nil && session.ProjectID != "" {
			c.Project.ID = session.ProjectID
		}
	case model.WaitLanded:
		err = s.findWork(c, wait, typed)
	case model.WaitFree:
		wait.Name, err = Pattern(c, typed)
		if err == nil {
			err = model.CheckPatterns([]string{wait.Name})
		}
	case model.WaitReply:
		wait.Subject, err = s.findQuestions(c, typed)
	case model.WaitReady:
	}
	return err
}

// findTask also finds one that was removed, which is no mistake of the caller's.
func (s *Waits) findTask(project, typed string) (string, error) {
	if task, known := kv.Tasks.Get(s.env.View, project, model.TaskID(typed)); known {
		return task.Value.ID, nil
	}
	task, err := NewBoard(s.env.View).Find(project, typed)
	return task.ID, err
}

func (s *Waits) findWork(c *service.Call, wait *model.Wait, typed string) error {
	if !c.Place.InGit() {
		return fmt.Errorf("%s is not in git, so nothing lands in it", c.Project.Name)
	}
	s.deps.Checkouts.InspectHere(c, true)
	source, err := s.deps.Landing.Find(c, typed)
	if err != nil {
		return err
	}
	wait.Subject, wait.Name = source.Checkout, source.Branch
	if !slices.ContainsFunc(source.Changes, isUncommitted) {
		wait.Commit = source.Head
	}
	return nil
}

func isUncommitted(change model.Change) bool {
	for step := range change.Parts() {
		if step.Commit == "" {
			return true
		}
	}
	return false
}

// findQuestions takes ids with commas between them, as a broadcast has one for each recipient.
func (s *Waits) findQuestions(c *service.Call, typed string) (string, error) {
	var ids []string
	for prefix := range strings.SplitSeq(typed, ",") {
		question, err := s.deps.Mail.Find(prefix)
		if err != nil {
			return "", err
		}
		ids, c.Project.ID = append(ids, question.Value.ID), question.Fact.Project
	}
	return strings.Join(ids, ","), nil
}
