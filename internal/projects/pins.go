package projects

import (
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"agentsync/internal/git"
	"agentsync/internal/model"
)

// Pin ties a root to what is there now, or else was last. One that is pinned stays as it is.
func (r *Registry) Pin(root string) string {
	if _, pin := model.Unpin(root); pin != "" {
		return root
	} else if place := git.Locate(root); place.Root == root && place.InGit() {
		return model.Pin(root, place.Describe().ID())
	}
	return r.During(root, time.Now(), time.Now())[0]
}

// PinUnknown ties a root to no repository, so that nothing from there leaves.
func PinUnknown(root string) string { return model.Pin(root, "unknown") }

// During pins a root to each tenant that may have been there between two moments.
// The first is the one that work of that time belongs to, or PinUnknown if that cannot be told.
func (r *Registry) During(root string, from, to time.Time) (sources []string) {
	tenants := r.history(root)
	if tenants == nil {
		return []string{root}
	}
	first, last := 0, 0
	for i, tenant := range tenants {
		if tenant.Latest.Before(from) {
			first = i
		}
		// What is left of a removed work tree does not take over the session that was in it.
		if !to.Before(tenant.Latest) && (tenant.Made != "" || first == i) {
			last = i
		}
	}
	doubtful := model.Filter(tenants[last+1:], func(tenant Tenant) bool { return !to.Before(tenant.Earliest) })
	if len(doubtful) > 0 && from.After(tenants[last].Seen) {
		sources = append(sources, PinUnknown(root))
	}
	for _, tenant := range slices.Backward(slices.Concat(doubtful, tenants[min(first, last):last+1])) {
		sources = append(sources, model.Pin(root, tenant.ID()))
	}
	// A plain folder alone would hold nothing back. With only hidden files, it is what an editor has left of a work tree.
	if slices.ContainsFunc(doubtful, func(tenant Tenant) bool { return tenant.Made == "" }) && hasVisibleFiles(root) {
		sources = model.Union(sources, PinUnknown(root))
	}
	return sources
}

func hasVisibleFiles(dir string) bool {
	entries, _ := os.ReadDir(dir)
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return !strings.HasPrefix(entry.Name(), ".") })
}

// History is a root's tenants, the oldest first.
type History []Tenant

// HistoryOf returns the history of a known root as it is now.
func (r *Registry) HistoryOf(ctx context.Context, root string) History {
	if len(r.history(root)) > 0 {
		r.Refresh(ctx, root)
	}
	return r.history(root)
}

func (r *Registry) history(root string) History {
	r.savedMu.Lock()
	defer r.savedMu.Unlock()
	if present, known := r.present(root); known {
		return append(slices.Clip(r.saved.Former[root]), present)
	}
	return nil
}

// HadRepository reports whether a repository may have been at the root at some time.
func (h History) HadRepository(at time.Time) bool {
	for i, tenant := range h {
		hadCome := i == 0 || !at.Before(tenant.Earliest)
		hadGone := !tenant.Left.IsZero() && at.After(tenant.Left) || i+1 < len(h) && at.After(h[i+1].Latest)
		if tenant.Made != "" && hadCome && !hadGone {
			return true
		}
	}
	return false
}

// Checkouts returns every root at which a repository has been seen.
func (r *Registry) Checkouts() (roots []string) {
	r.savedMu.Lock()
	defer r.savedMu.Unlock()
	for root, tenant := range r.saved.Repositories {
		if tenant.Made != "" || len(r.saved.Former[root]) > 0 {
			roots = append(roots, root)
		}
	}
	return roots
}

// RootsWhere returns, in order, the roots whose last tenant passes a test. The test runs under the registry's lock.
func (r *Registry) RootsWhere(test func(Tenant) bool) (roots []string) {
	r.savedMu.Lock()
	defer r.savedMu.Unlock()
	for root, tenant := range r.saved.Repositories {
		if test(tenant) {
			roots = append(roots, root)
		}
	}
	slices.Sort(roots)
	return roots
}
