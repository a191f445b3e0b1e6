package sessions

import (
	"cmp"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"agentsync/adapters"
	"agentsync/internal/base/model"
	"agentsync/internal/base/repo"
	"agentsync/internal/core/githazard"
	"agentsync/internal/core/index"
	"agentsync/internal/service"
)

// Visit notes that a session has seen something of some checkouts. If one of them is
// sealed, the gate keeps what the session says from then on out of other projects.
func (s *Service) Visit(ref string, roots ...string) {
	if ref == "" || len(roots) == 0 {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	kept := s.byRef[ref]
	if kept == nil { // the memo holds the visit until the session is kept
		kept = &session{Session: index.Session{Session: model.Session{Ref: ref}}}
		kept.evidence, _ = s.evidence.Get(ref)
	}
	if s.visit(kept, roots...) && s.byRef[ref] != nil {
		s.publish(kept)
	}
}

// visit reports whether any of the roots is new. The caller holds mu.
func (s *Service) visit(kept *session, roots ...string) bool {
	before := len(kept.evidence.Visits)
	for _, root := range roots {
		project, known := s.env.Projects.Known(root)
		isHome := known && len(kept.Roots) > 0 && slices.Contains(project.Dirs, kept.Roots[0])
		if root != "" && !isHome {
			kept.evidence.Visits = model.Union(slices.Clip(kept.evidence.Visits), model.VisitSource+root)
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
		s.Visit(c.Caller, s.RootsBehind(found)...)
	}
	return found, err
}

// RootsBehind returns the checkouts that the words of some sessions, of any host, could be about.
func (s *Service) RootsBehind(sessions ...model.Session) (roots []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, one := range sessions {
		seen, _ := s.evidence.Get(one.Ref)
		roots = model.Union(roots, s.RootsIn(one.ProjectID, seen.Visits)...)
		if kept := s.byRef[one.Ref]; kept != nil {
			roots = model.Union(roots, kept.Roots...)
		}
	}
	return roots
}

// RootsIn returns a checkout of a project, and those that some sources name.
func (s *Service) RootsIn(projectID string, sources model.Sources) []string {
	project, _ := s.env.Projects.ByID(projectID)
	roots := slices.Clone(project.Dirs[:min(len(project.Dirs), 1)])
	for _, source := range sources {
		if root := strings.TrimPrefix(source, model.VisitSource); filepath.IsAbs(root) {
			roots = append(roots, root)
		}
	}
	return roots
}

// visitsIn returns, by session, the other checkouts that an update's prompts, reads, searches and commands name.
func (s *Service) visitsIn(update index.Update) map[string][]string {
	visits, sessions, rootsOf := map[string][]string{}, map[string]index.Session{}, s.rootFinder()
	for _, stored := range update.Sessions {
		sessions[stored.Ref] = stored
	}
	for _, entry := range update.Entries {
		var paths []string
		stored := sessions[entry.Ref]
		switch {
		case entry.Kind == model.EntryRead:
			paths = []string{entry.Text}
		case entry.Kind == model.EntrySearch:
			paths = []string{s.absolute(entry.Folder, stored.Cwd)}
		case entry.Kind == model.EntryPrompt: // agents attach the files that it mentions
			paths = s.pathsIn(entry.Text, stored.Cwd)
		case entry.Command != nil:
			paths = s.pathsOfCommand(entry.Command.Line, cmp.Or(entry.Command.Cwd, stored.Cwd))
		}
		others := slices.DeleteFunc(rootsOf(paths), func(root string) bool { return slices.Contains(stored.Roots, root) })
		visits[entry.Ref] = model.Union(visits[entry.Ref], others...)
	}
	return visits
}

// visitsOf returns the checkouts that a finished call names, whatever its tool. What an edit says is no visit.
func (s *Service) visitsOf(event adapters.HookEvent, cwd string) []string {
	if event.Phase != adapters.PhaseAfterTool || len(event.Edits) > 0 {
		return nil
	}
	paths := s.pathsIn(event.Input, cwd)
	if event.Command != "" {
		paths = s.pathsOfCommand(event.Command, s.absolute(event.CommandDir, cwd))
	}
	return s.rootFinder()(paths)
}

// writtenPath matches a path in any text, if it may lead out of the folder: bare, or whole between quotes.
var writtenPath = regexp.MustCompile(`"(` + pathStart + `[^"\n]*)"|'(` + pathStart + `[^'\n]*)'|(?:^|[\s"'@=(,\x60])(` + pathStart + `[^\s"'(),;\x60]*)`)

const pathStart = `(?:~|\.\.|[A-Za-z]:)?[/\\]`

func (s *Service) pathsIn(text, dir string) (paths []string) {
	for _, match := range writtenPath.FindAllStringSubmatch(text, -1) {
		paths = append(paths, s.absolute(cmp.Or(match[1:]...), dir))
	}
	return paths
}

func (s *Service) pathsOfCommand(line, dir string) []string {
	paths := append(s.pathsIn(line, dir), dir)
	for _, call := range githazard.Calls(runtime.GOOS, line, dir, "") {
		paths = append(paths, call.Dir)
		for _, argument := range call.Args {
			paths = append(paths, s.absolute(argument, call.Dir))
		}
	}
	return paths
}

func (s *Service) absolute(path, dir string) string {
	if rest, inHome := strings.CutPrefix(path, "~"); inHome {
		path = s.env.Vars["HOME"] + rest
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// rootFinder returns a function that lists the work trees which hold some paths.
// It spares the disk for those in a repository that is known, as nearly all are.
func (s *Service) rootFinder() func(paths []string) []string {
	holders := map[string]string{}
	for _, project := range s.env.Projects.All() {
		for _, root := range project.Dirs {
			if len(project.Keys.Roots) > 0 {
				holders[root] = root
			}
		}
	}
	holderOf := func(path string) string {
		for dir := path; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if root, looked := holders[dir]; root != "" || looked && dir == path {
				return root
			}
		}
		holders[path] = repositoryAt(path)
		return holders[path]
	}
	return func(paths []string) (roots []string) {
		for _, path := range model.Filter(paths, filepath.IsAbs) {
			if root := holderOf(path); root != "" {
				roots = model.Union(roots, root)
			}
		}
		return roots
	}
}

// repositoryAt returns the root of the work tree that holds a path, or "".
func repositoryAt(path string) string {
	if place := repo.Locate(path); place.InGit() {
		return place.Root
	}
	return ""
}
