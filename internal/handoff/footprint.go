package handoff

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"agentsync/internal/api"
	"agentsync/internal/git"
	"agentsync/internal/model"
	"agentsync/kv"
)

// creditedFiles returns what the change records credit to a session. They know
// of files that its shell commands changed, and of other hosts' sessions.
func (s *Service) creditedFiles(session model.Session) []api.BriefFile {
	credit := func(change model.Change) (api.BriefFile, bool) { return creditOf(change, session.Ref) }
	files := model.FilterMap(kv.Changes.Values(s.env.View, session.ProjectID), credit)
	slices.Reverse(files)
	return files
}

func creditOf(change model.Change, ref string) (file api.BriefFile, credited bool) {
	file.RoundEdit = model.RoundEdit{Path: change.Path, Op: change.Op, From: change.From}
	for _, run := range change.Runs {
		for i, step := range run.Steps {
			for _, hunk := range step.Hunks {
				at := slices.IndexFunc(hunk.Parts, func(part model.Part) bool { return part.By == ref })
				if at < 0 {
					continue
				}
				file.Uncommitted = file.Uncommitted || step.Commit == ""
				if i == 0 { // the first step's hunks span the whole run
					file.Added += hunk.New.Count
					file.Removed += hunk.Old.Count
					file.Symbols = model.Union(file.Symbols, hunk.Parts[at].Symbols...)
					credited = true
				}
			}
		}
	}
	return file, credited
}

// mergeFiles prefers git's account of a file to the sum of a transcript's edits.
func mergeFiles(edited, credited []api.BriefFile) []api.BriefFile {
	place := map[string]int{}
	for i, file := range edited {
		place[file.Path] = i
	}
	for _, file := range credited {
		if i, known := place[file.Path]; known {
			file.Symbols = model.Union(file.Symbols, edited[i].Symbols...)
			edited[i] = file
		} else {
			edited = append(edited, file)
		}
	}
	return edited
}

// commitsDuring returns the commits that its branch gained while a session
// ran. For another host's session only their ids are known.
func (s *Service) commitsDuring(ctx context.Context, session model.Session) (commits []api.BriefCommit, _ error) {
	from, to := session.Started.Truncate(time.Second), session.Updated.Add(time.Second)
	if session.Remote {
		return s.publishedCommits(session, from, to), nil
	}
	place := git.Locate(session.Cwd)
	if !git.IsFolder(session.Cwd) || !place.InGit() || from.IsZero() {
		return nil, nil
	}
	tip, err := place.Resolve(ctx, "refs/heads/"+session.Branch)
	if err != nil {
		return nil, err
	}
	window := []string{
		"log", "--ignore-missing", "--first-parent", "--max-count=200", "--format=%H %ct %s",
		fmt.Sprintf("--since=@%d", from.Unix()), fmt.Sprintf("--until=@%d", to.Unix()),
	}
	log, err := place.Git(ctx, append(window, cmp.Or(tip, "HEAD"), "--")...) // the branch may be unknown or gone
	for line := range strings.Lines(log) {
		if fields := strings.SplitN(strings.TrimSuffix(line, "\n"), " ", 3); len(fields) == 3 {
			seconds, _ := strconv.ParseInt(fields[1], 10, 64)
			commits = append(commits, api.BriefCommit{ID: model.ShortCommit(fields[0]), Time: time.Unix(seconds, 0).UTC(), Subject: fields[2]})
		}
	}
	return commits, err
}

func (s *Service) publishedCommits(session model.Session, from, to time.Time) (commits []api.BriefCommit) {
	inCheckout := func(change model.Change) bool { return change.Checkout == session.Checkout }
	for _, item := range kv.Changes.Where(s.env.View, session.ProjectID, inCheckout) {
		for _, run := range item.Value.Runs {
			for _, step := range run.Steps {
				if step.Commit != "" && !step.Time.Before(from) && step.Time.Before(to) {
					commits = model.Union(commits, api.BriefCommit{ID: model.ShortCommit(step.Commit), Time: step.Time.UTC()})
				}
			}
		}
	}
	return commits
}
