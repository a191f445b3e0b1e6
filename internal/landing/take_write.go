package landing

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"agentsync/internal/landing/snapshot"
	"agentsync/internal/text"
)

// write puts some changes of a merge into the work tree: all of them, or none.
// It returns the take's id and the changes that were needed. A dry run only checks them.
func (r Request) write(ctx context.Context, m merge, changes []snapshot.Change) (id string, needed []snapshot.Change, err error) {
	root, err := os.OpenRoot(r.Place.Root)
	if err != nil {
		return "", nil, err
	}
	defer root.Close()
	tree := workTree{root, m.Commit}
	if r.DryRun || len(changes) == 0 {
		_, needed, err = r.plan(ctx, tree, changes, io.Discard)
		return "", needed, err
	}
	if cutShort, err := r.Journal.readUnfinished(); err != nil || cutShort != nil {
		return "", nil, errors.Join(errors.New("the last take here was cut short; run `agentsync take --undo` first"), err)
	}

	id = text.NewID()
	planned, needed, err := r.prepare(ctx, tree, m, changes, r.Journal.backup(id))
	planned.ID, planned.Head, planned.Commit = id, r.Ours.Head, m.Commit
	if err == nil && len(needed) > 0 {
		err = r.Journal.begin(planned)
	}
	if err != nil || len(needed) == 0 {
		return "", nil, errors.Join(err, tree.RemoveAll(stage), os.RemoveAll(r.Journal.backup(id)))
	}
	mayGoOn := func(s step) error {
		if r.beforeEach != nil {
			r.beforeEach(s)
		}
		return ctx.Err()
	}
	if err := tree.run(planned.Files, mayGoOn); err != nil {
		return "", nil, r.abandon(planned, err)
	}
	if err := r.Journal.finish(planned); err != nil {
		return "", nil, r.abandon(planned, err)
	}
	_ = tree.RemoveAll(stage) // the next take or undo removes what stays
	return id, needed, nil
}

// PartlyWrittenError is a failure after which the work tree is not as it was.
type PartlyWrittenError struct{ error }

// abandon rolls a take back after a failure.
func (r Request) abandon(planned record, cause error) error {
	undone, err := r.Journal.rollBack(r.Place.Root, planned)
	if err != nil {
		return PartlyWrittenError{fmt.Errorf("%w; %w", cause, err)}
	}
	if len(undone.Kept)+len(undone.Mixed) > 0 {
		return PartlyWrittenError{fmt.Errorf("%w; the take was undone, but for what was edited while it ran: %s",
			cause, text.List(append(undone.Mixed, undone.Kept...), 10))}
	}
	return cause
}

// prepare backs up the files that will be replaced, and writes their replacements into the stage.
func (r Request) prepare(
	ctx context.Context, tree workTree, m merge, changes []snapshot.Change, backupFile string,
) (planned record, needed []snapshot.Change, err error) {
	if err := os.MkdirAll(filepath.Dir(backupFile), 0o700); err != nil {
		return record{}, nil, err
	}
	backup, err := os.OpenFile(backupFile, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return record{}, nil, err
	}
	buffered := bufio.NewWriter(backup)
	planned, needed, err = r.plan(ctx, tree, changes, buffered)
	if err = errors.Join(err, buffered.Flush(), backup.Sync(), backup.Close()); err != nil {
		return record{}, nil, err
	}
	if err := errors.Join(tree.RemoveAll(stage), tree.makeStage()); err != nil {
		return record{}, nil, err
	}
	if err := m.merger.Export(ctx, m.Commit, needed, r.Place.Abs(stagedFiles)); err != nil {
		return record{}, nil, err
	}
	for i, s := range planned.Files {
		if s.After.Exists {
			if planned.Files[i].After, err = tree.completeStaged(s, needed[i], m); err != nil {
				return record{}, nil, fmt.Errorf("prepare %s: %w", s.name(), err)
			}
		}
	}
	return planned, needed, nil
}

// completeStaged names the sides in a staged file's conflict markers, and gives it the permissions of the one that it replaces.
func (t workTree) completeStaged(s step, change snapshot.Change, m merge) (state, error) {
	if m.marked[s.name()] {
		content, err := t.ReadFile(s.slot)
		if err != nil {
			return state{}, err
		} else if err := t.WriteFile(s.slot, []byte(m.labels.Replace(string(content))), 0o666); err != nil {
			return state{}, err
		}
	}
	after, err := t.read(s.slot, io.Discard)
	if err == nil && !after.Exists {
		err = errors.New("git refuses that path")
	}
	if err != nil || after.Link || !s.Before.Exists || s.Before.Link {
		return after, err
	}
	perm := permFor(change, s.Before.Perm)
	if perm != after.Perm {
		after.Perm, err = perm, t.Chmod(s.slot, perm)
	}
	return after, err
}

// permFor keeps a file's permissions, unless the change is to whether it is a program.
func permFor(change snapshot.Change, perm fs.FileMode) fs.FileMode {
	switch change.After.Mode {
	case change.Before.Mode:
		return perm
	case snapshot.ModeExecutable:
		return perm | perm&0o444>>2 // whoever may read it
	}
	return perm &^ 0o111
}
