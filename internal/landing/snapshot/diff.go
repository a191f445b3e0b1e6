package snapshot

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"agentsync/internal/git"
	"agentsync/internal/model"
	"agentsync/internal/readonly"
)

// ErrUnrelated means that two commits have no history in common.
var ErrUnrelated = errors.New("it has no commit in common with the target")

// maxPatch bounds a patch.
const maxPatch = 64 << 20

// Bases returns the latest commits that head shares with any of some others: its work begins there.
// Criss-cross merges leave several. With no commit to compare, it is head itself.
func (s *Store) Bases(ctx context.Context, head string, others ...string) (bases []string, err error) {
	others = slices.DeleteFunc(slices.Clone(others), func(id string) bool { return id == "" })
	if head == "" || len(others) == 0 || slices.Contains(others, head) {
		return []string{head}, nil
	}
	args := append([]string{"merge-base", "--all", head}, others...)
	shallow := readonly.Exists(s.path("shallow"))
	if !shallow && s.Recall(strings.Join(args, " "), &bases) {
		return bases, nil
	}
	output, err := s.git().Find(ctx, args...)
	switch {
	case err != nil:
		return nil, err
	case output == "" && shallow:
		return nil, fmt.Errorf("%w in this shallow clone; `git fetch --unshallow` gets the rest", ErrUnrelated)
	case output == "":
		return nil, ErrUnrelated
	}
	if bases = strings.Fields(output); !shallow { // more history may give another answer
		s.Remember(strings.Join(args, " "), bases)
	}
	return bases, nil
}

// Base is the one of Bases that `git diff A...B` goes by.
func (s *Store) Base(ctx context.Context, head string, others ...string) (string, error) {
	bases, err := s.Bases(ctx, head, others...)
	if err != nil {
		return "", err
	}
	return bases[0], nil
}

// Shares returns the latest commit that head has in common with any of some others and that target lacks, or "".
func (s *Store) Shares(ctx context.Context, head string, others []string, target string) (string, error) {
	if head == "" {
		return "", nil
	}
	shared, err := s.Base(ctx, head, others...)
	if errors.Is(err, ErrUnrelated) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	if landed, err := s.git().Test(ctx, "merge-base", "--is-ancestor", shared, target); landed || err != nil {
		return "", err
	}
	return shared, nil
}

// CountCommits says how many commits head has and base lacks.
func (s *Store) CountCommits(ctx context.Context, base, head string) (count int, err error) {
	if base == head || s.Recall("count "+base+head, &count) {
		return count, nil
	}
	output, err := s.git().With(revisions(base, head)).Output(ctx, "rev-list", "--count", "--stdin")
	if err != nil {
		return 0, err
	}
	count, err = strconv.Atoi(strings.TrimSpace(output))
	s.Remember("count "+base+head, count)
	return count, err
}

// revisions is git's input for what head has and base lacks.
func revisions(base, head string) string {
	if base == "" {
		return head + "\n"
	}
	return head + "\n^" + base + "\n"
}

// Stat lists what changed between two commits, with renames and counts of lines.
func (s *Store) Stat(ctx context.Context, from, to string) ([]model.ChangedFile, error) {
	files, _, err := s.diff(ctx, from, to)
	return files, err
}

// Patch is Stat, and a patch that `git apply` takes. Without binary it only names the binary files.
func (s *Store) Patch(ctx context.Context, from, to string, binary bool) ([]model.ChangedFile, string, error) {
	if binary {
		return s.diff(ctx, from, to, "--patch", "--binary")
	}
	return s.diff(ctx, from, to, "--patch")
}

func (s *Store) diff(ctx context.Context, from, to string, flags ...string) ([]model.ChangedFile, string, error) {
	before, err := s.Tree(from)
	if err != nil {
		return nil, "", err
	}
	diffing := s.git().WithSettings("core.quotePath=false")
	diffing.MaxOutput = maxPatch
	args := []string{"diff-tree", "-r", "-z", "-M", "--raw", "--numstat"}
	output, err := diffing.Output(ctx, slices.Concat(args, flags, []string{before, to})...)
	if err != nil {
		return nil, "", err
	}
	next := func() (field string) {
		field, output, _ = strings.Cut(output, "\x00")
		return field
	}
	files := []model.ChangedFile{}
	for strings.HasPrefix(output, ":") {
		var change git.FileChange
		change, _, output = git.CutRaw(output)
		file := model.ChangedFile{Path: change.Path, From: change.From, Op: model.OpModify}
		switch {
		case change.Before == "":
			file.Op = model.OpCreate
		case change.After == "":
			file.Op = model.OpDelete
		case change.From != "":
			file.Op = model.OpRename
		}
		files = append(files, file)
	}
	for i := range files {
		counts := strings.SplitN(next(), "\t", 3)
		files[i].Added, _ = strconv.Atoi(counts[0])
		files[i].Removed, _ = strconv.Atoi(counts[1])
		files[i].Binary = counts[0] == "-"
		if files[i].Op == model.OpRename {
			next()
			next()
		}
	}
	return files, strings.TrimPrefix(output, "\x00"), nil
}

// Mentioned returns those of some words that stand in the files of some commits.
func (s *Store) Mentioned(ctx context.Context, words, commits []string) (found []string, err error) {
	if len(words) == 0 {
		return nil, nil
	}
	args := append([]string{"grep", "-I", "-h", "--only-matching", "--word-regexp", "--fixed-strings", "-f", "-"}, commits...)
	output, err := s.git().With(strings.Join(words, "\n")+"\n").Find(ctx, append(args, "--")...)
	return slices.Compact(slices.Sorted(strings.FieldsSeq(output))), err
}
