package git

import (
	"os"
	"path/filepath"
	"strings"

	"agentsync/internal/readonly"
	"agentsync/internal/safewrite"
)

// Place is a work tree, or a folder outside git.
type Place struct {
	Root      string // with symbolic links resolved
	GitDir    string // empty outside git
	CommonDir string
	// Unreachable names the git directory of a work tree that cannot see it,
	// as in a container that mounts the work tree alone.
	Unreachable string
}

// Locate finds the work tree that holds dir, which need not exist.
func Locate(dir string) Place {
	dir = safewrite.Resolve(dir)
	for root := dir; ; root = filepath.Dir(root) {
		if place, ok := workTreeAt(root); ok {
			if place.onlyKeepsDotfiles(dir) {
				return Place{Root: dir}
			}
			return place
		}
		if filepath.Dir(root) == root {
			return Place{Root: dir}
		}
	}
}

func workTreeAt(root string) (Place, bool) {
	gitDir := filepath.Join(root, ".git")
	info, err := os.Stat(gitDir)
	if err != nil {
		return Place{}, false
	}
	if !info.IsDir() {
		gitDir = pointer(gitDir, "gitdir:")
	}
	if !readonly.Exists(filepath.Join(gitDir, "HEAD")) {
		return Place{Root: root, Unreachable: gitDir}, !info.IsDir() && gitDir != ""
	}
	place := Place{Root: root, GitDir: gitDir, CommonDir: gitDir}
	if common := pointer(filepath.Join(gitDir, "commondir"), ""); common != "" {
		place.CommonDir = common
	}
	return place, true
}

// pointer reads a file that holds a path, relative to the file's own folder.
func pointer(file, prefix string) string {
	content, _ := os.ReadFile(file)
	target, ok := strings.CutPrefix(string(content), prefix)
	if target = strings.TrimSpace(target); !ok || target == "" {
		return ""
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(file), target)
	}
	return safewrite.Resolve(target)
}

// InGit reports whether git can be asked about the place.
func (p Place) InGit() bool { return p.GitDir != "" }

// Rel returns path relative to the root, with forward slashes.
func (p Place) Rel(path string) (string, bool) {
	rel, err := filepath.Rel(p.Root, path)
	if err != nil || !filepath.IsLocal(rel) {
		return filepath.ToSlash(path), false
	}
	return filepath.ToSlash(rel), true
}

// Abs is the reverse of Rel.
func (p Place) Abs(rel string) string { return filepath.Join(p.Root, filepath.FromSlash(rel)) }

// IsLarge reports whether the work tree has more than about 20,000 files, so that Dirty takes a while.
func (p Place) IsLarge() bool {
	info, err := os.Stat(filepath.Join(p.GitDir, "index"))
	return err == nil && info.Size() > 2<<20
}
