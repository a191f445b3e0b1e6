package snapshot

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"agentsync/internal/git"
	"agentsync/internal/model"
)

// Screening is what keeps a file from leaving.
type Screening struct {
	Redact   func(string) string
	Excludes func(path string) bool // may be nil
}

const excludedReason = "of a folder that is excluded"

func (s Screening) excludes(path string) bool { return s.Excludes != nil && s.Excludes(path) }

// screen decides what may leave the machine for a host that has the commit base.
type screen struct {
	store *Store
	base  string
	Screening
	ignored map[string]bool
	// oldSecrets maps each blob whose secrets are all in the base to the base's blob that has them.
	oldSecrets map[string]string
	renames    map[string][]model.ChangedFile // from the base, by commit
}

func newScreen(store *Store, base string, rules Screening) *screen {
	return &screen{
		store: store, base: base, Screening: rules,
		oldSecrets: map[string]string{}, renames: map[string][]model.ChangedFile{},
	}
}

// findIgnored finds the files that the work adds although its checkout or the target ignores them.
func (c *screen) findIgnored(ctx context.Context, place git.Place, target string, files []Change) error {
	paths := PathsOf(files)
	tracked, err := c.store.Entries(ctx, c.base, paths)
	paths = slices.DeleteFunc(paths, func(name string) bool { return name == "" || tracked[name].ID != "" })
	if err != nil || len(paths) == 0 {
		return err
	}
	names := ruleFiles(ignoreFile, paths)
	settings, settingsErr := ReadSettings(ctx, place)
	own, ownErr := filesOnDisk(place, names)
	targets, targetErr := c.store.filesIn(ctx, target, names)
	if err := errors.Join(settingsErr, ownErr, targetErr); err != nil {
		return err
	}
	c.ignored, err = c.store.ignoredBy(ctx, settings, own, paths)
	if err != nil || maps.EqualFunc(own, targets, bytes.Equal) {
		return err
	}
	byTarget, err := c.store.ignoredSince(ctx, settings, c.base, targets, c.ignored, paths)
	maps.Copy(c.ignored, byTarget)
	return err
}

func (c *screen) holdsSecret(text string) bool { return c.Redact(text) != text }

// files names those of a snapshot's changes that must stay, with the old names of any that were renamed.
func (c *screen) files(ctx context.Context, snapshot Snapshot, changes []Change) (staying []model.LeftOut, err error) {
	committed, err := c.store.Entries(ctx, snapshot.Head, PathsOf(changes))
	if err != nil {
		return nil, err
	}
	stays := map[string]bool{}
	for _, change := range changes {
		if committed[change.Path] == change.After { // it leaves with the commits, which have been screened
			continue
		}
		if reason, err := c.file(ctx, change, []string{snapshot.Commit}); err != nil {
			return nil, err
		} else if reason != "" {
			stays[change.Path], staying = true, append(staying, model.LeftOut{Path: change.Path, Reason: reason})
		}
	}
	if len(staying) == 0 {
		return nil, nil
	}
	isWithheld := func(name string) bool { return stays[name] }
	sources, err := c.store.renamedTo(ctx, snapshot.Head, snapshot.Commit, isWithheld, "")
	if slices.ContainsFunc(staying, func(left model.LeftOut) bool { return c.excludes(left.Path) }) {
		for i := range sources {
			sources[i].Reason = "its removal goes with a new name that stays" // which may not be told
		}
	}
	return append(staying, sources...), err
}

// file says why a file that one of some commits has must stay, or "".
func (c *screen) file(ctx context.Context, change Change, commits []string) (string, error) {
	const secretReason = "it seems to hold a secret"
	if c.excludes(change.Path) {
		return excludedReason, nil
	} else if change.After.ID == "" {
		return "", nil
	}
	if secret, err := c.isNewSecretName(change.Path); secret || err != nil {
		return secretReason, err
	}
	if change.After.Mode == ModeSubmodule {
		return "", nil
	}
	content, err := c.store.Blob(change.After.ID)
	switch {
	case err != nil:
		return "", err
	case c.ignored[change.Path]:
		return "git ignores it", nil
	case content == nil:
		return fmt.Sprintf("it is over %d MiB", git.MaxText>>20), nil
	case change.After.Mode == ModeLink && !linkStaysInside(change.Path, string(content)):
		return outsideReason, nil
	}
	if secret, err := c.addsSecret(ctx, change, string(content), commits); secret || err != nil {
		return secretReason, err
	}
	return "", nil
}

