package sessions

import (
	"cmp"
	"context"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"agentsync/adapters"
	"agentsync/adapters/registry"
	"agentsync/internal/git"
	"agentsync/internal/index"
	"agentsync/internal/model"
	"agentsync/internal/proc"
)

// ObserveHook takes a hook as evidence of its session, which may be new. Cwd is
// where the hook ran, and vars are its variables.
func (s *Service) ObserveHook(agent string, event adapters.HookEvent, cwd string, vars map[string]string) Local {
	ref := model.Ref(agent, event.Thread.Session)
	stored := index.Session{Session: model.Session{Ref: ref}}
	known, _ := s.Get(ref)
	if len(known.Roots) == 0 {
		stored = s.lookUp(agent, event.Thread.Session, cwd)
	}
	s.noteQuotes(ref, event, cwd)
	visited, movedTo := s.visitsOf(event, cwd), ""
	if cwd != cmp.Or(stored.Cwd, known.Cwd) {
		movedTo = repositoryAt(cwd)
	}
	if event.Phase == adapters.PhasePrompt && movedTo != "" {
		s.identifyRoots([]string{movedTo})
	}
	defer s.meet(visited) // last, since git may be slow
	if event.MovedFrom != "" {
		from := model.Ref(agent, event.MovedFrom)
		s.beginMove(from, ref)
		defer s.finishMove(from, ref)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	kept := s.byRef[ref]
	if kept == nil || len(kept.Roots) == 0 {
		kept = s.keep(stored)
	}
	if event.Phase == adapters.PhaseBeforeTool && kept.evidence.probe.State == "" && kept.wentOn() {
		kept.calls.endWaits(kept.Updated)
	}
	if kept.calls.observe(event, time.Now()); event.Phase == adapters.PhaseWaiting {
		kept.calls.noteProcesses(proc.All())
	}
	if kept.evidence.Hook(event, time.Now()) || len(kept.calls.waiting) > 0 {
		s.env.Report(s.evidence.Set(ref, kept.evidence))
	}
	s.visit(kept, model.VisitSource, append(visited, movedTo)...)
	if event.Phase == adapters.PhasePrompt { // what is typed there was written in it, and not just seen
		s.visit(kept, "", movedTo)
	}
	kept.vars = vars
	s.followProcess(kept, event)
	s.calls.observe(ref, event, time.Now())
	s.publish(kept)
	return kept.local()
}

// lookUp returns what the index has of a session, or else a new one in cwd.
func (s *Service) lookUp(agent, id, cwd string) index.Session {
	ref, now := model.Ref(agent, id), time.Now().UTC()
	stored, known, err := s.deps.Stores.Index.Session(s.env.Ctx, ref)
	s.env.Report(err)
	if !known {
		stored.Session = model.Session{Ref: ref, Agent: agent, ID: id, Started: now, Updated: now}
	}
	if len(stored.Roots) == 0 && filepath.IsAbs(cwd) {
		stored.Cwd, stored.Roots = cwd, []string{git.Locate(cwd).Root}
	}
	stored = s.identify(stored)
	s.inherit(stored)
	return stored
}

// varsOf returns the variables of a session's hooks, or else the node's own.
func (s *Service) varsOf(ref string) map[string]string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if kept := s.byRef[ref]; kept != nil && kept.vars != nil {
		return kept.vars
	}
	return s.env.Vars
}

// AgentOf returns a session's agent as its hooks find it. An unknown one has no adapter.
func (s *Service) AgentOf(ref string) registry.Agent {
	name, _, _ := strings.Cut(ref, ":")
	agent, _ := s.deps.Stores.AgentNamed(s.varsOf(ref), name)
	return agent
}

// AgentCommand prepares an agent's own program to run against a session's store.
func (s *Service) AgentCommand(ctx context.Context, ref string, arguments []string) *exec.Cmd {
	arguments = proc.WithoutShim(runtime.GOOS, arguments)
	cmd := exec.CommandContext(ctx, arguments[0], arguments[1:]...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = s.env.Home.State, os.Environ(), time.Second
	own, _ := s.AgentOf(ref).ProgramVars()
	vars := registry.Locations(s.varsOf(ref))
	maps.Copy(vars, own)
	for name, value := range vars {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return cmd
}
