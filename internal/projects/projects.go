// Package projects remembers which project each checkout belongs to. Notes
// and tasks are kept under a project's id, so the id must outlast a first
// commit, a new remote and a deleted work tree.
package projects

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"agentsync/internal/git"
	"agentsync/internal/model"
	"agentsync/internal/safewrite"
	"agentsync/internal/text"
)

// Registry is the list of projects, kept in one file.
type Registry struct {
	path  string
	guard *safewrite.Guard

	savedMu sync.Mutex
	saved   saved
}

type saved struct {
	Projects []model.Project `json:"projects"`
	// Stamps holds, by root, the state of the repository when it was identified.
	// A root on which git failed has none.
	Stamps map[string]string `json:"stamps"`
	// Repositories holds each root's own. It outlasts the folder, as the facts from there do.
	Repositories map[string]Tenant `json:"repositories"`
	// Former holds, by root, those that were there before it, the oldest first.
	Former map[string][]Tenant `json:"former,omitempty"`
}

// Open loads the registry. A damaged file is set aside: most ids follow from
// the repositories, and come out the same again.
func Open(path string, guard *safewrite.Guard) (*Registry, error) {
	r := &Registry{path: path, guard: guard}
	if err := safewrite.ReadJSON(path, &r.saved); safewrite.IsDamaged(err) {
		r.saved = saved{}
		if err := safewrite.SetAside(path); err != nil {
			return nil, fmt.Errorf("set the damaged list of projects aside: %w", err)
		}
	} else if err != nil {
		return nil, err
	}
	if r.saved.Stamps == nil {
		r.saved.Stamps = map[string]string{}
	}
	if r.saved.Repositories == nil {
		r.saved.Repositories = map[string]Tenant{}
	}
	if r.saved.Former == nil {
		r.saved.Former = map[string][]Tenant{}
	}
	r.retryUnidentified(context.Background(), "")
	return r, nil
}

// All returns every known project.
func (r *Registry) All() []model.Project {
	r.savedMu.Lock()
	defer r.savedMu.Unlock()
	return slices.Clone(r.saved.Projects)
}

// ByID returns the project with that id.
func (r *Registry) ByID(id string) (model.Project, bool) {
	r.savedMu.Lock()
	defer r.savedMu.Unlock()
	return model.Find(r.saved.Projects, func(p model.Project) bool { return p.ID == id })
}

// Lookalikes returns the other projects that have a root commit in common with one, and a
// checkout that exists. Where either has been given a name, the user has already decided.
func (r *Registry) Lookalikes(project model.Project) []model.Project {
	return model.Filter(r.All(), func(other model.Project) bool {
		return other.ID != project.ID && other.Keys.Named == "" && project.Keys.Named == "" &&
			model.Intersects(other.Keys.Roots, project.Keys.Roots) && slices.ContainsFunc(other.Dirs, git.IsFolder)
	})
}

// Known returns the project that a root, pinned or not, was last seen to belong to.
func (r *Registry) Known(root string) (model.Project, bool) {
	r.savedMu.Lock()
	defer r.savedMu.Unlock()
	project, _, _ := r.tenant(root)
	return project, project.ID != ""
}

func (r *Registry) holding(root string) (model.Project, bool) {
	return model.Find(r.saved.Projects, func(p model.Project) bool { return slices.Contains(p.Dirs, root) })
}

// Of returns the project of a place, asking git only if the place has changed.
// With an error the project is still right, but was not saved.
func (r *Registry) Of(ctx context.Context, place git.Place) (model.Project, error) {
	r.savedMu.Lock()
	former, known := r.holding(place.Root)
	unchanged := r.saved.Stamps[place.Root] == stampOf(place, former.Keys)
	isReplaced := !place.InGit() && r.isReplaced(place)
	r.savedMu.Unlock()
	if known && (unchanged || !place.InGit()) && !isReplaced {
		if unchanged && (place.InGit() || git.IsFolder(place.Root)) {
			r.see(place.Root)
		}
		return former, nil
	}
	if known {
		r.retryUnidentified(ctx, place.Root)
	}
	return r.identify(ctx, place)
}

// retryUnidentified asks git again about the checkouts of projects that have no
// root commit, since git may have failed when they were first seen.
func (r *Registry) retryUnidentified(ctx context.Context, except string) {
	for _, project := range r.All() {
		if len(project.Keys.Roots) > 0 {
			continue
		}
		for _, root := range project.Dirs {
			place := git.Locate(root)
			r.savedMu.Lock()
			current := r.saved.Stamps[root] == stampOf(place, project.Keys)
			r.savedMu.Unlock()
			if root != except && place.Root == root && place.InGit() && !current {
				_, _ = r.identify(ctx, place) // what was not saved is worked out again
			}
		}
	}
}

