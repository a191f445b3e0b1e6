package safewrite

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
)

// OverrideVariable lifts the guard when it is set to 1.
const OverrideVariable = "AGENTSYNC_ALLOW_PROTECTED_WRITES"

// ErrProtected is wrapped by every refusal.
var ErrProtected = errors.New("inside a protected folder")

// Guard knows the protected zones. The zero value protects nothing yet.
type Guard struct {
	zonesMu sync.RWMutex
	zones   map[string]bool // true if the zone includes its subfolders
}

// Protect forbids writes to a file, or to a folder and all below it.
func (g *Guard) Protect(path string) { g.add(path, true) }

// ProtectFolder forbids writes to a folder's own files. An attachment often
// lies in the home or temporary folder, below which the product itself lives.
func (g *Guard) ProtectFolder(dir string) { g.add(dir, false) }

func (g *Guard) add(path string, deep bool) {
	path = Resolve(path)
	g.zonesMu.Lock()
	defer g.zonesMu.Unlock()
	if g.zones == nil {
		g.zones = map[string]bool{}
	}
	g.zones[path] = g.zones[path] || deep
}

// Check returns an error if path may not be written.
func (g *Guard) Check(path string) error {
	if os.Getenv(OverrideVariable) == "1" {
		return nil
	}
	target := Resolve(path)
	g.zonesMu.RLock()
	defer g.zonesMu.RUnlock()
	for zone, deep := range g.zones {
		if filepath.Dir(target) == zone || deep && Within(zone, target) {
			return fmt.Errorf("refusing to write %s: %w, %s (%s=1 lifts this)", path, ErrProtected, zone, OverrideVariable)
		}
	}
	return nil
}

// MkdirAll makes a folder that only the user can enter.
func (g *Guard) MkdirAll(dir string) error {
	if err := g.Check(dir); err != nil {
		return err
	}
	return os.MkdirAll(dir, 0o700)
}

// WriteFile replaces a file atomically and durably, making its folder if need
// be. A symbolic link stays, and its target is written.
func (g *Guard) WriteFile(path string, data []byte, perm fs.FileMode) error {
	if err := g.Check(path); err != nil {
		return err
	}
	path = Resolve(path)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	temp, err := os.CreateTemp(filepath.Dir(path), ".agentsync-*")
	if err != nil {
		return err
	}
	_, err = temp.Write(data)
	err = errors.Join(err, temp.Chmod(perm), temp.Sync(), temp.Close())
	if err == nil {
		err = os.Rename(temp.Name(), path)
	}
	if err != nil {
		_ = os.Remove(temp.Name())
		return fmt.Errorf("write %s: %w", path, err)
	}
	return nil
}

// Remove deletes a file or an empty folder. A missing one is no error.
func (g *Guard) Remove(path string) error {
	if err := g.Check(path); err != nil {
		return err
	}
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Resolve makes path absolute and follows symbolic links, also when the path
// or a link's target does not exist yet. What exists is spelled as it is stored.
func Resolve(path string) string {
	const maxLinks = 40
	path, _ = filepath.Abs(path)
	missing := ""
	for links := 0; ; {
		// One look settles that a part is missing, where resolving it takes one for each level.
		if _, err := os.Lstat(path); err == nil {
			if resolved, err := filepath.EvalSymlinks(path); err == nil {
				return filepath.Join(asStored(runtime.GOOS, resolved), missing)
			}
			if target, err := os.Readlink(path); err == nil && links < maxLinks {
				if links++; !filepath.IsAbs(target) {
					target = filepath.Join(Resolve(filepath.Dir(path)), target)
				}
				path = target
				continue
			}
		}
		parent := filepath.Dir(path)
		if parent == path {
			return filepath.Join(path, missing)
		}
		path, missing = parent, filepath.Join(filepath.Base(path), missing)
	}
}

// Within reports whether path is dir or lies below it. Both must be clean.
func Within(dir, path string) bool {
	const separator = string(filepath.Separator)
	below, found := strings.CutPrefix(path, strings.TrimSuffix(dir, separator))
	return path == dir || found && strings.HasPrefix(below, separator)
}
