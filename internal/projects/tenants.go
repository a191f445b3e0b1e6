package projects

import (
	"context"
	"path/filepath"
	"slices"
	"time"

	"agentsync/bus/seal"
	"agentsync/internal/git"
	"agentsync/internal/model"
)

// Tenant is a repository, or a plain folder, for as long as it was at one root.
// A folder can be given to another, and what was done there before must not come under that one's consent.
type Tenant struct {
	model.Repository
	// Earliest and Latest bound the moment at which it came to the root. Seen and Left bound the one at which it went.
	Earliest time.Time `json:"earliest,omitzero"`
	Latest   time.Time `json:"latest,omitzero"`
	Seen     time.Time `json:"seen,omitzero"`
	Left     time.Time `json:"left,omitzero"`
	// Project is the id of the project that it was in when it left, if any.
	Project string `json:"project,omitempty"`
	// HadRoster says that it held the file of a sealed project.
	HadRoster bool `json:"had_roster,omitempty"`
}

// TenantOf returns the tenant that a root stands for, pinned or not, and its project: as they are now, or else as they last were.
// A repository that nobody has worked in has no project.
func (r *Registry) TenantOf(ctx context.Context, source string) (model.Project, Tenant, bool) {
	root, _ := model.Unpin(source)
	r.Refresh(ctx, root)
	r.savedMu.Lock()
	defer r.savedMu.Unlock()
	return r.tenant(source)
}

// Refresh notes what is at a root now, so that this is known when it has gone. It asks git only about what has changed.
func (r *Registry) Refresh(ctx context.Context, root string) {
	if !filepath.IsAbs(root) {
		return
	}
	place := git.Locate(root)
	_, hasProject := r.Known(root)
	switch {
	case place.Root != root || !git.IsFolder(root):
		r.amend(root, func(tenant *Tenant) {
			if tenant.Left.IsZero() {
				tenant.Left = git.LastChangeAround(root)
			}
		})
	case hasProject:
		_, _ = r.Of(ctx, place) // what was not saved is worked out again
	case place.InGit():
		r.meet(ctx, place)
	}
}

// meet identifies a repository without making it a project of this host's.
func (r *Registry) meet(ctx context.Context, place git.Place) {
	r.savedMu.Lock()
	unchanged := r.saved.Stamps[place.Root] == stampOf(place, r.saved.Repositories[place.Root].Keys)
	r.savedMu.Unlock()
	if unchanged {
		r.see(place.Root)
		return
	}
	asked := stampOf(place, model.ProjectKeys{})
	if _, repository, err := place.Identity(ctx, nil); err == nil {
		r.savedMu.Lock()
		defer r.savedMu.Unlock()
		r.admit(place, repository, "")
		r.saved.Stamps[place.Root] = stampSince(asked, place, repository.Keys)
		_ = r.save() // the next save has it
	}
}

func (r *Registry) see(root string) {
	r.amend(root, func(tenant *Tenant) { tenant.Seen, tenant.Left = time.Now().UTC(), time.Time{} })
}

// amend changes a root's present tenant in memory. A crash only makes its times less exact.
func (r *Registry) amend(root string, change func(*Tenant)) {
	r.savedMu.Lock()
	defer r.savedMu.Unlock()
	if tenant, known := r.saved.Repositories[root]; known {
		change(&tenant)
		r.saved.Repositories[root] = tenant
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
			project, _ = model.Find(r.saved.Projects, func(p model.Project) bool { return p.ID == former.Project })
			return project, former, true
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

// isReplaced reports whether a place holds something else than the repository that was last seen there. It needs no git.
func (r *Registry) isReplaced(place git.Place) bool {
	last, known := r.present(place.Root)
	if !known || last.Made == "" {
		return false
	} else if !place.InGit() { // a .git that cannot be read is no sign of that
		return git.IsFolder(place.Root) && !git.Exists(place.Abs(".git"))
	}
	return last.ID() != place.Describe().ID()
}

// admit records what is at a root now. The caller holds savedMu, and has not yet stored the project.
func (r *Registry) admit(place git.Place, repository model.Repository, project string) {
	tenant, known := r.present(place.Root)
	home, _ := r.holding(place.Root)
	if hasLeft := r.isReplaced(place) || known && tenant.Made == "" && home.ID != project; hasLeft || !known {
		if tenant.Project = home.ID; hasLeft {
			r.saved.Former[place.Root] = append(r.saved.Former[place.Root], tenant)
		}
		earliest, latest := place.Arrival()
		tenant = Tenant{Earliest: model.Later(earliest, tenant.Seen), Latest: model.Later(latest, tenant.Seen)}
	} else if !place.InGit() { // it has gone, and stays what it was
		return
	}
	tenant.Repository, tenant.Seen, tenant.Left = repository, time.Now().UTC(), time.Time{}
	tenant.HadRoster = git.Exists(place.Abs(seal.RosterFile))
	r.saved.Repositories[place.Root] = tenant
}

// Roots returns a project's checkouts, and pinned, those whose folders have gone to another.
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
