package git

import (
	"context"
	"path/filepath"
	"strings"

	"agentsync/internal/model"
	"agentsync/internal/readonly"
	"agentsync/internal/safewrite"
)

// StatusRunner is Runner without the filter of Git LFS, which would copy into the repository each file that
// `git status` looks at. Git then calls such a file modified once it was touched; LFSPointer.Names tells if it is.
// Other filters do run, since only they know what a file becomes.
func (p Place) StatusRunner() Runner {
	return p.Runner().WithSettings("filter.lfs.process=", "filter.lfs.clean=", "filter.lfs.required=false")
}

// StatusEntry is a line of `git status --porcelain=v2`.
type StatusEntry struct {
	Kind   string   // "1" for a changed file, "u" for an unmerged one, "?" for an untracked one, "#" for a header
	Fields []string // those between the kind and the path
	Path   string   // or a header's value
}

// StatusEntries runs `git status` with some more flags. It names each untracked file, and looks for no renames.
func (p Place) StatusEntries(ctx context.Context, flags ...string) (entries []StatusEntry, _ error) {
	args := []string{"status", "--porcelain=v2", "-z", "--untracked-files=all", "--no-renames"}
	output, err := p.StatusRunner().Output(ctx, append(args, flags...)...)
	lengths := map[string]int{"?": 2, "#": 3, "1": 9, "u": 11}
	for _, line := range Fields(output) {
		kind, _, _ := strings.Cut(line, " ")
		fields := strings.SplitN(line, " ", lengths[kind])
		if last := len(fields) - 1; last > 0 && len(fields) == lengths[kind] {
			entries = append(entries, StatusEntry{kind, fields[1:last], fields[last]})
		}
	}
	return entries, err
}

// Dirty lists the files that differ from HEAD or are untracked, and not ignored.
// It also lists the files in Git LFS that were only touched.
func (p Place) Dirty(ctx context.Context) (paths []string, _ error) {
	entries, err := p.StatusEntries(ctx, "--ignore-submodules=all")
	return model.FilterMap(entries, func(entry StatusEntry) (string, bool) {
		// A trailing slash marks a repository nested in this one.
		return entry.Path, entry.Kind != "#" && !strings.HasSuffix(entry.Path, "/")
	}), err
}

// Differs reports whether Dirty would list a tracked file.
func (p Place) Differs(ctx context.Context, path string) (bool, error) {
	output, err := p.StatusRunner().Output(ctx,
		"status", "--porcelain", "--untracked-files=no", "--", ":(literal)"+path)
	return output != "", err
}

// Ignored returns those of some untracked paths that git ignores or would never
// list: those in its own folder, in a nested repository, or beyond a link.
func (p Place) Ignored(ctx context.Context, paths ...string) ([]string, error) {
	var foreign, own []string
	for _, path := range paths {
		dir := filepath.Dir(p.Abs(path))
		inGitDir := path == ".git" || strings.HasPrefix(path, ".git/")
		if inGitDir || !strings.EqualFold(safewrite.Resolve(dir), dir) || Locate(dir).Root != p.Root {
			foreign = append(foreign, path)
		} else {
			own = append(own, path)
		}
	}
	ignored, err := p.Runner().Ignored(ctx, own)
	if Status(err) > StatusNo {
		// Git refuses a path in a submodule that is not checked out, unless it leaves the index aside.
		ignored, err = p.Runner().Ignored(ctx, own, "--no-index")
	}
	return append(foreign, ignored...), err
}

// LeftOutBySparseness reports whether a tracked file is absent because it lies outside a sparse checkout.
func (p Place) LeftOutBySparseness(ctx context.Context, path string) (bool, error) {
	if !readonly.Exists(filepath.Join(p.GitDir, "info", "sparse-checkout")) {
		return false, nil
	}
	output, err := p.Git(ctx, "ls-files", "-t", "--", ":(literal)"+path)
	return strings.HasPrefix(output, "S "), err
}
