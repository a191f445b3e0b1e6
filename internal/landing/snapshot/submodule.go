package snapshot

import (
	"context"
	"path/filepath"
	"slices"

	"agentsync/internal/git"
	"agentsync/internal/model"
	"agentsync/internal/readonly"
)

// submoduleObjects lists the folders in which a repository's work trees keep a submodule's objects. Each has its own.
func submoduleObjects(ctx context.Context, place git.Place, path string) (dirs []string, err error) {
	roots, err := place.WorkTrees(ctx)
	for _, root := range model.Union([]string{place.Root}, roots...) {
		tree := git.Locate(root)
		if inner := git.Locate(tree.Abs(path)); inner.Root == tree.Abs(path) && inner.InGit() {
			dirs = model.Union(dirs, filepath.Join(inner.CommonDir, "objects"))
		}
		// This one also outlasts `git submodule deinit`, and a branch that lacks the submodule.
		dirs = model.Union(dirs, filepath.Join(tree.GitDir, "modules", path, "objects"))
	}
	return slices.DeleteFunc(dirs, func(dir string) bool { return !readonly.Exists(dir) }), err
}

// hasCommits reports whether dir holds one of our repositories, which can read some commits.
func hasCommits(ctx context.Context, dir string, ids ...string) (bool, error) {
	if !readonly.Exists(filepath.Join(dir, ".git")) {
		return false, nil
	}
	for _, id := range ids {
		if found, err := isolated(dir).Test(ctx, "cat-file", "-e", id); !found {
			return false, err
		}
	}
	return true, nil
}
