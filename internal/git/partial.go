package git

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"agentsync/internal/model"
)

// WithObjects runs a job that reads the files of some commits, of which the first is
// the target. A partial clone may lack those. If the job then fails, WithObjects
// fetches them and runs it again if it may, and otherwise names the command that does.
func (p Place) WithObjects(ctx context.Context, mayFetch bool, commits []string, job func() error) error {
	failure := job()
	if failure == nil || ctx.Err() != nil || !p.InGit() {
		return failure
	}
	if partial, err := p.DownloadStamp(ctx); partial == "" {
		return errors.Join(failure, err)
	}
	// What differs from HEAD is usually enough. A sparse checkout also lacks what HEAD has elsewhere.
	for _, from := range []string{"HEAD", ""} {
		lacking, err := p.findLacking(ctx, from, commits)
		if err != nil {
			return errors.Join(failure, err)
		} else if len(lacking) == 0 {
			continue
		}
		var commands []string
		for _, span := range lacking {
			if commands = append(commands, span.DownloadCommand()); mayFetch && err == nil {
				err = p.Download(ctx, span)
			}
		}
		if !mayFetch || err != nil {
			return errors.Join(fmt.Errorf("this partial clone has not downloaded all the files that are needed; "+
				"run `%s`, or set conflicts.fetch_every", strings.Join(commands, " && ")), err)
		}
		if failure = job(); failure == nil {
			break
		}
	}
	return failure
}

// findLacking returns the spans from one commit to some others, and to their merge bases, that lack a file.
func (p Place) findLacking(ctx context.Context, from string, commits []string) (lacking []Span, err error) {
	var known []string
	commits = model.Filter(commits, IsID)
	for _, commit := range commits {
		// This also fails for another host's commit, whose files came with it.
		if bases, err := p.Git(ctx, "merge-base", "--all", commits[0], commit); err == nil {
			known = append(append(known, commit), strings.Fields(bases)...)
		}
	}
	slices.Sort(known)
	for _, commit := range slices.Compact(known) {
		if err := (Span{from, commit}).compare(ctx, p.Runner()); Status(err) > 0 {
			lacking = append(lacking, Span{from, commit})
		} else if err != nil {
			return nil, err
		}
	}
	return lacking, nil
}
