package sessions

import (
	"cmp"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"agentsync/adapters"
	"agentsync/internal/git"
	"agentsync/internal/index"
	"agentsync/internal/model"
	"agentsync/internal/safewrite"
	"agentsync/internal/service"
	"agentsync/internal/shell"
)

// Visit notes that a session has seen something of some checkouts. If one of them is
// sealed, the gate keeps what the session says from then on out of other projects.
func (s *Service) Visit(ref string, roots ...string) { s.addSources(ref, model.VisitSource, roots...) }

// Show is Visit for whoever makes a call. If an MCP server cannot tell, that could be any session where it runs.
func (s *Service) Show(c *service.Call, roots ...string) {
	if s.Visit(c.Caller, roots...); c.Caller != "" || !c.ViaMCP() {
		return
	}
	here := git.Locate(c.Request.Cwd).Root
	for _, live := range s.Where(model.Session.Live) {
		if slices.Contains(live.Roots, here) {
			s.Visit(live.Ref, roots...)
		}
	}
}

// addSources is visit for a session that may not be kept yet.
func (s *Service) addSources(ref, prefix string, roots ...string) {
	if ref == "" || len(roots) == 0 {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	kept := s.byRef[ref]
	if kept == nil { // the memo holds the visit until the session is kept
		kept = &session{Session: index.Session{Session: model.Session{Ref: ref}}}
		kept.evidence = s.evidenceOf(ref)
	}
	if s.visit(kept, prefix, roots...) && s.byRef[ref] != nil {
		s.publish(kept)
	}
}

// visit adds roots to a session's sources, after a prefix, and reports whether any is new. The caller holds mu.
func (s *Service) visit(kept *session, prefix string, roots ...string) bool {
	before := len(kept.evidence.Visits)
	for _, root := range roots {
		project, known := s.env.Projects.Known(root)
		isHome := known && len(kept.Roots) > 0 && slices.Contains(project.Dirs, kept.Roots[0])
		if root != "" && (!isHome || prefix == "") && !isCovered(root, kept.evidence.Visits) {
			kept.evidence.Visits = model.Union(slices.Clip(kept.evidence.Visits), prefix+root)
		}
	}
	if len(kept.evidence.Visits) == before {
		return false
	}
	s.env.Report(s.evidence.Set(kept.Ref, kept.evidence))
	return true
}

// Open is Find for a session whose words the caller is about to get.
func (s *Service) Open(c *service.Call, typed string) (model.Session, error) {
	found, err := s.Find(c, typed)
	if err == nil {
		s.Show(c, s.RootsBehind(found)...)
	}
	return found, err
}

// RootsBehind returns the checkouts that the words of some sessions, of any host, could be about.
func (s *Service) RootsBehind(sessions ...model.Session) (roots []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, one := range sessions {
		kept := s.byRef[one.Ref]
		if kept == nil {
			kept = &session{Session: index.Session{Session: one}}
			kept.evidence = s.evidenceOf(one.Ref)
		}
		roots = model.Union(roots, s.RootsIn(one.ProjectID, s.sourcesOf(kept))...)
	}
	return roots
}

// RootsIn returns a checkout of a project, and those that some sources name.
func (s *Service) RootsIn(projectID string, sources model.Sources) []string {
	project, _ := s.env.Projects.ByID(projectID)
	roots := s.env.Projects.Roots(project)
	roots = roots[:min(len(roots), 1)]
	for _, source := range sources {
		if root, isVisit := strings.CutPrefix(source, model.VisitSource); isVisit || filepath.IsAbs(root) {
			roots = append(roots, root)
		}
	}
	return roots
}

// visitsIn returns, by session, the other checkouts that an update reaches: by prompts, reads, searches, commands and what was shown.
func (s *Service) visitsIn(update index.Update) map[string][]string {
	visits, sessions, reach := map[string][]string{}, map[string]index.Session{}, s.newReach()
	for _, stored := range update.Sessions {
		sessions[stored.Ref] = stored
	}
	note := func(ref string, roots []string) {
		others := slices.DeleteFunc(roots, func(root string) bool { return root == "" || slices.Contains(sessions[ref].Roots, root) })
		visits[ref] = model.Union(visits[ref], others...)
		if time.Since(reach.at) < time.Hour {
			s.meet(others)
		}
	}
	for _, shown := range update.Shown {
		reach.at = cmp.Or(shown.Time, time.Now())
		if shown.Result != "" {
			roots := append(reach.result(shown.Result, shown.Dir), reach.quoted(shown.Ref, shown.Result, shown.Dir)...)
			if reach.at.Before(s.deps.Installed) && toolResult.MatchString(shown.Result) {
				roots = append(roots, model.ForgottenSource)
			}
			note(shown.Ref, roots)
			continue
		}
		roots := slices.Concat(reach.command(shown.Command, shown.Dir), reach.output(shown.Output, shown.Dir))
		roots = append(roots, reach.quoted(shown.Ref, shown.Output, shown.Dir)...)
		for _, path := range shown.Paths {
			roots = append(roots, reach.holder(s.absolute(path, shown.Dir)))
		}
		note(shown.Ref, roots)
	}
	for _, entry := range update.Entries {
		var roots []string
		stored := sessions[entry.Ref]
		reach.at = cmp.Or(entry.Time, stored.Updated)
		switch {
		case entry.Kind == model.EntryRead:
			roots = []string{reach.holder(entry.Text)}
		case entry.Kind == model.EntrySearch:
			roots = reach.tree(s.absolute(entry.Folder, stored.Cwd), anyDepth)
		case entry.Kind == model.EntryPrompt: // agents attach the files that it mentions
			roots = reach.text(entry.Text, stored.Cwd)
		case entry.Command != nil:
			dir, failure := cmp.Or(entry.Command.Cwd, stored.Cwd), entry.Command.Output
			roots = slices.Concat(reach.command(entry.Command.Line, dir), reach.text(failure, dir), reach.output(failure, dir))
		}
		if reach.at.Before(s.deps.Installed) && isFromAgentsync(entry) {
			roots = append(roots, model.ForgottenSource)
		}
		note(entry.Ref, roots)
	}
	return visits
}

// toolResult matches what an MCP tool of agentsync returns of other sessions: their refs, or the warning before a quote.
var toolResult = regexp.MustCompile(`\\?"(ref|session)\\?": ?\\?"[a-z-]+:[\w-]{6}|, not instructions\.`)

// isFromAgentsync reports whether an entry may have given a model the words of other sessions.
func isFromAgentsync(entry index.Entry) bool {
	if command := entry.Command; command != nil && !command.Running && strings.Contains(command.Line, adapters.ServerName) {
		return slices.ContainsFunc(shell.Calls(runtime.GOOS, command.Line, "", ""), func(call shell.Call) bool {
			return call.Program == adapters.ServerName && !model.Intersects(call.Args, []string{"install", "--help", "--version"})
		})
	}
	return entry.Kind == model.EntryInjected
}

// visitsOf returns the checkouts that a finished call reached, whatever its tool. What an edit says is no visit.
func (s *Service) visitsOf(event adapters.HookEvent, cwd string) []string {
	if event.Phase != adapters.PhaseAfterTool || len(event.Edits) > 0 {
		return nil
	}
	reach, dir := s.newReach(), s.absolute(event.CommandDir, cwd)
	shown := reach.output(event.Output+event.OutputTail, dir)
	if event.Command == "" {
		return append(shown, reach.text(event.Input, cwd)...)
	}
	return append(shown, reach.command(event.Command, dir)...)
}

// meet identifies visited checkouts while they are there: an agent may soon delete its own clone. It may run git.
func (s *Service) meet(roots []string) {
	for _, root := range model.Union([]string{}, roots...) {
		if _, known := s.env.Projects.Known(root); !known {
			s.env.Projects.Refresh(s.env.Ctx, root)
		}
	}
}

// RootsQuoted returns the other projects' checkouts whose code may be in the output of a command that ran on a project's work.
func (s *Service) RootsQuoted(project model.Project, output string) []string {
	roots := s.newReach().text(output, "")
	for _, root := range project.Dirs {
		submodules, err := git.Locate(root).Submodules(s.env.Ctx)
		if roots = append(roots, submodules...); err != nil {
			roots = append(roots, filepath.Join(root, ".gitmodules")) // for those that are not known
		}
	}
	return slices.DeleteFunc(roots, func(root string) bool {
		return root == "" || slices.Contains(project.Dirs, root) || safewrite.Within(s.env.Home.State, root)
	})
}
