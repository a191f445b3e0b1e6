package index

import (
	"os"
	"path/filepath"
	"time"
)

// awaited are the roots that do not exist yet, which is most of them. While
// the nearest folders that do exist are unchanged, none can have appeared.
type awaited struct {
	roots   []string
	nearest map[string]time.Time // the folders, with their times; nil until they can be relied on
}

// coarsestTick is within how long two changes can leave a folder the same time.
const coarsestTick = 2 * time.Second

func (a *awaited) appeared() bool {
	if a.unchanged() {
		return false
	}
	a.nearest = nil
	nearest, missing, reliable := map[string]time.Time{}, map[string]bool{}, true
	for _, root := range a.roots {
		for dir := root; filepath.Dir(dir) != dir; dir = filepath.Dir(dir) {
			if _, known := nearest[dir]; known || missing[dir] {
				break
			}
			info, err := os.Stat(dir)
			if missing[dir] = err != nil; err != nil {
				_, noLink := os.Lstat(dir) // a link's target can appear without a change here
				reliable = reliable && noLink != nil
				continue
			} else if dir == root {
				return true
			}
			nearest[dir], reliable = info.ModTime(), reliable && time.Since(info.ModTime()).Abs() > coarsestTick
			break
		}
	}
	if reliable {
		a.nearest = nearest
	}
	return false
}

func (a *awaited) unchanged() bool {
	for dir, modified := range a.nearest {
		if info, err := os.Stat(dir); err != nil || !info.ModTime().Equal(modified) {
			return false
		}
	}
	return a.nearest != nil
}
