package trial

import (
	"context"
	"fmt"
	"os"
	"slices"

	"agentsync/internal/git"
	"agentsync/internal/landing/snapshot"
	"agentsync/internal/model"
)

// writeBranch makes the order's merges again as commits that are fit to keep, and puts a branch on the last.
func (t *trial) writeBranch(ctx context.Context, name string) error {
	if err := t.checkHarmless(ctx); err != nil {
		return fmt.Errorf("the branch %s was not written: %w", name, err)
	}
	commitLike := func(like, author, message string, parents ...string) (string, error) {
		tree, err := t.store.Tree(like)
		if err != nil {
			return "", err
		}
		return t.store.CommitAs(ctx, t.place, author, message, tree, parents...)
	}
	tip := t.plan.TargetCommit
	for i, w := range t.order {
		merged, err := t.mergeInTurn(ctx, t.order[:i+1])
		if err != nil {
			return err
		}
		theirs := w.Head
		if w.Commit != w.Head {
			author := ""
			if w.Remote {
				author = w.Owner
			}
			if theirs, err = commitLike(w.Commit, author, "Uncommitted work of "+w.Name(), w.Head); err != nil {
				return err
			}
		}
		if tip, err = commitLike(merged.Commit, "", "Merge "+w.Name(), tip, theirs); err != nil {
			return err
		}
	}
	if err := t.store.WriteBranch(ctx, t.place, name, t.plan.TargetCommit, tip); err != nil {
		return fmt.Errorf("write the branch %s: %w", name, err)
	}
	return nil
}

// checkHarmless refuses an order whose commits add a file where the caller's work
// tree or the main one has an ignored one. `git merge` would delete that without a word.
func (t *trial) checkHarmless(ctx context.Context) error {
	merged, err := t.mergeInTurn(ctx, t.order)
	if err != nil {
		return err
	}
	changes, err := t.store.Changes(ctx, t.plan.TargetCommit, merged.Commit)
	if err != nil {
		return err
	}
	for _, place := range t.homes {
		var inTheWay []string
		for _, change := range model.Filter(changes, func(c snapshot.Change) bool { return c.Before.ID == "" }) {
			for _, name := range append(snapshot.FoldersAbove(change.Path), change.Path) {
				if info, err := os.Lstat(place.Abs(name)); err == nil && (name == change.Path || !info.IsDir()) {
					inTheWay = append(inTheWay, ":(literal)"+name)
					break
				}
			}
		}
		for paths := range slices.Chunk(inTheWay, 100) {
			list := []string{"ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--"}
			if ignored, err := place.Git(ctx, append(list, paths...)...); err != nil {
				return err
			} else if ignored != "" {
				return fmt.Errorf("merging it would destroy %s, which git ignores there; "+
					"take that path out of the work's commits, or move it away", place.Abs(git.Fields(ignored)[0]))
			}
		}
	}
	return nil
}
