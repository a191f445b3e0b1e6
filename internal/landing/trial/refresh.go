package trial

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"agentsync/internal/landing/snapshot"
	"agentsync/internal/safewrite"
	"agentsync/internal/text"
)

// freshCheckout describes the scratch checkout as it stands before a run.
type freshCheckout struct {
	env []string
	// manifests stands for the command, and the files that say which dependencies it would install.
	manifests string
	// lacks words what a real checkout of the commit would have, and this one has not.
	lacks []string
}

// installedFile holds the manifests of the last run, if that passed.
func (s *scratch) installedFile() string { return filepath.Join(s.besideDir(), "installed") }

// refresh makes the scratch checkout a fresh one of a commit. Of earlier runs it
// keeps only dependencies, and only those that the same command installed for the same manifests.
func (s *scratch) refresh(ctx context.Context, commit string) (fresh freshCheckout, err error) {
	checkout, err := s.store.CheckOut(ctx, s.settings, s.dir, commit, s.setup.refs)
	if err != nil {
		return fresh, err
	}
	for _, name := range checkout.Empty {
		fresh.lacks = append(fresh.lacks, "the submodule "+name+" is empty in the scratch checkout, as its commit is not on this host")
	}
	if len(checkout.Pointers) > 0 {
		fresh.lacks = append(fresh.lacks, "the scratch checkout has only Git LFS's pointers for "+text.List(checkout.Pointers, 3))
	}
	listed := append([]string{s.options.Check.Command}, s.setup.dependencies...) // a copy goes when its original does
	for _, name := range slices.Sorted(maps.Keys(checkout.Files)) {
		if manifests.MatchString(name) {
			listed = append(listed, name, checkout.Files[name].ID)
		}
		if checkout.Files[name].Mode == snapshot.ModeLink && s.leadsToRealFiles(name) {
			delete(checkout.Files, name)
			fresh.lacks = append(fresh.lacks, "the link "+name+" is left out of the scratch checkout, as it leads to a real one's files")
		}
	}
	fresh.manifests = text.Hash(listed...)
	last, _ := os.ReadFile(s.installedFile()) // without it nothing is kept
	keepsInstalled := string(last) == fresh.manifests && !s.options.NoCache

	err = prune(s.dir, namesOf(checkout.Files, s.setup.inside), func(name string, entry fs.DirEntry) bool {
		return slices.Contains(checkout.Repositories, name) || keepsInstalled && entry.IsDir() && s.keepInstalled(name)
	})
	if err != nil {
		return fresh, err
	}
	if err := prune(s.besideDir(), namesOf(nil, s.setup.beside), func(string, fs.DirEntry) bool { return false }); err != nil {
		return fresh, err
	}
	moves := s.setup.moves.respelled(folderVariables(s.options.Env))
	if err := errors.Join(s.setup.inside.copyTo(s.dir, moves, checkout.Files), s.setup.beside.copyTo(s.besideDir(), moves, nil)); err != nil {
		return fresh, err
	} else if err := renewLocalPackages(s.dir, checkout.Files); err != nil {
		return fresh, err
	}
	if fresh.env, err = s.setup.moves.environment(s.options.Env, s.steeringDir()); err != nil {
		return fresh, err
	}
	for _, python := range s.setup.interpreters {
		if fresh.env, err = python.replace(s.setup.moves.script(s.steeringDir()), fresh.env); err != nil {
			return fresh, err
		}
	}
	return fresh, errors.Join(s.moveScripts(ctx, checkout), s.postdate(checkout.Files))
}

func namesOf(tracked map[string]snapshot.Entry, copied mirror) map[string]bool {
	names := make(map[string]bool, len(tracked)+len(copied))
	for name := range tracked {
		names[name] = true
	}
	for name := range copied {
		names[name] = true
	}
	return names
}

// leadsToRealFiles reports whether a committed link would let the check change a checkout, or dependencies that others use.
func (s *scratch) leadsToRealFiles(name string) bool {
	link := filepath.Join(s.dir, name)
	target, err := filepath.EvalSymlinks(link)
	if err != nil {
		if target, _ = os.Readlink(link); !filepath.IsAbs(target) {
			return false
		}
	}
	_, inCheckout := s.setup.moves.path(target)
	return inCheckout || !safewrite.Within(s.dir, target) && isDependency(s.dir, name)
}

// keepInstalled reports whether a folder holds dependencies that the command installed, and clears it of build output.
func (s *scratch) keepInstalled(name string) bool {
	dir := filepath.Join(s.dir, name)
	_, built := installedFrom(dir, relocation{{s.dir, ""}})
	isCopied := func(folder string) bool { return snapshot.Under(name, folder) }
	if !isDependency(s.dir, name) || len(built) > 0 || slices.ContainsFunc(s.setup.dependencies, isCopied) {
		return false
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if buildCaches.MatchString(path.Join(name, entry.Name())) {
			err = errors.Join(err, snapshot.RemoveAll(filepath.Join(dir, entry.Name())))
		}
	}
	return err == nil
}

// postdate makes the tracked files newer than all that .worktreeinclude brought. That
// may be what was built from other sources, which make and its kind would take for current.
func (s *scratch) postdate(tracked map[string]snapshot.Entry) error {
	var newest time.Time
	for name, copied := range s.setup.inside {
		if copied.isSetting && copied.info.ModTime().After(newest) && !snapshot.Under(name, s.setup.dependencies...) {
			newest = copied.info.ModTime()
		}
	}
	if newest.IsZero() {
		return nil
	}
	now := time.Now()
	for name, entry := range tracked {
		file := filepath.Join(s.dir, name)
		if info, err := os.Lstat(file); err == nil && entry.IsFile() && !info.ModTime().After(newest) {
			if err := os.Chtimes(file, now, now); err != nil {
				return err
			}
		}
	}
	return nil
}
