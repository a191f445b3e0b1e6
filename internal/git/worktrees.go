package git

import (
	"cmp"
	"context"
	"os"
	"path/filepath"

	"agentsync/internal/readonly"
	"agentsync/internal/safewrite"
)

// WorkTrees lists the roots of all the repository's work trees that exist. The main one
// comes first, if there is one. With an error the list holds only the linked ones.
func (p Place) WorkTrees(ctx context.Context) (roots []string, err error) {
	if !p.InGit() {
		return nil, nil
	}
	main, err := p.mainWorkTree(ctx)
	if main != "" {
		roots = append(roots, main)
	}
	return append(roots, p.LinkedWorkTrees()...), err
}

// LinkedWorkTrees is WorkTrees without the main one, and so without a run of git.
func (p Place) LinkedWorkTrees() (roots []string) {
	if !p.InGit() {
		return nil
	}
	// These files are the same however refs are stored, and a hook reads them at each turn.
	linked, _ := os.ReadDir(filepath.Join(p.CommonDir, "worktrees"))
	for _, entry := range linked {
		link := pointer(filepath.Join(p.CommonDir, "worktrees", entry.Name(), "gitdir"), "")
		if link != "" && readonly.Exists(link) {
			roots = append(roots, filepath.Dir(link))
		}
	}
	return roots
}

// mainWorkTree returns "" for a bare repository. It also does so in a linked work tree of one
// that was made with --separate-git-dir, for which git does not record the main one.
func (p Place) mainWorkTree(ctx context.Context) (string, error) {
	if bare, err := p.setting(ctx, "--type=bool", "core.bare"); err != nil || bare == "true" {
		return "", err
	}
	if p.GitDir == p.CommonDir {
		return p.Root, nil
	}
	root, err := p.setting(ctx, "core.worktree") // a submodule has it
	if err != nil {
		return "", err
	}
	if root = cmp.Or(root, ".."); !filepath.IsAbs(root) {
		root = filepath.Join(p.CommonDir, root)
	}
	if main, found := workTreeAt(safewrite.Resolve(root)); found && main.GitDir == p.CommonDir {
		return main.Root, nil
	}
	return "", nil
}

// IsBare reports whether the place only holds a bare repository, or points to one, and so is no work tree.
func (p Place) IsBare(ctx context.Context) (bool, error) {
	if !p.InGit() || p.GitDir != p.CommonDir {
		return false, nil
	}
	main, err := p.mainWorkTree(ctx)
	return main == "" && err == nil, err
}
