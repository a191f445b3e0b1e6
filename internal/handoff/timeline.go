package handoff

import (
	"fmt"
	"slices"

	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/internal/text"
)

// ShowTask returns what has happened in a task.
func (s *Service) ShowTask(c *service.Call, args api.TaskArgs) (api.TaskDetail, error) {
	task, err := s.board.Pick(c, args.Name)
	if err != nil {
		return api.TaskDetail{}, err
	}
	task = s.deps.Tasks.StandingOf(c.Project.ID, task.ID)
	about := subject{project: c.Project.ID, task: task}
	work, err := s.gather(c, about, 1)
	s.deps.Sessions.Show(c, s.rootsBehind(about, work)...)
	detail := api.TaskDetail{
		Task: task, Files: work.Files(), Commits: work.Commits(), Missing: []string{},
		Notes: model.Filter(work.Notes, func(note model.Note) bool { return note.Task != "" || note.Session != "" }),
	}
	missing := func(part Part) (string, bool) { return part.Missing, part.Missing != "" }
	detail.Missing = append(detail.Missing, model.FilterMap(work.Parts, missing)...)
	detail.Timeline = timeline(detail, work.Parts)
	return detail, err
}

func timeline(detail api.TaskDetail, parts []Part) []api.Moment {
	moments := []api.Moment{{Time: detail.Task.Created, By: model.PersonPrefix + detail.Task.Owner, What: "added the task"}}
	for _, part := range parts {
		if part.Updated.IsZero() {
			continue
		}
		began := "began on " + part.Host
		if about := part.About(); about != "" {
			began += ": " + text.Inline(about, 80)
		}
		moments = append(moments, api.Moment{Time: part.Started, By: part.Ref, What: began})
		last := fmt.Sprintf("was last active, after %s; now %s", text.Count(part.Rounds, "round"), part.State)
		moments = append(moments, api.Moment{Time: part.Updated, By: part.Ref, What: last})
	}
	for _, commit := range slices.Backward(detail.Commits) {
		moments = append(moments, api.Moment{Time: commit.Time, What: "commit " + commit.ID})
	}
	for _, note := range detail.Notes {
		moments = append(moments, api.Moment{Time: note.Created, By: note.By, What: fmt.Sprintf("recorded %s note %s", note.Kind, note.ID)})
	}
	slices.SortStableFunc(moments, func(a, b api.Moment) int { return a.Time.Compare(b.Time) })
	return moments
}
