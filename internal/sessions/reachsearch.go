package sessions

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agentsync/internal/model"
	"agentsync/internal/safewrite"
)

// search is a folder, and a pattern for the folders below it that were entered. With no pattern, the folder is a work tree's root.
type search struct{ folder, below string }

const anyDepth = "**"

// source stands for a search among a session's visits, until the gate needs to know what it reached.
func (q search) source() string { return model.SearchSource + q.below + "\n" + q.folder }

func searchOf(source string) (search, bool) {
	rest, isSearch := strings.CutPrefix(source, model.SearchSource)
	below, folder, _ := strings.Cut(rest, "\n")
	return search{folder, below}, isSearch
}

func (q search) enters(dir string) bool {
	if !safewrite.Within(q.folder, dir) {
		return false
	}
	wanted := strings.Split(q.below, "/")
	for i, name := range strings.FieldsFunc(filepath.ToSlash(dir[len(q.folder):]), func(r rune) bool { return r == '/' }) {
		if i == len(wanted) {
			return false
		} else if wanted[i] == anyDepth {
			break
		} else if matches, _ := filepath.Match(wanted[i], name); !matches && wanted[i] != name {
			return false
		}
	}
	return true
}

// isCovered reports whether a visit is a search that lies within an earlier one.
func isCovered(root string, visits model.Sources) bool {
	q, isSearch := searchOf(root)
	return isSearch && slices.ContainsFunc(visits, func(visit string) bool {
		earlier, _ := searchOf(strings.TrimPrefix(visit, model.VisitSource))
		return earlier.below == anyDepth && q.below != "" && earlier.enters(q.folder)
	})
}

// tree returns the work trees of the files under a folder, as far down as a pattern goes.
func (r *reach) tree(dir, below string) []string {
	return append(r.search(search{safewrite.Resolve(dir), below}, dir), r.holder(dir))
}

// glob returns the work trees in which a shell's pattern may name a file.
func (r *reach) glob(pattern, dir string) []string {
	fixed := pattern
	for strings.ContainsAny(fixed, "*?[") && fixed != filepath.Dir(fixed) {
		fixed = filepath.Dir(fixed)
	}
	below := strings.TrimPrefix(filepath.ToSlash(strings.TrimPrefix(pattern, fixed)), "/")
	if fixed == filepath.Dir(fixed) { // "/**" more often opens a comment
		below = strings.ReplaceAll(below, anyDepth, "*")
	}
	return r.search(search{safewrite.Resolve(fixed), below}, dir)
}

// search adds to the known work trees those that the node has never met, since any could be a clone of a sealed project.
// A host that knows of no seal does not look far. It keeps the search itself, in case it learns of one.
func (r *reach) search(q search, dir string) []string {
	roots := r.around(dir, q.enters)
	if !filepath.IsAbs(q.folder) || !r.walker.leadsDown(q) {
		return roots
	}
	if !r.knowsSeal {
		roots = append(roots, q.source())
	}
	isRecent := time.Since(r.at) < time.Hour // it may have entered a clone that will soon go
	if !r.knowsSeal && !r.deps.Sharing.SharesAnything() && !isRecent {
		r.unfollowed.Store(time.Now().UnixNano())
		return roots
	}
	return append(roots, model.Filter(r.walker.find(q, r.knowsSeal, r.at), func(root string) bool {
		_, known := slices.BinarySearch(r.known, root)
		return !known
	})...)
}

// Reached returns the work trees that a source with model.SearchSource stands for. It takes no lock of the service's.
func (s *Service) Reached(source string) []string {
	q, _ := searchOf(source)
	if q.below == "" {
		return []string{q.folder}
	}
	return s.walker.find(q, s.deps.Sharing.KnowsSeal(), time.Unix(0, s.unfollowed.Load()))
}
