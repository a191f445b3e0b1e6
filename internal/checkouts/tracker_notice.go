package checkouts

import (
	"fmt"

	"agentsync/internal/git"
	"agentsync/internal/text"
)

// notice says why the checkout is not followed in full.
func (t *Tracker) notice() string {
	root := t.place.Root
	switch {
	case t.OwesSweep():
		return t.FailureNotice(*t.sweepFailure.Load())
	case t.place.Unreachable != "":
		return fmt.Sprintf("%s is a work tree whose git directory, %s, is not here: "+
			"conflicts in it rest on transcripts alone", root, t.place.Unreachable)
	case t.operation != "" && !t.primed:
		return fmt.Sprintf("%s is in the middle of `git %s`: until that ends, its changes cannot be read", root, t.operation)
	case t.operation != "":
		return fmt.Sprintf("%s is in the middle of `git %s`: until that ends, its changes count as they were before",
			root, t.operation)
	case len(t.leftOut) > 0:
		return fmt.Sprintf("%s has too many changed files to follow: %d raise conflicts only when an agent edits them",
			root, len(t.leftOut))
	case t.divergence.problem != "":
		return fmt.Sprintf("%s is not tested against its target branch: %s", root, t.divergence.problem)
	case len(t.Missing()) > 0:
		return t.missingNotice()
	case t.conflictsLeftOut > 0:
		target, files := t.divergence.target.Name, text.Count(t.conflictsLeftOut, "more file")
		return fmt.Sprintf("%s has conflicts with %s in %s that are not listed", root, target, files)
	case t.commitsLeftOut > 0:
		return fmt.Sprintf("%s is followed for its last %d commits: "+
			"conflicts with %s made there before those are not found",
			root, git.HistoryDepth, text.Count(t.commitsLeftOut, "commit"))
	}
	return ""
}

// FailureNotice tells the user that a Refresh has failed.
func (t *Tracker) FailureNotice(err error) string {
	return fmt.Sprintf("conflicts in %s may be missed: %v", t.place.Root, err)
}
