package git

import (
	"context"
	"path/filepath"
	"slices"

	"agentsync/internal/lru"
)

var submodulePaths = lru.New[string, []string](256) // by the file that lists them, with its stamp

// Submodules returns the roots of the submodules that are checked out, at any depth.
func (p Place) Submodules(ctx context.Context) (roots []string, _ error) {
	file := p.Abs(".gitmodules")
	if !p.InGit() || !exists(file) {
		return nil, nil
	}
	paths, err := submodulePaths.Try(file+stamp(file), func() (paths []string, _ error) {
		settings, err := p.Runner().Config(ctx, `^submodule\..*\.path$`, "--file", file)
		for _, setting := range settings {
			paths = append(paths, setting.Value)
		}
		return paths, err
	})
	for _, path := range paths {
		if inner, ok := workTreeAt(p.Abs(path)); ok && filepath.IsLocal(path) && inner.Root != p.Root {
			deeper, err := inner.Submodules(ctx)
			if roots = slices.Concat(roots, []string{inner.Root}, deeper); err != nil {
				return roots, err
			}
		}
	}
	return roots, err
}
