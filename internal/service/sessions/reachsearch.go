package sessions

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agentsync/internal/base/repo"
	"agentsync/internal/base/safewrite"
)

// maxWalked is how many folders one walk looks at, so that a search of a whole disk does not hold up a hook.
const maxWalked = 2000

// tree returns the work trees of all the files under a folder.
func (r *reach) tree(dir string) []string {
	folder := safewrite.Resolve(dir)
	isUnder := func(root string) bool { return safewrite.Within(folder, root) }
	return slices.Concat(r.around(dir, isUnder), r.unmet(filepath.Join(dir, "**"), folder, isUnder), []string{r.holder(dir)})
}

// glob returns the work trees in which a shell's pattern may name a file.
func (r *reach) glob(pattern, dir string) []string {
	fixed := pattern
	for strings.ContainsAny(fixed, "*?[") && fixed != filepath.Dir(fixed) {
		fixed = filepath.Dir(fixed)
	}
	folder := safewrite.Resolve(fixed)
	wanted := strings.Split(filepath.ToSlash(filepath.Join(folder, strings.TrimPrefix(pattern, fixed))), "/")
	mayHold := func(root string) bool {
		for i, name := range strings.Split(filepath.ToSlash(root), "/") {
			if i == len(wanted) {
				return false
			} else if wanted[i] == "**" && i > 1 { // "/**" more often opens a comment
				break
			} else if matches, _ := filepath.Match(wanted[i], name); !matches && wanted[i] != name {
				return false
			}
		}
		return true
	}
	return append(r.around(dir, mayHold), r.unmet(pattern, folder, mayHold)...)
}

// unmet returns the work trees that a search enters under a folder, and that the node has never seen: any could be
// a clone of a sealed project. It does not look inside a repository, or on a host that shares nothing.
func (r *reach) unmet(pattern, folder string, enters func(dir string) bool) []string {
	roots, walked := r.searches[pattern]
	root := r.holderNow(folder)
	if walked || !filepath.IsAbs(pattern) || root != "" && root != r.env.Vars["HOME"] || !r.deps.SharesAnything() {
		return roots
	}
	for queue, left := []string{folder}, maxWalked; len(queue) > 0 && left > 0; queue = queue[1:] {
		entries, _ := os.ReadDir(queue[0]) // the agent could not read it either
		for _, entry := range entries {
			dir := filepath.Join(queue[0], entry.Name())
			if !entry.IsDir() || left == 0 || !enters(dir) {
				continue
			}
			if left--; !repo.Exists(filepath.Join(dir, ".git")) {
				queue = append(queue, dir)
			} else if _, known := slices.BinarySearch(r.known, dir); !known {
				roots = append(roots, dir)
			}
		}
	}
	r.searches[pattern] = roots
	return roots
}