// isNewSecretName reports whether a path holds a secret, and the base has nothing there.
func (c *screen) isNewSecretName(name string) (bool, error) {
	if secret := c.holdsSecret(name); !secret || c.base == "" {
		return secret, nil
	}
	known, err := c.store.Has(c.base + ":" + name)
	return !known, err
}

// addsSecret reports whether redaction alters a line that the base's version of a file lacks.
// It redacts the whole file, since an old line can make a secret of a new one.
func (c *screen) addsSecret(ctx context.Context, change Change, content string, commits []string) (bool, error) {
	text := withoutZeros(content)
	masked := c.Redact(text)
	if masked == text {
		return false, nil
	}
	original, err := c.original(ctx, change, commits)
	if err != nil || original.ID == "" || original.Mode == ModeSubmodule {
		return true, err
	}
	before, err := c.store.Blob(original.ID)
	if err != nil {
		return true, err
	}
	// A mask can join lines, so they are matched by count and not by number.
	lost := map[string]int{}
	for line := range strings.Lines(text) {
		lost[withoutEnding(line)]++
	}
	for line := range strings.Lines(masked) {
		lost[withoutEnding(line)]--
	}
	known := lineOffsets(string(before))
	for line := range strings.Lines(content) {
		if _, isOld := known[withoutEnding(line)]; !isOld && lost[withoutEnding(withoutZeros(line))] != 0 {
			return true, nil
		}
	}
	c.oldSecrets[change.After.ID] = original.ID
	return false, nil
}

// withoutZeros makes UTF-16 read as redaction expects.
func withoutZeros(text string) string { return strings.ReplaceAll(text, "\x00", "") }

func withoutEnding(line string) string { return strings.TrimRight(line, "\r\n") }

// lineOffsets maps each line of a text, without its ending, to a place where it starts.
func lineOffsets(text string) map[string]int {
	offsets, at := map[string]int{}, 0
	for line := range strings.Lines(text) {
		offsets[withoutEnding(line)] = at
		at += len(line)
	}
	return offsets
}

// original returns the base's version of a file that one of some commits has, under its name or its old one.
func (c *screen) original(ctx context.Context, change Change, commits []string) (Entry, error) {
	if same, err := c.entry(ctx, c.base, change.Path); same.ID != "" || err != nil || c.base == "" {
		return same, err
	}
	for _, commit := range commits {
		if held, err := c.entry(ctx, commit, change.Path); err != nil {
			return Entry{}, err
		} else if held.ID != change.After.ID {
			continue
		}
		if c.renames[commit] == nil {
			files, _, err := c.store.diff(ctx, c.base, commit, "-M20%", "-l0", "--diff-filter=R")
			if err != nil {
				return Entry{}, err
			}
			c.renames[commit] = files
		}
		for _, file := range c.renames[commit] {
			if file.Path == change.Path {
				return c.entry(ctx, c.base, file.From)
			}
		}
		break
	}
	return Entry{}, nil
}

func (c *screen) entry(ctx context.Context, commit, name string) (Entry, error) {
	found, err := c.store.Entries(ctx, commit, []string{name})
	return found[name], err
}

// history says why some commits must stay, or "". Git lists them before their other objects.
func (c *screen) history(ctx context.Context, objects []Change) (string, error) {
	const outcome = "; the work came as one change"
	var commits []string
	for _, listed := range objects {
		switch object, err := c.store.objects.Read(listed.After.ID); {
		case err != nil:
			return "", err
		case object.Type == "commit":
			if object.Content == nil || c.holdsSecret(parseCommit(object.Content).words) {
				return "the message of " + model.ShortCommit(object.ID) + " seems to hold a secret" + outcome, nil
			}
			commits = append(commits, object.ID)
		case c.excludes(listed.Path):
			return "one of them changes a folder that is excluded" + outcome, nil
		case object.Type == "tree":
			if secret, err := c.folder(ctx, listed); secret || err != nil {
				return "the name of a file or folder seems to hold a secret" + outcome, err
			}
		default:
			if reason, err := c.file(ctx, listed, commits); err != nil {
				return "", err
			} else if reason != "" {
				return "one of them has " + listed.Path + ", and " + reason + outcome, nil
			}
		}
	}
	return "", nil
}

// folder reports whether a tree adds a name with a secret. Git lists an object under
// one name and only if it is new, so the name that a rename or copy gives it is only here.
func (c *screen) folder(ctx context.Context, tree Change) (bool, error) {
	entries, err := c.store.readTree(ctx, tree.After.ID)
	for name := range entries {
		if secret, err := c.isNewSecretName(path.Join(tree.Path, name)); secret || err != nil {
			return true, err
		}
	}
	return false, err
}
