package git

import (
	"context"
	"slices"
	"strconv"
	"strings"
)

// MergeBase returns the commit from which two others have diverged, or "" if none is known here.
func (p Place) MergeBase(ctx context.Context, a, b string) (string, error) {
	return p.Runner().Find(ctx, "merge-base", a, b)
}

// Latest lists at most limit of the commits that one contains and others do not, newest first.
func (p Place) Latest(ctx context.Context, limit int, commit string, not ...string) ([]string, error) {
	list := []string{"rev-list", "-n", strconv.Itoa(limit), commit, "--not"}
	output, err := p.Git(ctx, slices.Concat(list, not, []string{"--"})...)
	return strings.Fields(output), err
}

// Between returns the files that differ between two commits, with renames found as a merge finds them.
// In a partial clone it may give ErrMissingTrees or ErrMissingBlobs.
func (p Place) Between(ctx context.Context, from, to string) ([]FileChange, error) {
	if from == to {
		return nil, nil
	}
	changes, err := p.diffTree(ctx, "", from, to, "--")
	return slices.DeleteFunc(changes[""], func(change FileChange) bool {
		return change.Before == change.After && change.From == "" // only its mode
	}), err
}

// VersionsBetween returns, by path, what the latest commits after one and up to another did to each file.
// In a partial clone it may give ErrMissingTrees.
func (p Place) VersionsBetween(ctx context.Context, from, to string) (map[string][]FileChange, error) {
	output, err := p.Git(ctx, "log", "--format=%H", "-z", "--raw", "--no-abbrev", "--no-renames",
		"-n", strconv.Itoa(HistoryDepth), from+".."+to, "--")
	byPath := map[string][]FileChange{}
	for _, changes := range parseRaw(output) {
		for _, change := range changes {
			byPath[change.Path] = append(byPath[change.Path], change)
		}
	}
	return byPath, p.explainMissing(ctx, err)
}
