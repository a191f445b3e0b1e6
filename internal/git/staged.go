package git

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"agentsync/internal/model"
)

// hunk is a change to some lines.
type hunk struct {
	old  model.Range
	text string
}

// Staged returns, by path, the lines of HEAD that the commit would replace. What a merge only carries is left out.
func Staged(ctx context.Context, runner Runner) (map[string][]model.Range, error) {
	staged, err := diffHunks(ctx, runner, "--cached")
	if err == nil {
		err = dropCarried(ctx, runner, staged)
	}
	ranges := map[string][]model.Range{}
	for path, hunks := range staged {
		ranges[path] = model.Map(hunks, func(h hunk) model.Range { return h.old })
	}
	return ranges, err
}

// dropCarried drops the files that are as a merged branch has them, and the files and hunks that are as git merged them.
func dropCarried(ctx context.Context, runner Runner, staged map[string][]hunk) error {
	file, err := runner.Output(ctx, "rev-parse", "--path-format=absolute", "--git-path", "MERGE_HEAD") // it has a line for each branch
	if err != nil {
		return err
	}
	heads, err := os.ReadFile(strings.TrimSuffix(file, "\n"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	merged, mergedErr := runner.Find(ctx, "rev-parse", "--verify", "--quiet", "AUTO_MERGE")
	if err = errors.Join(err, mergedErr); err != nil {
		return err
	}
	for _, version := range strings.Fields(string(heads) + " " + merged) {
		differing, err := changedPaths(ctx, runner, "--cached", version)
		if err != nil {
			return err
		}
		maps.DeleteFunc(staged, func(path string, _ []hunk) bool { return !slices.Contains(differing, path) })
	}
	if merged == "" || len(staged) == 0 {
		return nil
	}
	carried, err := diffHunks(ctx, runner, "HEAD", merged)
	for path, hunks := range staged {
		staged[path] = slices.DeleteFunc(hunks, func(h hunk) bool { return slices.Contains(carried[path], h) })
	}
	return err
}

func runDiff(ctx context.Context, runner Runner, args []string, options ...string) (string, error) {
	plain := []string{"diff", "--no-renames", "--no-relative", "--no-ext-diff", "--no-textconv", "--no-color"}
	return runner.Output(ctx, slices.Concat(plain, options, args, []string{"--"})...)
}

func changedPaths(ctx context.Context, runner Runner, args ...string) ([]string, error) {
	names, err := runDiff(ctx, runner, args, "--name-only", "-z")
	return Fields(names), err
}

// diffHunks returns the hunks of each changed file.
func diffHunks(ctx context.Context, runner Runner, args ...string) (map[string][]hunk, error) {
	paths, err := changedPaths(ctx, runner, args...)
	if err != nil {
		return nil, err
	}
	patch, err := runDiff(ctx, runner, args, "--unified=0", "--inter-hunk-context=0", "--submodule=short")
	changes := map[string][]hunk{}
	// Both list the files in one order, which saves unquoting names in the patch.
	file, header := -1, ""
	patch = strings.ReplaceAll("\n"+patch, "\n* Unmerged path ", "\ndiff --git ")
	for _, section := range strings.Split(patch, "\ndiff --git ")[1:] {
		if first, _, _ := strings.Cut(section, "\n"); first != header && file+1 < len(paths) { // a change of type has two sections
			file, header = file+1, first
			changes[paths[file]] = nil
		}
		if file < 0 { // the index has changed between the two calls
			break
		}
		for _, written := range strings.Split(section, "\n@@ -")[1:] {
			old, _, _ := strings.Cut(written, " ")
			_, text, _ := strings.Cut(written, "\n")
			changes[paths[file]] = append(changes[paths[file]], hunk{parseRange(old), strings.TrimSuffix(text, "\n")})
		}
	}
	return changes, err
}

func parseRange(written string) model.Range {
	start, count, counted := strings.Cut(written, ",")
	r := model.Range{Count: 1}
	if r.Start, _ = strconv.Atoi(start); counted {
		r.Count, _ = strconv.Atoi(count)
	}
	if r.Count == 0 {
		r.Start++ // git names the line before an insertion
	}
	return r
}
