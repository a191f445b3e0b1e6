package sessions

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"agentsync/internal/model"
)

// How many folders a walk looks at when it starts outside any repository, so that a search of a whole disk does not hold up a hook.
const (
	maxGlanced = 2_000
	maxWalked  = 20_000
)

// walker finds the work trees under a folder. A folder that has not changed costs it one stat.
type walker struct {
	home     string
	listings *lru.Cache[string, listing]
	results  *lru.Cache[walk, walked]
}

// walk is thorough if it also looks inside repositories, and says when it was cut short.
type walk struct {
	search
	thorough bool
}

type walked struct {
	began time.Time
	roots []string
}

type listing struct {
	modified time.Time
	folders  []string
	isRoot   bool
}

func newWalker(home string) walker {
	listings, _ := lru.New[string, listing](100_000)
	results, _ := lru.New[walk, walked](1024)
	return walker{home, listings, results}
}

// find returns the work trees that a search enters, by a walk that began after some moment.
func (w walker) find(q search, thorough bool, after time.Time) []string {
	last, _ := w.results.Get(walk{q, thorough})
	if !last.began.After(after) {
		last.began = time.Now()
		last.roots = w.walk(q, thorough)
		w.results.Add(walk{q, thorough}, last)
	}
	return last.roots
}

func (w walker) walk(q search, thorough bool) (roots []string) {
	holder := repositoryAt(q.folder)
	inRepository := holder != "" && holder != w.home
	if inRepository && !thorough {
		return nil
	}
	for queue, count := []string{q.folder}, 0; len(queue) > 0; queue, count = queue[1:], count+1 {
		if !thorough && count > maxGlanced {
			break
		} else if !inRepository && count > maxWalked {
			return append(roots, model.DoubtSource+"its session has searched more of "+q.folder+" than can be followed")
		}
		listed := w.list(queue[0])
		if listed.isRoot && count > 0 {
			if roots = append(roots, queue[0]); !thorough {
				continue
			}
		}
		for _, dir := range listed.folders {
			if q.below == anyDepth || q.enters(dir) {
				queue = append(queue, dir)
			}
		}
	}
	return roots
}

// leadsDown reports whether a search enters any folder below its own.
func (w walker) leadsDown(q search) bool {
	return slices.ContainsFunc(w.list(q.folder).folders, q.enters)
}

func (w walker) list(dir string) listing {
	info, err := os.Stat(dir)
	if err != nil {
		return listing{}
	} else if last, known := w.listings.Get(dir); known && last.modified.Equal(info.ModTime()) {
		return last
	}
	const coarsestClock = 2 * time.Second // within it, a further change might leave the folder's time as it is
	listed, isSettled := listing{modified: info.ModTime()}, time.Since(info.ModTime()) > coarsestClock
	entries, err := os.ReadDir(dir) // after a failure, the agent could not read it either
	for _, entry := range entries {
		if entry.Name() == ".git" {
			listed.isRoot = true
		} else if entry.IsDir() {
			listed.folders = append(listed.folders, filepath.Join(dir, entry.Name()))
		}
	}
	if isSettled && err == nil {
		w.listings.Add(dir, listed)
	}
	return listed
}
