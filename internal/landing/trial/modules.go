package trial

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"agentsync/internal/git"
	"agentsync/internal/landing/snapshot"
	"agentsync/internal/model"
)

const nodeModules = "node_modules"

// addBorrowedModules completes a checkout's node_modules with the packages that it gets from another:
// by a link for each, or by lying inside that checkout, where Node looks next.
func (u *setup) addBorrowedModules(place git.Place, name string) error {
	if path.Base(name) != nodeModules {
		return nil
	}
	var lenders []string
	for inner, file := range u.inside {
		if file.info.Mode()&fs.ModeSymlink == 0 || !snapshot.Under(inner, name) {
			continue
		}
		target, _ := os.Readlink(file.path) // then it is not copied either
		if !filepath.IsAbs(target) {
			target = filepath.Join(filepath.Dir(file.path), target)
		}
		if root, isTwin := strings.CutSuffix(filepath.Clean(target), filepath.FromSlash("/"+inner)); isTwin {
			delete(u.inside, inner) // once moved, it would lead to itself
			lenders = model.Union(lenders, filepath.Join(root, name))
		}
	}
	for dir := place.Root; name == nodeModules && dir != filepath.Dir(dir); {
		dir = filepath.Dir(dir)
		if _, inCheckout := u.moves.path(dir); inCheckout {
			lenders = append(lenders, filepath.Join(dir, nodeModules))
		}
	}
	for _, lender := range lenders {
		if err := u.inside.fill(name, lender, true, nil); err != nil {
			return err
		}
	}
	return nil
}
