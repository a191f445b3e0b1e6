package handoff

import (
	"cmp"
	"slices"

	"agentsync/adapters"
	"agentsync/internal/api"
	"agentsync/internal/git"
	"agentsync/internal/model"
	"agentsync/internal/service"
)

// Resume writes a brief, and hands the work to the caller or to the session that will get the brief.
func (s *Service) Resume(c *service.Call, args api.ResumeArgs) (result api.Resumption, err error) {
	budget := s.budget(c, args.Budget)
	launcher, err := s.launcher(c, args.In)
	if err != nil {
		return result, err
	}
	about, err := s.findResumed(c, args.Ref)
	if err != nil {
		return result, err
	}
	work, err := s.gatherFor(c, about, budget, args.Guess)
	if err != nil {
		return result, err
	}
	result = api.Resumption{Task: about.task.Name, Sessions: model.NonNil(refsOf(work.Parts, nil))}
	result.Dir = s.workingDir(c, about.project, work.Parts)
	if args.Apply {
		if err := s.bringChanges(c, work.Parts); err != nil {
			return result, err
		}
		result.Dir = c.Place.Root
	}
	if launcher == nil {
		result.Successor = c.Caller
	}
	t := s.addressTo(c, &work, about, result.Successor)
	if result.Brief, err = s.writeBrief(c, about, work, budget); err != nil {
		return result, err
	}
	if result.Successor != "" {
		return result, s.handOver(t, result.Successor)
	}
	if launcher != nil {
		result.Launch = launcher.Launch(result.Text)
	}
	started := args.In
	result.Reopen = s.reopening(c, work.Parts, args.In)
	if result.Reopen != nil {
		started = work.Parts[len(work.Parts)-1].Agent
	}
	agent, _ := s.deps.Stores.AgentNamed(c.Request.Vars, started) // with none, there are no variables
	result.Vars, _ = agent.ProgramVars()
	t.Issuer = c.Caller
	return result, s.issue(t, args.In)
}

// addressTo fits the work to its successor, who is "" if it does not exist yet, and returns the ticket for it.
func (s *Service) addressTo(c *service.Call, work *Work, about subject, successor string) ticket {
	if len(work.Parts) > 1 { // the caller knows its own part
		work.Parts = slices.DeleteFunc(work.Parts, func(part Part) bool { return part.Ref == successor })
	}
	t := s.newTicket(c, about, work.Parts, successor)
	isOutsider := func(ref string) bool { return ref != successor && !slices.Contains(t.Predecessors, ref) }
	work.Conflicts = model.Filter(work.Conflicts, func(conflict model.Conflict) bool {
		return slices.ContainsFunc(conflict.Sessions, isOutsider)
	})
	work.Preface = "Continue this work."
	if successor == "" {
		work.Preface += " " + t.stamp()
	}
	return t
}

// findResumed takes, when nothing is named, the only open task or else the only
// other session. Either way it says so.
func (s *Service) findResumed(c *service.Call, typed string) (subject, error) {
	if typed != "" || len(s.board.Open(c.Project.ID)) == 0 {
		return s.findSubject(c, typed)
	}
	task, err := s.board.Pick(c, "")
	return subject{project: c.Project.ID, task: task}, err
}

// launcher returns nil if no agent is named.
func (s *Service) launcher(c *service.Call, name string) (adapters.Launcher, error) {
	if name == "" {
		return nil, nil
	}
	agent, err := s.deps.Stores.AgentNamed(c.Request.Vars, name)
	if err != nil {
		return nil, err
	}
	if launcher := agent.Launcher(); launcher != nil {
		return launcher, nil
	}
	return nil, api.Usagef("%s cannot be started from a terminal; "+
		"run `agentsync resume` without --in, and paste what it prints", agent.Info().Title)
}

// reopening returns the agent's own resume of the latest session, if that is
// on this host and of the agent wanted.
func (s *Service) reopening(c *service.Call, parts []Part, wanted string) []string {
	if len(parts) == 0 {
		return nil
	}
	latest := parts[len(parts)-1]
	agent, _ := s.deps.Stores.AgentNamed(c.Request.Vars, latest.Agent)
	_, runnable := agent.ProgramVars()
	if launcher, ok := agent.Adapter.(adapters.Launcher); ok && runnable && !latest.Remote && cmp.Or(wanted, latest.Agent) == latest.Agent {
		return launcher.Resume(latest.ID)
	}
	return nil
}

// workingDir is the folder of the latest session that has one on this host,
// since uncommitted changes are there; or else a checkout of the project.
func (s *Service) workingDir(c *service.Call, project string, parts []Part) string {
	for _, part := range slices.Backward(parts) {
		if !part.Remote && git.IsFolder(part.Cwd) {
			return part.Cwd
		}
	}
	known, _ := s.env.Projects.ByID(project)
	if i := slices.IndexFunc(known.Dirs, git.IsFolder); i >= 0 && project != c.Project.ID {
		return known.Dirs[i]
	}
	return c.Cwd
}
