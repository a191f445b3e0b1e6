package snapshot

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"agentsync/internal/git"
	"agentsync/internal/model"
	"agentsync/internal/text"
)

// ErrNeedsFetch means that a snapshot rests on a commit which this host lacks.
var ErrNeedsFetch = errors.New("run `git fetch`")

// Unpack checks a snapshot that another host made, and adds it to the store.
func (s *Store) Unpack(ctx context.Context, bundle model.Bundle) (Snapshot, error) {
	for _, id := range []string{bundle.Commit, bundle.Head, bundle.Base} {
		if bundle.Commit == "" || id != "" && (len(id) != 2*s.idSize() || !git.IsID(id)) {
			return Snapshot{}, fmt.Errorf("its snapshot is refused: %q is no commit id", text.Line(id, 80))
		}
	}
	if found, err := s.Has(bundle.Base); err != nil {
		return Snapshot{}, err
	} else if !found && bundle.Base != "" {
		return Snapshot{}, fmt.Errorf("its work rests on commit %s, which this host lacks; %w",
			model.ShortCommit(bundle.Base), ErrNeedsFetch)
	}
	found, err := s.Has(bundle.Commit)
	if err == nil && !found {
		err = s.index(ctx, bundle.Pack)
	}
	if err == nil {
		err = s.checkBundle(ctx, bundle)
	}
	if err != nil {
		return Snapshot{}, fmt.Errorf("its snapshot is refused: %w", err)
	}
	return Snapshot{Commit: bundle.Commit, Head: bundle.Head, LeftOut: bundle.LeftOut}, nil
}

// index has git check a pack in a folder apart, from which only a sound one moves into the store.
func (s *Store) index(ctx context.Context, pack []byte) error {
	if len(pack) > MaxPackSize {
		return fmt.Errorf("its pack is over the limit of %d MiB", MaxPackSize>>20)
	}
	quarantine, err := s.tempDir()
	if err != nil {
		return err
	}
	defer os.RemoveAll(quarantine)
	apart := "GIT_OBJECT_DIRECTORY=" + quarantine
	// The limit on one allocation stops a small delta that unfolds to gigabytes.
	limit := fmt.Sprint("GIT_ALLOC_LIMIT=", MaxFileSize+1)
	indexing := s.git().WithEnv(apart, limit, "GIT_ALTERNATE_OBJECT_DIRECTORIES="+quotePath(s.path("objects")))
	indexing.Stdin = bytes.NewReader(pack)
	if err := indexing.Run(ctx, "index-pack", "--stdin", "--fix-thin", "--strict"); err != nil {
		return err
	}
	sizes, err := s.git().WithEnv(apart).Output(ctx, "cat-file", "--batch-all-objects", "--batch-check=%(objectsize)")
	if err != nil {
		return err
	}
	total := 0
	for _, field := range strings.Fields(sizes) {
		size, _ := strconv.Atoi(field)
		total += size
	}
	if total > MaxWorkSize {
		return fmt.Errorf("its pack unfolds to %d MiB, and the limit is %d", total>>20, MaxWorkSize>>20)
	}
	files, err := os.ReadDir(filepath.Join(quarantine, "pack"))
	for _, file := range slices.Backward(files) { // the .idx last: git finds a pack by it
		err = errors.Join(err, os.Rename(filepath.Join(quarantine, "pack", file.Name()), s.path("objects", "pack", file.Name())))
	}
	return err
}

// quotePath keeps a path whole in a list that git splits at colons.
func quotePath(path string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(path) + `"`
}

func (s *Store) checkBundle(ctx context.Context, bundle model.Bundle) error {
	commit, err := s.readCommit(bundle.Commit)
	if err != nil {
		return err
	}
	if bundle.Head != bundle.Commit && strings.Join(commit.parents, " ") != bundle.Head {
		return errors.New("it does not rest on the commit that it names")
	}
	changes, err := s.Changes(ctx, bundle.Base, bundle.Commit)
	if err != nil {
		return err
	}
	for _, change := range changes {
		if change.After.Mode != ModeLink {
			continue
		}
		if target, err := s.Blob(change.After.ID); err != nil {
			return err
		} else if !linkStaysInside(change.Path, string(target)) {
			return fmt.Errorf("%q is a link that leads out of the checkout or into .git", change.Path)
		}
	}
	return CheckPaths(changes)
}

// CheckPaths refuses changes that would write outside a work tree, into .git, or
// through a link that they make, also on a file system that ignores case.
func CheckPaths(changes []Change) error {
	links := map[string]bool{}
	for _, change := range changes {
		if change.After.Mode == ModeLink {
			links[strings.ToLower(change.Path)] = true
		}
	}
	for _, change := range changes {
		if !staysInside(change.Path) {
			return fmt.Errorf("the path %q leads out of the checkout or into .git", change.Path)
		}
		for folder := path.Dir(change.Path); folder != "." && change.After.ID != ""; folder = path.Dir(folder) {
			if links[strings.ToLower(folder)] {
				return fmt.Errorf("%q would be written through the link %q", change.Path, folder)
			}
		}
	}
	return nil
}

func staysInside(name string) bool {
	isGit := func(part string) bool { return strings.EqualFold(strings.TrimRight(part, ". "), ".git") }
	return filepath.IsLocal(name) && path.Clean(name) == name && !slices.ContainsFunc(strings.Split(name, "/"), isGit)
}

// linkStaysInside allows ".." only at the start of a target: after a name, which may be a link, it can lead anywhere.
func linkStaysInside(name, target string) bool {
	if target == "" || strings.Contains(target, "\x00") { // no system can make such a link
		return false
	}
	rest := strings.TrimPrefix(target, "./")
	for strings.HasPrefix(rest, "../") {
		rest = rest[len("../"):]
	}
	climbsLater := rest != ".." && slices.Contains(strings.Split(rest, "/"), "..")
	return !path.IsAbs(target) && !climbsLater && staysInside(path.Join(path.Dir(name), target))
}
