package node

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agentsync/adapters"
	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/repo"
	"agentsync/internal/safewrite"
	"agentsync/internal/text"
)

func init() { route(api.Sync, (*node).sync) }

// scope is where a request stands and who makes it.
type scope struct {
	model.Project
	place  repo.Place // the checkout; zero for a project named from elsewhere
	cwd    string
	caller string // a session's ref, or ""
}

// enter brings the node up to date with the stores and the hub, and works out
// the request's project and caller. Every operation on sessions starts here.
func (n *node) enter(c *call) (scope, error) {
	n.agentsOf(c.Vars)
	n.tellDamage(c)
	if err := n.settle(c); err != nil {
		return scope{}, fmt.Errorf("read the agents' stores: %w", err)
	}
	if polling := n.stores.Polling(); polling != "" && !n.config.Node.Poll {
		c.notice("polling the agents' stores, since they cannot be watched: %s", polling)
	}
	n.reviewSessions()
	s := scope{caller: n.identify(c), cwd: c.Cwd}
	// An MCP server's own folder may have nothing to do with the session's.
	if session, known := n.localSession(s.caller); known && c.MCP != nil && session.Cwd != "" {
		s.cwd = session.Cwd
	}
	err := n.locate(c, &s)
	if err == nil {
		n.shareFirst(c, s.place)
		n.awaitHub(c, s.ID)
	}
	return s, err
}

// hugeBacklog is more of the stores than a first screen waits for.
const hugeBacklog = 256 << 20

// settle waits for the stores to be read. The reading belongs to the node, so
// that a client who gives up does not undo it.
func (n *node) settle(c *call) error {
	if c.Op != api.Overview.Name && c.Op != api.Glance.Name {
		return n.stores.Settle(n.ctx)
	}
	settled := make(chan error, 1)
	n.workers.Go(func() { settled <- n.stores.Settle(n.ctx) })
	for {
		select {
		case err := <-settled:
			return err
		case <-time.After(120 * time.Millisecond):
			if n.stores.Backlog() > hugeBacklog {
				c.notice("still %s, the latest first, so sessions may be missing; `agentsync list` waits for all", n.stores.Progress())
				return nil
			}
		}
	}
}

func (n *node) locate(c *call, s *scope) (err error) {
	s.cwd = safewrite.Resolve(s.cwd)
	if c.Project != "" {
		dir, err := n.projectFolder(c)
		if err != nil {
			return err
		}
		if here, known := n.projects.Known(repo.Locate(s.cwd).Root); !known || !slices.Contains(here.Dirs, dir) || isPath(c.Project) {
			s.cwd = dir
		}
	}
	s.place = n.placeOf(s.cwd)
	before, _ := n.projects.Known(s.place.Root)
	if s.Project, err = n.projects.Of(c.ctx, s.place); err != nil && s.ID == "" {
		return err
	}
	n.report(err)
	if before.ID == s.ID {
		return nil
	}
	// A checkout that is new, or newly named, may bring its siblings along.
	for _, root := range slices.Concat(before.Dirs, s.place.WorkTrees()) {
		if place := repo.Locate(root); place.Root == root {
			_, err := n.projects.Of(c.ctx, place)
			n.report(err)
		}
	}
	s.Project, _ = n.projects.ByID(s.ID)
	n.republishSessions()
	return n.stores.Place(c.ctx, s.place.Root)
}

// placeOf is repo.Locate, except that outside git a folder belongs to the
// nearest one above in which a recent session works.
func (n *node) placeOf(dir string) repo.Place {
	place := repo.Locate(dir)
	if place.InGit() {
		return place
	}
	var roots []string
	for _, s := range n.localSessions(anySession) {
		roots = append(roots, s.roots...)
	}
	if root, inside := rootHolding(roots, dir); inside && root != n.Vars["HOME"] && filepath.Dir(filepath.Dir(root)) != filepath.Dir(root) {
		return repo.Locate(root)
	}
	return place
}

