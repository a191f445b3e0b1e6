package snapshot

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"agentsync/internal/git"
)

// CheckBranchName refuses a name that git does not allow, or that is taken.
func CheckBranchName(ctx context.Context, place git.Place, name string) error {
	valid, err := place.Runner().Test(ctx, "check-ref-format", "refs/heads/"+name)
	if err != nil {
		return err
	} else if !valid || strings.HasPrefix(name, "-") || name == "HEAD" {
		return fmt.Errorf("%q is not a valid name for a branch", name)
	}
	// A branch named origin/main would stand for the remote one in every later command.
	for _, kind := range []string{"heads", "remotes", "tags"} {
		if taken, err := place.Runner().Test(ctx, "show-ref", "--verify", "--quiet", "refs/"+kind+"/"+name); err != nil {
			return err
		} else if taken {
			return fmt.Errorf("a branch or tag %s already exists; choose another name", name)
		}
	}
	return nil
}

// CommitAs makes a commit to be kept, by a checkout's user. If author is set, the commit is that person's work.
func (s *Store) CommitAs(ctx context.Context, place git.Place, author, message, tree string, parents ...string) (string, error) {
	committing := s.gitIn(place.Root)
	if err := committing.Run(ctx, "var", "GIT_COMMITTER_IDENT"); git.Status(err) > 0 { // as in CI, where git knows no user
		committing = committing.WithEnv("GIT_AUTHOR_NAME=agentsync", "GIT_COMMITTER_NAME=agentsync", "EMAIL=agentsync@localhost")
	} else if err != nil {
		return "", err
	}
	if author != "" {
		committing = committing.WithEnv("GIT_AUTHOR_NAME="+author, "GIT_AUTHOR_EMAIL=")
	}
	args := []string{"commit-tree", tree}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	id, err := committing.With(message+"\n").Output(ctx, args...)
	return strings.TrimSpace(id), err
}

// WriteBranch copies a commit into a checkout's repository, which has base, and makes a new branch there.
func (s *Store) WriteBranch(ctx context.Context, place git.Place, name, base, commit string) error {
	dir, err := s.tempDir()
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	pack, err := os.Create(filepath.Join(dir, "pack"))
	if err != nil {
		return err
	}
	defer pack.Close()
	if err := s.git().With(revisions(base, commit)).Stream(ctx, pack, "pack-objects", "--quiet", "--revs", "--stdout"); err != nil {
		return err
	}
	if _, err := pack.Seek(0, io.SeekStart); err != nil {
		return err
	}
	writing := git.Runner{Dir: place.Root, Timeout: gitTimeout, Settings: []string{"core.hooksPath=" + os.DevNull}, Stdin: pack}
	if err := writing.Run(ctx, "unpack-objects", "-q"); err != nil {
		return err
	}
	// An empty old value has git refuse a branch that has appeared meanwhile.
	return writing.With("").Run(ctx, "update-ref", "-m", "agentsync try", "refs/heads/"+name, commit, "")
}
