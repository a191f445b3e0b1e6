package alerts

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"agentsync/internal/api"
	"agentsync/internal/git"
	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/internal/text"
	"agentsync/kv"
)

const (
	excerptMargin = 3 // unchanged lines on each side of a change
	excerptLines  = 200
	excerptWidth  = 500
)

// Lines returns the changes of a conflict's two sides.
func (s *Service) Lines(c *service.Call, args api.LinesArgs) (result api.ConflictLines, err error) {
	standing, err := s.Conflicts(c, c.Project.ID)
	if err != nil {
		return result, err
	}
	at := slices.IndexFunc(standing, func(conflict model.Conflict) bool { return conflict.ID == args.ID })
	if at < 0 {
		return api.ConflictLines{Ended: true}, nil
	}
	sides := standing[at].Sides
	if standing[at].Kind == model.ConflictOverwrite {
		sides[1].Lines, sides[1].Excerpts = sides[0].Lines, nil // what now stands where the lost lines did
	}
	for i, side := range sides {
		result.Sides[i] = s.sideLines(c.Ctx, c.Project.ID, side)
	}
	return result, nil
}

func (s *Service) sideLines(ctx context.Context, project string, side model.Side) (lines api.SideLines) {
	isSides := func(change model.Change) bool { return change.Checkout == side.Checkout && change.Path == side.Path }
	var versions model.Excerpt
	for _, item := range kv.Changes.Where(s.env.View, project, isSides) {
		lines.Op, lines.From, lines.Binary = item.Value.Op, item.Value.From, item.Value.Opaque
		versions = unlanded(item.Value) // work that collides with its target has no excerpts
	}
	if len(side.Excerpts) > 0 {
		versions = side.Excerpts[0]
	}
	if versions.Before != "" && versions.After == "" {
		lines.Op = model.OpDelete
	}
	if len(side.Lines) == 0 || lines.Op == model.OpDelete {
		return lines
	}
	after, err := s.textNow(ctx, project, side, versions.After)
	if err != nil {
		lines.Missing = err.Error()
		return lines
	}
	if lines.Binary = text.IsBinary([]byte(after)); lines.Binary {
		return lines
	}
	before, _ := s.blob(project, versions.Before) // the new lines are worth having alone
	all := diffAround(plainLines(before), plainLines(after), side.Lines)
	lines.Lines, lines.Cut = all[:min(len(all), excerptLines)], len(all) > excerptLines
	return lines
}

// unlanded returns the versions of a file before and after the latest work that the target lacks.
func unlanded(change model.Change) (versions model.Excerpt) {
	last, stands := change.LastStep()
	if !stands {
		return versions
	}
	steps := change.Runs[len(change.Runs)-1].Steps
	first := slices.IndexFunc(steps, func(step model.Step) bool { return !step.Landed })
	return model.Excerpt{Before: steps[max(first, 0)].Before, After: last.After}
}

// textNow returns a side's file: the version in conflict, or else what its checkout here holds.
func (s *Service) textNow(ctx context.Context, project string, side model.Side, blob string) (string, error) {
	if content, found := s.textOf(ctx, project, side, blob); found && blob != "" {
		return content, nil
	}
	for _, here := range s.deps.Checkouts.Of(project) {
		if here.ID == side.Checkout {
			content, err := git.ReadInside(here.Place.Root, side.Path, git.MaxText)
			return string(content), err
		}
	}
	switch {
	case side.IsTarget():
		return "", errors.New("this machine has not fetched that version of the target")
	case s.whyUnshared(project, side) != "":
		return "", fmt.Errorf("the text is on %s, which shares only the line numbers", side.Host)
	}
	return "", fmt.Errorf("the text has not come from %s yet", side.Host)
}

// plainLines drops the line ends, which git may have converted in one version.
func plainLines(content string) []string {
	return model.Map(text.SplitLines(content), func(line string) string { return strings.TrimRight(line, "\r\n") })
}

// diffAround returns the lines of after at and around some ranges, with the lines of before that those replace.
func diffAround(before, after []string, ranges []model.Range) (lines []api.Line) {
	within := func(number, margin int) bool {
		return slices.ContainsFunc(ranges, func(r model.Range) bool { return r.Start-margin <= number && number < r.End()+margin })
	}
	replaced := map[int]text.Hunk{} // by the line that follows what was removed
	for _, hunk := range text.Diff(before, after) {
		span := model.Range{Start: hunk.NewStart + 1, Count: hunk.NewEnd - hunk.NewStart}
		if slices.ContainsFunc(ranges, span.Touches) {
			replaced[hunk.NewStart] = hunk
		}
	}
	for i := range len(after) + 1 {
		for old := replaced[i].OldStart; old < replaced[i].OldEnd; old++ {
			lines = append(lines, api.Line{Number: old + 1, Text: text.Cut(before[old], excerptWidth), Removed: true})
		}
		if i < len(after) && within(i+1, excerptMargin) {
			lines = append(lines, api.Line{Number: i + 1, Text: text.Cut(after[i], excerptWidth), Changed: within(i+1, 0)})
		}
	}
	return lines
}
