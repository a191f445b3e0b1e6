package projects

import (
	"context"
	"slices"
	"time"

	"agentsync/internal/base/model"
	"agentsync/internal/base/repo"
)

// Tenant is a repository, or a plain folder, for as long as it was at one root.
// A folder can be given to another repository, and what was done there before must not come under that one's consent.
type Tenant struct {
	model.Repository
	// Earliest and Latest bound the moment at which it came to the root.
	Earliest time.Time `json:"earliest,omitzero"`
	Latest   time.Time `json:"latest,omitzero"`
	// Project is the id of the project that it was in when it left.
	Project string `json:"project,omitempty"`
}

// TenantOf returns the project and the tenant that a root stands for, pinned or not: as they are now, or else as they last were.
func (r *Registry) TenantOf(ctx context.Context, source string) (model.Project, Tenant, bool) {
	root, _ := model.Unpin(source)
	r.Refresh(ctx, root)
	r.savedMu.Lock()
	defer r.savedMu.Unlock()
	return r.tenant(source)
}

// Refresh identifies a known root again if its repository has changed.
func (r *Registry) Refresh(ctx context.Context, root string) {
	if _, known := r.Known(root); !known {
		return
	} else if place := repo.Locate(root); place.Root == root && place.InGit() {
		_, _ = r.Of(ctx, place) // what was not saved is worked out again
	}
}

// tenant is TenantOf by what is saved. Where the tenant is not known, the project is the root's present one.
func (r *Registry) tenant(source string) (model.Project, Tenant, bool) {
	root, pin := model.Unpin(source)
	project, _ := r.holding(root)
	present, known := r.present(root)
	if pin == "" || known && pin == present.ID() {
		return project, present, known
	}
	for _, former := range slices.Backward(r.saved.Former[root]) {
		if former.ID() == pin {
			project, known = r.find(func(p model.Project) bool { return p.ID == former.Project })
			return project, former, known
		}
	}
	return project, present, known && pin == model.Repository{}.ID() // a plain folder that has become a repository
}

func (r *Registry) present(root string) (Tenant, bool) {
	tenant, identified := r.saved.Repositories[root]
	if stamp, stamped := r.saved.Stamps[root]; !identified && stamped && stamp == "" {
		return Tenant{Repository: model.Repository{Dir: root}}, true // a plain folder
	}
	return tenant, identified
}

// isReplaced reports whether a place holds another repository than was last seen there. It needs no git.
func (r *Registry) isReplaced(place repo.Place) bool {
	last, known := r.present(place.Root)
	return known && last.Made != "" && last.ID() != place.Describe().ID()
}

// admit records what is at a root now. The caller holds savedMu, and has not yet stored the project.
func (r *Registry) admit(place repo.Place, repository model.Repository, project string) {
	last, known := r.present(place.Root)
	home, _ := r.holding(place.Root)
	hasLeft := r.isReplaced(place) || known && last.Made == "" && home.ID != project
	if hasLeft {
		last.Project = home.ID
		r.saved.Former[place.Root] = append(r.saved.Former[place.Root], last)
	}
	if hasLeft || !known {
		last.Earliest, last.Latest = place.Arrival()
	}
	last.Repository, last.Project = repository, ""
	r.saved.Repositories[place.Root] = last
}

// Pin ties a root to the repository that is there now, or else was last. Any other source stays as it is.
func (r *Registry) Pin(source string) string {
	if _, pin := model.Unpin(source); pin != "" {
		return source
	} else if place := repo.Locate(source); place.Root == source && place.InGit() {
		return model.Pin(source, place.Describe().ID())
	}
	return r.During(source, time.Now(), time.Now())[0]
}

// During pins a root to each repository that may have been there between two moments, the latest first.
// If it is not known which was there at the end, the first stands for none.
func (r *Registry) During(root string, from, to time.Time) (sources []string) {
	r.savedMu.Lock()
	defer r.savedMu.Unlock()
	present, known := r.present(root)
	if !known {
		return []string{root}
	}
	for i, tenant := range slices.Backward(append(slices.Clip(r.saved.Former[root]), present)) {
		switch {
		case i == 0 || !to.Before(tenant.Latest):
			sources = append(sources, model.Pin(root, tenant.ID()))
		case !to.Before(tenant.Earliest):
			sources = append(sources, model.Pin(root, "unknown"), model.Pin(root, tenant.ID()))
		}
		if len(sources) > 0 && from.After(tenant.Latest) {
			break
		}
	}
	return sources
}

// Roots returns a project's checkouts, and pinned, those whose folders have gone to another repository.
func (r *Registry) Roots(project model.Project) []string {
	r.savedMu.Lock()
	defer r.savedMu.Unlock()
	roots := slices.Clone(project.Dirs)
	for root, tenants := range r.saved.Former {
		for _, former := range tenants {
			if former.Project == project.ID {
				roots = append(roots, model.Pin(root, former.ID()))
			}
		}
	}
	return roots
}
