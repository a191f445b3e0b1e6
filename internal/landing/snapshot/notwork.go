package snapshot

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"agentsync/internal/model"
)

const (
	outsideReason = "it is a link that leads out of the checkout"
	ignoredReason = "the target ignores it"
	// Taking a rule out, or taking work that does, must not by itself give away a file such as .env.
	freedReason = "the target ignores it; if it is work, `git add` it"
)

// dropWhatIsNotWork leaves out the uncommitted files that belong to this checkout's
// set-up, such as a link to another's node_modules. Elsewhere they would replace the real thing.
func (c *capture) dropWhatIsNotWork(ctx context.Context, target string) error {
	var added []dirtyFile
	var folders []string // as which the links might be ignored
	reasons := map[string]string{}
	for _, file := range c.files {
		leadsTo, err := c.linkTarget(file)
		switch {
		case err != nil:
			return err
		case leadsTo != "" && !linkStaysInside(file.path, leadsTo):
			reasons[file.path] = outsideReason
		case file.isNew && !file.removed():
			if added = append(added, file); leadsTo != "" {
				folders = append(folders, file.path+"/")
			}
		}
	}
	own, targets, err := c.findIgnored(ctx, cmp.Or(target, c.head), added, folders)
	if err != nil {
		return err
	}
	for _, file := range added {
		if ignored, wasIgnored := targets[file.path]; ignored {
			reasons[file.path] = ignoredReason
		} else if isUntracked := file.diskMode == ""; wasIgnored && isUntracked {
			reasons[file.path] = freedReason
		} else if own[file.path+"/"] || targets[file.path+"/"] {
			reasons[file.path] = "it is a link in place of a folder that git ignores"
		}
	}
	c.drop(reasons, targets)
	return nil
}

// linkTarget is "" for what is no link.
func (c *capture) linkTarget(file dirtyFile) (string, error) {
	if file.onDisk {
		target, _ := os.Readlink(c.place.Abs(file.path))
		return filepath.ToSlash(target), nil
	} else if file.staged.Mode != ModeLink {
		return "", nil
	}
	target, err := c.store.Blob(file.staged.ID)
	return string(target), err
}

// findIgnored judges new files and some folders by the checkout's own rules, and by the target's.
func (c *capture) findIgnored(
	ctx context.Context, target string, added []dirtyFile, folders []string,
) (own, targets map[string]bool, err error) {
	names := ruleFiles(ignoreFile, pathsOf(added))
	ownRules, ownErr := filesOnDisk(c.place, names)
	targetRules, targetErr := c.store.filesIn(ctx, target, names)
	if err := errors.Join(ownErr, targetErr); err != nil {
		return nil, nil, err
	}
	if maps.EqualFunc(ownRules, targetRules, bytes.Equal) { // then `git status` has judged the untracked ones
		added = model.Filter(added, func(file dirtyFile) bool { return file.diskMode != "" })
	}
	asked := map[string]bool{}
	for _, file := range added {
		asked[file.path] = true
		for _, folder := range FoldersAbove(file.path) {
			asked[folder+"/"] = true
		}
	}
	paths := slices.AppendSeq(folders, maps.Keys(asked))
	if len(paths) == 0 {
		return nil, nil, nil
	}
	settings, err := c.settings()
	if err != nil {
		return nil, nil, err
	}
	base, err := c.store.Base(ctx, c.head, target)
	if err != nil && !errors.Is(err, ErrUnrelated) {
		return nil, nil, err
	}
	own, ownErr = c.store.ignoredBy(ctx, settings, ownRules, paths)
	targets, targetErr = c.store.ignoredSince(ctx, settings, base, targetRules, own, paths)
	tracked, trackedErr := c.store.Entries(ctx, target, pathsOf(added))
	maps.DeleteFunc(targets, func(path string, _ bool) bool { return tracked[path].ID != "" })
	return own, targets, errors.Join(ownErr, targetErr, trackedErr)
}

// ignoredSince lists the paths that the target's rules ignore. False marks those that the
// work has stopped ignoring: the ones that its base ignores and its own rules do not.
func (s *Store) ignoredSince(
	ctx context.Context, settings Settings, base string, target fileSet, own map[string]bool, paths []string,
) (map[string]bool, error) {
	ignored, err := s.ignoredBy(ctx, settings, target, paths)
	if err != nil || len(ignored) == 0 {
		return nil, err
	}
	baseRules, err := s.filesIn(ctx, base, ruleFiles(ignoreFile, paths))
	if err != nil {
		return nil, err
	}
	before, err := s.ignoredBy(ctx, settings, baseRules, paths)
	for path := range ignored {
		ignored[path] = !before[path] || own[path]
	}
	return ignored, err
}

// drop takes files out of the snapshot, and names them. An ignored folder is named once.
func (c *capture) drop(reasons map[string]string, ignoredFolders map[string]bool) {
	// What a link has replaced stays as it is committed, and then some work is missing.
	replaced := map[string]bool{}
	var kept, dropped []dirtyFile
	for _, file := range c.files {
		folders := FoldersAbove(file.path)
		link := slices.IndexFunc(folders, func(folder string) bool { return reasons[folder] != "" })
		switch {
		case link >= 0:
			replaced[folders[link]] = true
		case reasons[file.path] == "" || file.removed():
			kept = append(kept, file)
		default:
			dropped = append(dropped, file)
		}
	}
	named := map[string]bool{}
	for _, file := range dropped {
		left := model.LeftOut{Path: file.path, Reason: reasons[file.path], NotWork: file.isNew && !replaced[file.path]}
		if freed := left.Reason == freedReason; freed || left.Reason == ignoredReason {
			c.ignored, left.NotWork = append(c.ignored, file), left.NotWork && !freed
			for _, folder := range slices.Backward(FoldersAbove(file.path)) {
				if ignored, listed := ignoredFolders[folder+"/"]; listed && ignored != freed {
					left.Path = folder
				}
			}
		}
		if !named[left.Path] {
			named[left.Path], c.leftOut = true, append(c.leftOut, left)
		}
	}
	c.files = kept
}
