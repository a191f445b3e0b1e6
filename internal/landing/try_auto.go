package landing

import (
	"fmt"
	"slices"
	"time"

	"agentsync/internal/model"
	"agentsync/internal/service"
)

// restFactor keeps trials that nobody asked for to a quarter of the time.
const restFactor = 3

// scheduler runs trials by itself, one at a time, on one goroutine.
type scheduler struct {
	*Trials
	tried     map[string]string // by project: the version of the work that was last tried
	restUntil time.Time
}

func (s *scheduler) step() {
	for _, project := range s.deps.Checkouts.Projects() {
		check, _ := s.checks.get(project) // a command says what is wrong with the file
		if !check.Auto || time.Now().Before(s.restUntil) {
			continue
		}
		if err := s.tryIfDue(project); s.workers.Ctx.Err() == nil {
			s.env.Report(err)
		}
	}
}

func (s *scheduler) tryIfDue(project string) error {
	all := s.deps.Landing.Sources(project)
	ready := model.Filter(all, func(src Source) bool { return !src.Muted && !src.Working() })
	changed := model.Filter(ready, func(src Source) bool { return src.Version != "" })
	// The target is that of a checkout on this host, and by preference of one whose work is tried.
	candidates := slices.Concat(changed, all)
	here := slices.IndexFunc(candidates, func(src Source) bool { return src.Place.InGit() })
	if here < 0 || len(model.Filter(changed, Source.Live)) < 2 {
		return nil
	}
	c := &service.Call{Ctx: s.workers.Ctx, Project: model.Project{ID: project}, Place: candidates[here].Place}
	target, err := s.deps.Landing.Target(c.Ctx, c.Place)
	check, _ := s.checks.get(project)
	version := versionOf(fmt.Sprint(target.Commit, check, s.checks.options(project, check).Unset), ready)
	if version == s.tried[project] {
		return nil
	}
	s.tried[project] = version
	if err != nil {
		return err
	}
	began := time.Now()
	plan, err := s.plan(c, ready, atRest)
	if err == nil {
		_, err = s.run(plan, true)
	}
	s.restUntil = time.Now().Add(restFactor * time.Since(began))
	return err
}