func isPath(s string) bool { return strings.ContainsAny(s, `/\`) || s == "." || s == ".." }

// projectFolder finds the folder that --project means.
func (n *node) projectFolder(c *call) (string, error) {
	path := c.Project
	if !filepath.IsAbs(path) {
		path = filepath.Join(c.Cwd, path)
	}
	path = safewrite.Resolve(path)
	var named, names []string
	for _, project := range n.projects.All() {
		if len(project.Dirs) > 0 {
			if names = model.Union(names, project.Name); project.Name == c.Project || project.ID == c.Project {
				named = append(named, project.Dirs[max(slices.IndexFunc(project.Dirs, isFolder), 0)])
			}
		}
	}
	_, known := n.projects.Known(path)
	switch {
	case len(named) == 1:
		return named[0], nil
	case len(named) > 1:
		return "", fmt.Errorf("several projects are named %q; give a path: %s", c.Project, text.List(named, 10))
	case known || isFolder(path):
		return path, nil
	}
	slices.Sort(names)
	return "", fmt.Errorf("%q is neither a folder nor a known project (%s)", c.Project, cmp.Or(text.List(names, 10), "there are none yet"))
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// identify returns the calling session, if an agent can tell. When agents
// run inside one another, several can, and the one at work most lately wins.
func (n *node) identify(c *call) string {
	caller := adapters.Caller{Vars: c.Vars, Ancestors: c.Ancestors}
	if c.MCP != nil {
		caller.MCP, caller.Client, caller.Meta = true, c.MCP.Client, c.MCP.Meta
	}
	var best local
	for _, agent := range n.agentsOf(c.Vars) {
		identifier, ok := agent.Adapter.(adapters.Identifier)
		if !ok {
			continue
		}
		if id, known := identifier.Identify(caller); known && model.ValidRef(model.Ref(agent.Name, id)) {
			s, kept := n.localSession(model.Ref(agent.Name, id))
			if s.Ref = model.Ref(agent.Name, id); best.Ref == "" || kept && s.Updated.After(best.Updated) {
				best = s
			}
		}
	}
	return best.Ref
}

// author is the caller, or else the person at this host.
func (n *node) author(s scope) string { return cmp.Or(s.caller, n.person()) }

func (n *node) person() string { return model.Person(n.owner) }

// relative turns a path as the user typed it into one from the project's root.
// One that names nothing here is tried from the root, as alerts give it.
func (s scope) relative(typed string) (string, error) {
	path := filepath.FromSlash(typed)
	if !filepath.IsAbs(path) {
		path = filepath.Join(s.cwd, path)
		if _, err := os.Lstat(path); err != nil && filepath.IsLocal(typed) {
			if _, err := os.Lstat(s.place.Abs(typed)); err == nil {
				path = s.place.Abs(typed)
			}
		}
	}
	path = filepath.Join(safewrite.Resolve(filepath.Dir(path)), filepath.Base(path))
	root, inside := rootHolding(s.Dirs, path)
	if !inside || typed == "" {
		return "", fmt.Errorf("%q is outside the project %s", typed, s.Name)
	}
	rel, _ := repo.Place{Root: root}.Rel(path)
	return rel, nil
}

// inspect brings the records of a project's checkouts up to date.
func (n *node) inspect(c *call, project string, sweep bool, asked ...string) {
	checkouts := n.follow(project, asked...)
	n.catchUp(n.ctx, checkouts, sweep)
	for _, checkout := range checkouts {
		if notice, _ := checkout.notice.Load().(string); notice != "" {
			c.notice("%s", notice)
		}
	}
}

// activeProjects lists the ids of projects with a recent session, here or elsewhere.
func (n *node) activeProjects() []string {
	return slices.DeleteFunc(n.view.Projects(), func(id string) bool {
		_, known := n.projects.ByID(id)
		return !known
	})
}

func (n *node) sync(c *call, args api.SyncArgs) (api.Scope, error) {
	s, err := n.enter(c)
	if err != nil {
		return api.Scope{}, err
	}
	result := api.Scope{Project: s.ID, Names: map[string]string{}, Writer: n.bus.Writer(), Caller: s.caller}
	for _, project := range n.projects.All() {
		result.Names[project.ID] = project.Name
	}
	if args.All {
		result.Project = ""
		for _, project := range n.activeProjects() {
			n.inspect(c, project, args.Sweep)
		}
	} else {
		n.inspect(c, s.ID, args.Sweep, s.place.Root)
	}
	return result, nil
}
