package snapshot

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"syscall"

	"agentsync/internal/git"
	"agentsync/internal/model"
)

const (
	ignoreFile     = ".gitignore"
	attributesFile = ".gitattributes"
)

// FoldersAbove lists a path's folders from the top down.
func FoldersAbove(name string) (folders []string) {
	for folder := path.Dir(name); folder != "." && folder != "/"; folder = path.Dir(folder) {
		folders = append(folders, folder)
	}
	slices.Reverse(folders)
	return folders
}

// ruleFiles lists where a file of that name would hold rules for some paths.
func ruleFiles(name string, paths []string) []string {
	files := map[string]bool{name: true}
	for _, file := range paths {
		for _, folder := range FoldersAbove(file) {
			files[folder+"/"+name] = true
		}
	}
	return slices.Collect(maps.Keys(files))
}

// filesIn reads those of some files that a commit has. Like git, it takes no rules from a link.
func (s *Store) filesIn(ctx context.Context, commit string, names []string) (fileSet, error) {
	entries, err := s.Entries(ctx, commit, names)
	if err != nil {
		return nil, err
	}
	files := fileSet{}
	for name, entry := range entries {
		if entry.IsFile() {
			if files[name], err = s.Blob(entry.ID); err != nil {
				return nil, err
			}
		}
	}
	return files, nil
}

// filesOnDisk is filesIn for a checkout.
func filesOnDisk(place git.Place, names []string) (fileSet, error) {
	files := fileSet{}
	for _, name := range names {
		info, err := os.Lstat(place.Abs(name))
		if err == nil && info.Mode().IsRegular() {
			files[name], err = os.ReadFile(place.Abs(name))
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
			return nil, err
		}
	}
	return files, nil
}

// ignoredBy says which paths some .gitignore files ignore. A path that ends in a slash is a folder.
func (s *Store) ignoredBy(ctx context.Context, settings Settings, rules fileSet, paths []string) (map[string]bool, error) {
	if len(paths) == 0 {
		return map[string]bool{}, nil
	}
	view, err := s.view(settings, rules)
	if err != nil {
		return nil, err
	}
	listed, err := view.Ignored(ctx, paths, "--no-index")
	return model.Set(listed), err
}

// attributeFiles lists the .gitattributes files of a commit.
func (s *Store) attributeFiles(ctx context.Context, commit string) (names []string, err error) {
	tree, err := s.Tree(commit)
	if err != nil || s.Recall("attributes "+tree, &names) {
		return names, err
	}
	empty, err := s.Tree("")
	if err != nil {
		return nil, err
	}
	output, err := s.git().Output(ctx, "diff-tree", "-r", "-z", "--name-only", empty, tree, "--", ":(glob)**/"+attributesFile)
	if err != nil {
		return nil, err
	}
	names = git.Fields(output)
	s.Remember("attributes "+tree, names)
	return names, nil
}
