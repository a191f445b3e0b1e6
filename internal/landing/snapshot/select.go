package snapshot

import (
	"context"
	"errors"
	"slices"
	"strings"

	"agentsync/internal/model"
	"agentsync/internal/text"
)

// Selection says how much of a file's change is wanted.
type Selection struct {
	Whole bool
	// Lines picks, short of the whole, the hunks at these lines of the changed file.
	Lines []model.Range
}

// Select returns a commit on base with only a part of the work that commit holds. A rename is kept or dropped as one.
func (s *Store) Select(ctx context.Context, base, commit string, pick func(model.ChangedFile) Selection) (string, error) {
	files, err := s.Stat(ctx, base, commit)
	if err != nil {
		return "", err
	}
	changes, err := s.Changes(ctx, base, commit)
	if err != nil {
		return "", err
	}
	byPath := model.KeyBy(changes, func(change Change) string { return change.Path })
	kept := map[string]Entry{}
	for _, file := range files {
		selection, change := pick(file), byPath[file.Path]
		if !selection.Whole && len(selection.Lines) == 0 {
			continue
		}
		if file.From != "" {
			kept[file.From], change.Before = Entry{}, byPath[file.From].Before
		}
		kept[file.Path] = change.After
		if !selection.Whole && !file.Binary {
			if kept[file.Path], err = s.selectHunks(change, selection.Lines); err != nil {
				return "", err
			}
		}
	}
	return s.Amend(ctx, base, base, kept)
}

func (s *Store) selectHunks(change Change, wanted []model.Range) (Entry, error) {
	before, hadText, beforeErr := s.Lines(change.Before)
	after, hasText, afterErr := s.Lines(change.After)
	if !hadText || !hasText || change.Before.ID == "" || change.After.ID == "" {
		return change.After, errors.Join(beforeErr, afterErr)
	}
	hunks := model.Filter(text.Diff(before, after), func(hunk text.Hunk) bool {
		at := model.Range{Start: hunk.NewStart + 1, Count: hunk.NewEnd - hunk.NewStart}
		return slices.ContainsFunc(wanted, at.Touches)
	})
	id, err := s.WriteBlob([]byte(text.ApplyHunks(before, after, hunks)))
	return Entry{Mode: change.After.Mode, ID: id}, err
}

// Under reports whether a path is one of some files, or lies in one of some folders.
func Under(path string, paths ...string) bool {
	return slices.ContainsFunc(paths, func(p string) bool { return p == "." || path == p || strings.HasPrefix(path, p+"/") })
}
