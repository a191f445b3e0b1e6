package git

import (
	"context"
	"path/filepath"
	"slices"

	"agentsync/internal/readonly"
)

// Submodules returns the roots of the submodules that are checked out, at any depth.
func (p Place) Submodules(ctx context.Context) (roots []string, _ error) {
	file := p.Abs(".gitmodules")
	if !p.InGit() || !readonly.Exists(file) {
		return nil, nil
	}
	paths, err := p.remembered("submodules", stamp(file), func() (paths string, _ error) {
		settings, err := p.Runner().Config(ctx, `^submodule\..*\.path$`, "--file", file)
		for _, setting := range settings {
			paths += setting.Value + "\x00"
		}
		return paths, err
	})
	for _, path := range Fields(paths) {
		if inner, ok := workTreeAt(p.Abs(path)); ok && filepath.IsLocal(path) && inner.Root != p.Root {
			deeper, err := inner.Submodules(ctx)
			if roots = slices.Concat(roots, []string{inner.Root}, deeper); err != nil {
				return roots, err
			}
		}
	}
	return roots, err
}
