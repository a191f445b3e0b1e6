package sessions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agentsync/adapters"
	"agentsync/internal/git"
	"agentsync/internal/index"
	"agentsync/internal/model"
	"agentsync/internal/safewrite"
	"agentsync/internal/service"
	"agentsync/internal/text"
)

// Scope works out who makes a call, and in which project and checkout.
func (s *Service) Scope(c *service.Call) error {
	s.Review()
	c.Caller, c.Cwd = s.Identify(c), c.Request.Cwd
	// An MCP server's own folder may have nothing to do with the session's.
	if caller, _ := s.Get(c.Caller); c.ViaMCP() && caller.Cwd != "" {
		c.Cwd = caller.Cwd
	}
	err := s.Locate(c, c.Request.Project)
	if c.Place.InGit() {
		s.Show(c, c.Place.Root)
	} else if err == nil && c.ViaMCP() && c.Caller == "" && c.Request.Project == "" {
		c.Notice("this call is about %s, where the server started, which is in no git repository. "+
			"If your project is elsewhere, pass project where a tool takes it, or run agentsync there in a shell", c.Cwd)
	}
	return err
}

// Identify returns the calling session, if an agent can tell. When agents
// run inside one another, several can, and the one at work most lately wins.
func (s *Service) Identify(c *service.Call) string {
	caller := callerOf(c)
	var best string
	var bestUpdated time.Time
	for _, agent := range s.deps.Stores.AgentsOf(c.Request.Vars) {
		identifier, ok := agent.Adapter.(adapters.Identifier)
		if !ok {
			continue
		}
		id, known := identifier.Identify(caller)
		ref := model.Ref(agent.Name, id)
		if !known || !model.ValidRef(ref) {
			continue
		}
		if candidate, _ := s.Get(ref); best == "" || candidate.Updated.After(bestUpdated) {
			best, bestUpdated = ref, candidate.Updated
		}
	}
	if mcp := c.Request.MCP; best == "" && mcp != nil {
		return s.calls.caller(mcp.ToolCall, mcp.CallID)
	}
	return best
}

func callerOf(c *service.Call) adapters.Caller {
	caller := adapters.Caller{Vars: c.Request.Vars, Ancestors: c.Request.Ancestors}
	if mcp := c.Request.MCP; mcp != nil {
		caller.MCP, caller.Client, caller.Meta = true, mcp.Client, mcp.Meta
	}
	return caller
}

// Locate sets a call's project and checkout: those named, as --project does, or else those of its folder.
func (s *Service) Locate(c *service.Call, named string) (err error) {
	registry := s.env.Projects
	c.Cwd = safewrite.Resolve(c.Cwd)
	if named != "" {
		dir, err := s.projectFolder(c.Request.Cwd, named)
		if err != nil {
			return err
		}
		if here, _ := registry.Known(git.Locate(c.Cwd).Root); !slices.Contains(here.Dirs, dir) || IsPath(named) {
			c.Cwd = dir
		}
	}
	c.Place = s.placeOf(c.Cwd)
	before, _ := registry.Known(c.Place.Root)
	c.Project, err = registry.Of(c.Ctx, c.Place)
	if err != nil && c.Project.ID == "" {
		return err
	}
	s.env.Report(err)
	if before.ID != c.Project.ID {
		// A checkout that is new, or newly named, may bring its siblings along.
		siblings, err := c.Place.WorkTrees(c.Ctx)
		s.env.Report(err) // those that are left out are identified when they are followed
		s.reidentify(c.Ctx, slices.Concat(before.Dirs, siblings))
		c.Project, _ = registry.ByID(c.Project.ID)
	}
	return s.placeFolders(c)
}

func (s *Service) reidentify(ctx context.Context, roots []string) {
	for _, root := range roots {
		if place := git.Locate(root); place.Root == root {
			_, err := s.env.Projects.Of(ctx, place)
			s.env.Report(err)
		}
	}
	s.republish()
}

// placeFolders tells the index of the folders in which a session of the project
// may have begun: its checkouts, and those from the caller's up to the root.
func (s *Service) placeFolders(c *service.Call) error {
	folders := slices.Clone(c.Project.Dirs)
	for dir := c.Cwd; dir != c.Place.Root && safewrite.Within(c.Place.Root, dir); dir = filepath.Dir(dir) {
		folders = append(folders, dir)
	}
	err := s.deps.Stores.Reader.Place(c.Ctx, folders...)
	if errors.Is(err, index.ErrRemotesUnknown) {
		c.Notice("%v", err)
		return nil
	}
	return err
}

// placeOf is git.Locate, except that outside git a folder belongs to the
// nearest one above in which a recent session works.
func (s *Service) placeOf(dir string) git.Place {
	place := git.Locate(dir)
	if place.InGit() {
		return place
	}
	var roots []string
	for _, recent := range s.All() {
		roots = append(roots, recent.Roots...)
	}
	root, inside := git.RootHolding(roots, dir)
	nearTop := filepath.Dir(filepath.Dir(root)) == filepath.Dir(root)
	if inside && root != s.env.Vars["HOME"] && !nearTop {
		return git.Locate(root)
	}
	return place
}

// IsPath reports whether what a user typed is a path, and not a name.
func IsPath(typed string) bool {
	return strings.ContainsAny(typed, `/\`) || typed == "." || typed == ".."
}

// projectFolder finds the folder that a project's name, id or path means.
func (s *Service) projectFolder(cwd, typed string) (string, error) {
	path := typed
	if !filepath.IsAbs(path) {
		path = filepath.Join(cwd, path)
	}
	path = safewrite.Resolve(path)
	var matches, names []string
	for _, project := range s.env.Projects.All() {
		if len(project.Dirs) == 0 {
			continue
		}
		names = model.Union(names, project.Name)
		if project.Name == typed || project.ID == typed {
			matches = append(matches, project.Dirs[max(slices.IndexFunc(project.Dirs, git.IsFolder), 0)])
		}
	}
	_, known := s.env.Projects.Known(path)
	switch {
	case len(matches) == 1:
		return matches[0], nil
	case len(matches) > 1:
		return "", fmt.Errorf("several projects are named %q; give a path: %s", typed, text.List(matches, 10))
	case known || git.IsFolder(path):
		return path, nil
	}
	slices.Sort(names)
	return "", fmt.Errorf("%q is neither a folder nor a known project (%s)", typed, cmp.Or(text.List(names, 10), "there are none yet"))
}
