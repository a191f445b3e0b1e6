package safewrite

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/text/unicode/norm"
)

// asStored spells the path of an existing file as its folders list it, so that
// one file has one path. macOS opens a name in any case and Unicode form. So
// does Windows in any case, but there filepath.EvalSymlinks has corrected it.
func asStored(goos, path string) string {
	parent, name := filepath.Dir(path), filepath.Base(path)
	if goos != "darwin" || parent == path {
		return path
	}
	parent = asStored(goos, parent)
	names := listings.of(parent)
	if _, exact := slices.BinarySearch(names, name); exact {
		return filepath.Join(parent, name)
	}
	composed := norm.NFC.String(name)
	if i := slices.IndexFunc(names, func(stored string) bool { return strings.EqualFold(norm.NFC.String(stored), composed) }); i >= 0 {
		name = names[i]
	}
	return filepath.Join(parent, name)
}

var listings listingCache

// listingCache spares the listing of a folder that has not changed.
type listingCache struct {
	mu    sync.Mutex
	byDir map[string]listing
}

type listing struct {
	modified time.Time
	names    []string // sorted
}

func (c *listingCache) of(dir string) []string {
	const mostFolders = 1024
	info, err := os.Stat(dir)
	if err != nil {
		return nil
	}
	c.mu.Lock()
	cached := c.byDir[dir]
	c.mu.Unlock()
	if cached.modified.Equal(info.ModTime()) {
		return cached.names
	}
	fresh := listing{modified: info.ModTime()}
	entries, _ := os.ReadDir(dir) // a name stays as it is given where the folder cannot be listed
	for _, entry := range entries {
		fresh.names = append(fresh.names, entry.Name())
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byDir == nil || len(c.byDir) >= mostFolders {
		c.byDir = map[string]listing{}
	}
	c.byDir[dir] = fresh
	return fresh.names
}