func (r *Registry) identify(ctx context.Context, place git.Place) (model.Project, error) {
	r.savedMu.Lock()
	former, known := r.holding(place.Root)
	roots, isReplaced := r.saved.Repositories[place.Root].Keys.Roots, r.isReplaced(place)
	r.savedMu.Unlock()
	asked := stampOf(place, model.ProjectKeys{})
	name, repository, gitErr := place.Identity(ctx, roots)
	keys := repository.Keys
	var siblings []string
	if gitErr == nil {
		siblings, gitErr = place.WorkTrees(ctx)
	}
	// Git's failure is no error here: following the checkout tells the user of it.
	if ctx.Err() != nil || gitErr != nil && known && !isReplaced {
		return former, ctx.Err()
	}
	r.savedMu.Lock()
	defer r.savedMu.Unlock()
	project := r.choose(place, siblings, keys)
	if project.Name == "" || len(project.Keys.Remotes) == 0 && len(keys.Remotes) > 0 {
		project.Name = name
	}
	project.Keys = project.Keys.With(keys)
	project.Dirs = model.Union(slices.Clone(project.Dirs), place.Root)
	if gitErr == nil {
		r.admit(place, repository, project.ID)
		r.saved.Stamps[place.Root] = stampSince(asked, place, project.Keys)
	} else if isReplaced { // with no keys, it has only such consent as was given in this very repository
		r.admit(place, place.Describe(), project.ID)
	}
	return project, r.store(project, place.Root)
}

// stampOf includes HEAD only while the project waits for its first commit.
// The words tell it from the stamps of the first format, which had no repositories.
func stampOf(place git.Place, keys model.ProjectKeys) string {
	if place.InGit() && len(keys.Roots) == 0 {
		return "empty " + place.ConfigStamp() + place.HeadStamp()
	}
	if place.InGit() {
		return "whole " + place.ConfigStamp()
	}
	return ""
}

// stampSince is stampOf once git has answered. If the place has changed since it was asked, the stamp matches no other.
func stampSince(asked string, place git.Place, keys model.ProjectKeys) string {
	if asked != stampOf(place, model.ProjectKeys{}) {
		return "changing"
	}
	return stampOf(place, keys)
}

func (r *Registry) choose(place git.Place, siblings []string, keys model.ProjectKeys) model.Project {
	// The same folder or repository stays in its project, unless it was given
	// a name or now holds another history, or none.
	continues := func(p model.Project) bool {
		sameHistory := len(p.Keys.Roots) == 0 || len(keys.Roots) == 0 || model.Intersects(p.Keys.Roots, keys.Roots)
		isGivenAway := !place.InGit() && r.isReplaced(place)
		return p.Keys.Named == keys.Named && sameHistory && !isGivenAway && sharesRepository(p, place, siblings)
	}
	matches := func(p model.Project) bool { return p.Keys.Matches(keys) }
	for _, test := range []func(model.Project) bool{
		func(p model.Project) bool { return matches(p) && continues(p) }, matches, continues,
	} {
		if project, ok := model.Find(r.saved.Projects, test); ok {
			return project
		}
	}
	id := cmp.Or(keys.Named, first(keys.Remotes))
	if id == "" {
		id = text.Hash(cmp.Or(first(keys.Roots), place.Root))
	}
	if _, taken := model.Find(r.saved.Projects, func(p model.Project) bool { return p.ID == id }); taken {
		id = text.NewID()
	}
	return model.Project{ID: id}
}

func sharesRepository(project model.Project, place git.Place, siblings []string) bool {
	return slices.ContainsFunc(project.Dirs, func(dir string) bool {
		return dir == place.Root || filepath.Join(dir, ".git") == place.CommonDir
	}) || model.Intersects(project.Dirs, siblings)
}

func first(list []string) string {
	if len(list) == 0 {
		return ""
	}
	return list[0]
}

// store saves project as the only one that holds root.
func (r *Registry) store(project model.Project, root string) error {
	projects := []model.Project{project}
	for _, other := range r.saved.Projects {
		if other.ID != project.ID {
			other.Dirs = slices.DeleteFunc(slices.Clone(other.Dirs), func(dir string) bool { return dir == root })
			projects = append(projects, other)
		}
	}
	r.saved.Projects = projects
	return r.save()
}

// Close saves when each checkout was last seen.
func (r *Registry) Close() error {
	r.savedMu.Lock()
	defer r.savedMu.Unlock()
	if !git.Exists(r.path) {
		return nil
	}
	return r.save()
}

func (r *Registry) save() error {
	return r.guard.WriteJSON(r.path, r.saved)
}
