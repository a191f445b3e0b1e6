package sessions

import (
	"path/filepath"
	"slices"
	"strings"

	"agentsync/internal/git"
	"agentsync/internal/index"
	"agentsync/internal/model"
	"agentsync/internal/projects"
	"agentsync/internal/safewrite"
)

// sourcesOf pins the checkouts that a session has worked in, its own first, and those that it has seen. The caller holds mu.
func (s *Service) sourcesOf(kept *session) (sources model.Sources) {
	roots := slices.Concat(kept.Roots, kept.evidence.Visits)
	if kept.mayBeNested() {
		roots[0] = projects.PinUnknown(roots[0])
	}
	if s.orphans[kept.Ref] && len(kept.Roots) > 0 {
		roots = append(roots, projects.PinUnknown(kept.Roots[0]))
	}
	if !kept.Started.IsZero() && kept.evidence.Since.Sub(kept.Started) > model.Recent { // older steps are not followed
		roots = append(roots, model.VisitSource+model.ForgottenSource)
	}
	for _, source := range roots {
		root := strings.TrimPrefix(source, model.VisitSource)
		for _, pinned := range s.env.Projects.During(root, kept.Started, kept.Updated) {
			sources = model.Union(sources, strings.TrimSuffix(source, root)+pinned)
		}
	}
	return sources
}

// placed gives a session back to a nested checkout that it was in, where the index found only the one around that.
func (s *Service) placed(stored index.Session) index.Session {
	if len(stored.Roots) == 0 || !safewrite.Within(stored.Roots[0], stored.Cwd) {
		return stored
	}
	for dir := filepath.Clean(stored.Cwd); len(dir) > len(stored.Roots[0]); dir = filepath.Dir(dir) {
		if s.env.Projects.HistoryOf(s.env.Ctx, dir).HadRepository(stored.Started) {
			stored.Roots = model.Union([]string{dir}, stored.Roots[1:]...)
		}
	}
	return stored
}

// inherit gives a session the sources of the words that it began with: the folder that it has left, and the session that it was forked from.
func (s *Service) inherit(stored index.Session) {
	var roots []string
	if stored.Origin != "" {
		reach := s.newReach()
		reach.at = stored.Started
		roots = []string{reach.holder(stored.Origin)}
	}
	if stored.ForkedFrom != "" {
		parent, known, err := s.deps.Stores.Index.Session(s.env.Ctx, stored.ForkedFrom)
		s.env.Report(err)
		s.mu.Lock()
		s.orphans[stored.Ref] = !known
		s.mu.Unlock()
		roots = append(roots, parent.Roots...)
		s.Visit(stored.Ref, s.RootsBehind(model.Session{Ref: stored.ForkedFrom})...)
	}
	roots = slices.DeleteFunc(roots, func(root string) bool { return root == "" || slices.Contains(stored.Roots, root) })
	s.identifyRoots(roots)
	s.addSources(stored.Ref, "", roots...)
}

// mayBeNested reports whether a session's folder had gone from inside its checkout before the node saw it.
// It could have been any other repository, unless it is where the checkout's own work trees go.
func (s *session) mayBeNested() bool {
	if s.FolderSeen || !s.indexed() || !s.evidence.Hooked.IsZero() || len(s.Roots) == 0 {
		return false
	}
	below, inside := git.Place{Root: s.Roots[0]}.Rel(s.Cwd)
	return inside && below != "." && !strings.Contains(below, "worktrees/")
}
