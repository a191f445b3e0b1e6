package git

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agentsync/internal/model"
	"agentsync/internal/text"
)

// Lineage stands for the line of work that a work tree is on. Commits, amends, resets and rebases
// keep it. A work tree or a branch that was made anew has another, and so has one while a
// part of its work is in a new stash. It is "" if no reflog tells.
func (p Place) Lineage(ctx context.Context) (string, error) {
	branch, err := p.Branch(ctx)
	if err != nil {
		return "", err
	}
	moves, err := p.logEntries(ctx, "HEAD")
	if err != nil {
		return "", err
	}
	var start logEntry
	if branch != "" {
		if start, err = p.branchStart(ctx, branch); err != nil {
			return "", err
		}
	}
	// Without a record of the branch's making, the line begins where HEAD last came from elsewhere.
	switches := model.Filter(moves, func(move logEntry) bool { return move.isOneOf("checkout: ") })
	switch {
	case start != logEntry{}:
	case len(switches) > 0:
		start = switches[0]
	case len(moves) > 0:
		start = moves[len(moves)-1]
	default:
		return "", nil
	}
	parts := []string{branch, start.time, start.commit, start.message}
	// A reflog counts in seconds, so only these tell apart two branches that were made within one.
	for _, move := range switches {
		if move.time == start.time {
			parts = append(parts, move.message)
		}
	}
	stashes, err := p.logEntries(ctx, "refs/stash")
	if err != nil {
		return "", err
	}
	for _, stash := range stashes {
		if name := cmp.Or(branch, "(no branch)"); stash.isOneOf("WIP on "+name+":", "On "+name+":") {
			parts = append(parts, stash.commit)
		}
	}
	// Git writes this file once, as it adds a linked work tree.
	if info, err := os.Stat(filepath.Join(p.GitDir, "commondir")); err == nil {
		parts = append(parts, info.ModTime().UTC().String())
	}
	return text.Hash(parts...), nil
}

// BranchLineage is Lineage for a local branch apart from any work tree.
func (p Place) BranchLineage(ctx context.Context, branch string) (string, error) {
	start, err := p.branchStart(ctx, branch)
	if start == (logEntry{}) {
		return "", err
	}
	return text.Hash("no work tree", branch, start.time, start.commit, start.message), nil
}

// branchStart returns the latest entry by which a branch was made, or made over as by `git switch -C`. It is zero if there is none.
func (p Place) branchStart(ctx context.Context, branch string) (logEntry, error) {
	entries, err := p.logEntries(ctx, localRefs+branch)
	start, _ := model.Find(entries, func(entry logEntry) bool {
		return entry.isOneOf("branch: ", "Branch: ", "clone: ", "commit (initial): ")
	})
	return start, err
}

// logEntry is one move of a ref.
type logEntry struct{ time, commit, message string }

func (e logEntry) isOneOf(kinds ...string) bool {
	return slices.ContainsFunc(kinds, func(kind string) bool { return strings.HasPrefix(e.message, kind) })
}

// logEntries returns a ref's reflog, newest first.
func (p Place) logEntries(ctx context.Context, ref string) (entries []logEntry, err error) {
	lines, err := p.reflog(ctx, ref, "%gd %H %gs", "--date=unix")
	for _, line := range lines {
		if fields := strings.SplitN(line, " ", 3); len(fields) == 3 {
			_, time, _ := strings.Cut(fields[0], "@{")
			entries = append(entries, logEntry{strings.TrimSuffix(time, "}"), fields[1], fields[2]})
		}
	}
	return entries, err
}
