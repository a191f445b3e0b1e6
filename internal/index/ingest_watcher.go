package index

import (
	"errors"
	"io/fs"
	"log/slog"
	"sync"

	"github.com/fsnotify/fsnotify"
)

// watcher follows the stores' most recently changed folders, within a budget.
type watcher struct {
	limits
	log    *slog.Logger
	notify *fsnotify.Watcher // nil if there is none

	mu      sync.Mutex
	watched map[string]bool
	missing awaited
	failure string
	beyond  int // folders over the budget
}

func newWatcher(system limits, poll bool, scratch string, log *slog.Logger) *watcher {
	w := &watcher{limits: system, log: log, watched: map[string]bool{}}
	if poll {
		w.failure = "config.toml says so"
		return w
	}
	var err error
	if w.notify, err = fsnotify.NewBufferedWatcher(1024); err != nil {
		w.fail(err.Error())
	} else if err := w.notify.Add(scratch); err != nil {
		w.fail(err.Error())
	}
	return w
}

// limits are those of a system's way to watch.
type limits struct {
	budget int
	// perFile is for kqueue, which takes a descriptor for each file in a watched folder.
	perFile bool
	// ordered means one queue for all watches, which a barrier needs.
	ordered bool
}

func limitsOf(goos string) limits {
	switch goos {
	case "linux":
		return limits{budget: 2048, ordered: true}
	case "windows":
		return limits{budget: 2048}
	}
	return limits{budget: 4096, perFile: true}
}

// afford returns the first of the folders that fit in the budget, and counts the others.
func (l limits) afford(folders []folder) (wanted map[string]bool, beyond int) {
	wanted, left := map[string]bool{}, l.budget
	for _, f := range folders {
		cost := 1
		if l.perFile {
			cost += f.entries
		}
		switch {
		case wanted[f.path]:
		case cost > left:
			beyond++
		default:
			wanted[f.path] = true
			left -= cost
		}
	}
	return wanted, beyond
}

// fail notes why the stores must be polled. The caller holds mu, or is alone.
func (w *watcher) fail(reason string) {
	if w.failure == "" {
		w.failure = reason
		w.log.Warn("polling the stores, since watching failed", "reason", reason)
	}
}

func (w *watcher) trouble() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.failure
}

func (w *watcher) seesAll() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.failure == "" && w.beyond == 0
}

// follow sets what is watched, of folders that come latest first, and reports whether any folder is new.
func (w *watcher) follow(folders []folder, missing []string) (added bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.missing = (awaited{roots: missing}); w.notify == nil {
		return false
	}
	wanted, beyond := w.afford(folders)
	w.beyond = beyond
	for path := range w.watched {
		if !wanted[path] {
			_ = w.notify.Remove(path) // it is gone already if the folder is
			delete(w.watched, path)
		}
	}
	for path := range wanted {
		added = w.watch(path) || added
	}
	return added
}

func (w *watcher) watch(path string) bool {
	if w.watched[path] || w.notify == nil {
		return false
	}
	if kind := silentFileSystem(path); kind != "" {
		w.fail(path + " is on " + kind + ", which may not report changes")
	}
	err := w.notify.Add(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
		w.fail("watch " + path + ": " + err.Error())
	}
	if err == nil {
		w.watched[path] = true
	}
	return err == nil
}

// add watches a folder that has just appeared.
func (w *watcher) add(f folder) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.perFile && f.entries >= w.budget {
		return false
	}
	return w.watch(f.path)
}

// forget notes that a path was removed, and reports whether it was a watched folder.
func (w *watcher) forget(path string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	was := w.watched[path]
	delete(w.watched, path)
	return was
}

// appeared reports whether a root that was missing now exists.
func (w *watcher) appeared() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.missing.appeared()
}
