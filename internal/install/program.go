package install

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"agentsync/internal/readonly"
	"agentsync/internal/safewrite"
	"agentsync/internal/self"
)

const name = "agentsync"

// Tenure is how long a program stays where it is.
type Tenure int

// The tenures.
const (
	Lasting   Tenure = iota
	Versioned        // until it is upgraded, or Node.js is
	Temporary        // for one run, as with npx
)

// TenureOf tells by the folders in a path of any system.
func TenureOf(path string) Tenure {
	path = strings.ReplaceAll(path, `\`, "/")
	switch {
	case regexp.MustCompile(`/(_npx|dlx|(dlx-|bunx-|go-build)\d[^/]*|go-build)/`).MatchString(path):
		return Temporary
	case regexp.MustCompile(`/(node_modules|v?\d+\.\d+[^/]*)/|^/nix/store/`).MatchString(path):
		return Versioned
	}
	return Lasting
}

// Program is the running agentsync.
type Program struct {
	Path    string
	Version string
	Dir     string // for the copy
}

// RunningProgram prefers the name on PATH to the file behind it, which a package manager moves at each upgrade.
func RunningProgram(dir string) (Program, error) {
	path, err := os.Executable()
	file := safewrite.Resolve(path)
	onPath, missing := exec.LookPath(name)
	switch {
	case strings.Contains(filepath.ToSlash(file), "/node_modules/"):
		path = file // after an upgrade, npm's link leads to a script
	case missing == nil && safewrite.Resolve(onPath) == file:
		path, err = filepath.Abs(onPath)
	}
	return Program{Path: path, Version: self.Version, Dir: dir}, err
}

func (p Program) copyPath() string {
	if runtime.GOOS == "windows" {
		return filepath.Join(p.Dir, name+".exe")
	}
	return filepath.Join(p.Dir, name)
}

func (p Program) isCopy() bool { return safewrite.Resolve(p.Path) == safewrite.Resolve(p.copyPath()) }

// LastingPath is what settings are to name. Keep makes sure that it is there.
func (p Program) LastingPath() string {
	if TenureOf(p.Path) == Lasting || p.isCopy() {
		return p.Path
	}
	return p.copyPath()
}

// origin is the file that the copy was made from.
type origin struct {
	Path    string `json:"path"`
	Version string `json:"version"`
	Stamp   string `json:"stamp"`
}

func (p Program) originFile() string { return filepath.Join(p.Dir, "origin.json") }

func (p Program) origin() (recorded origin, known bool) {
	content, _ := os.ReadFile(p.originFile())
	known = json.Unmarshal(content, &recorded) == nil
	return recorded, known
}

// Keep makes the copy, if the program needs one and it is not current.
func (p Program) Keep(guard *safewrite.Guard) error {
	if TenureOf(p.Path) == Lasting || p.isCopy() {
		return nil
	}
	if err := guard.MkdirAll(p.Dir); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(p.Dir, "copy.lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	now := origin{p.Path, p.Version, readonly.Stamp(p.Path)}
	if recorded, _ := p.origin(); recorded == now && readonly.Stamp(p.copyPath()) != "" {
		return nil
	}
	content, err := os.ReadFile(p.Path)
	if err == nil {
		err = replace(guard, p.copyPath(), content)
	}
	if err != nil {
		return fmt.Errorf("copy agentsync to %s: %w", p.Dir, err)
	}
	return guard.WriteJSON(p.originFile(), now)
}

// replace moves the old file aside if it must: Windows lets a running program be renamed, but not replaced.
func replace(guard *safewrite.Guard, path string, content []byte) error {
	earlier, _ := filepath.Glob(path + ".old-*")
	for _, old := range earlier {
		_ = guard.Remove(old) // it may still run
	}
	if err := guard.WriteFile(path, content, 0o755); err == nil || runtime.GOOS != "windows" {
		return err
	}
	aside := fmt.Sprint(path, ".old-", time.Now().UnixNano())
	if err := os.Rename(path, aside); err != nil {
		return err
	}
	if err := guard.WriteFile(path, content, 0o755); err != nil {
		return errors.Join(err, os.Rename(aside, path))
	}
	return nil
}

// Refresh brings an existing copy up to this program. A trial run or an older version leaves it alone.
func (p Program) Refresh(guard *safewrite.Guard) error {
	recorded, known := p.origin()
	if !known || TenureOf(p.Path) != Versioned || self.IsNewerVersion(recorded.Version, p.Version) {
		return nil
	}
	return p.Keep(guard)
}

// FollowUpgrade is for the copy, which may be all that ever runs. If its origin
// has changed or gone, it runs what is installed now, and that calls Refresh.
func (p Program) FollowUpgrade(ctx context.Context) {
	recorded, known := p.origin()
	stamp := readonly.Stamp(recorded.Path)
	if !known || !p.isCopy() || stamp == recorded.Stamp {
		return
	}
	installed := recorded.Path
	if stamp == "" {
		installed = name
	}
	_ = exec.CommandContext(ctx, installed, "version").Run() // without one, the copy goes on as it is
}

// Remove deletes the copy.
func (p Program) Remove(guard *safewrite.Guard) (failures error) {
	if _, known := p.origin(); !known {
		return nil
	}
	earlier, _ := filepath.Glob(p.copyPath() + ".old-*")
	for _, path := range append(earlier, p.copyPath(), p.originFile(), filepath.Join(p.Dir, "copy.lock")) {
		failures = errors.Join(failures, guard.Remove(path))
	}
	_ = guard.Remove(p.Dir) // a folder that holds other things stays
	return failures
}
