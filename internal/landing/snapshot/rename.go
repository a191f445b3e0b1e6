package snapshot

import (
	"context"
	"slices"

	"agentsync/internal/model"
)

// keepRenamesWhole puts back each removed file whose new name may be one that the snapshot lacks.
func (c *capture) keepRenamesWhole(ctx context.Context, made Snapshot) (Snapshot, error) {
	const mostCompared = 1000
	if len(made.LeftOut) == 0 || !slices.ContainsFunc(c.files, dirtyFile.removed) {
		return made, nil
	}
	// Git can tell a rename only by content, so ignored files are stored too, as far as the limits allow.
	ignored := map[string]Entry{}
	for _, file := range c.ignored[:min(len(c.ignored), mostCompared)] {
		if !file.onDisk {
			ignored[file.path] = file.staged
		} else if entry, _, err := c.storeFile(file.path); err == nil {
			ignored[file.path] = entry
		}
	}
	whole, err := c.store.Amend(ctx, made.Head, made.Commit, ignored)
	if err != nil {
		return Snapshot{}, err
	}
	unread, _ := model.Find(model.Missing(made.LeftOut), func(left model.LeftOut) bool {
		isUnread := func(file dirtyFile) bool { return file.path == left.Path && file.isNew && file.onDisk }
		return slices.ContainsFunc(c.files, isUnread)
	})
	isIgnored := func(path string) bool { return ignored[path].ID != "" }
	sources, err := c.store.renamedTo(ctx, made.Head, whole, isIgnored, unread.Path)
	if err != nil {
		return Snapshot{}, err
	}
	return c.store.withhold(ctx, made, sources)
}

// renamedTo names the files that a commit has renamed to paths that are withheld. In doubt it
// is a rename: a fifth in common is enough, and any removed file may have become the unread one.
func (s *Store) renamedTo(
	ctx context.Context, from, to string, isWithheld func(path string) bool, unread string,
) (sources []model.LeftOut, err error) {
	files, _, err := s.diff(ctx, from, to, "-M20%", "-l0")
	for _, file := range files {
		if file.From != "" && isWithheld(file.Path) {
			sources = append(sources, model.LeftOut{Path: file.From, Reason: "its removal goes with its new name, " + file.Path})
		} else if file.Op == model.OpDelete && unread != "" {
			sources = append(sources, model.LeftOut{Path: file.Path, Reason: "its removal may be a rename to " + unread})
		}
	}
	return sources, err
}

// withhold returns a snapshot in which some files are as its Head has them.
func (s *Store) withhold(ctx context.Context, made Snapshot, files []model.LeftOut) (Snapshot, error) {
	paths := model.Map(files, func(file model.LeftOut) string { return file.Path })
	committed, err := s.Entries(ctx, made.Head, paths)
	if err != nil {
		return Snapshot{}, err
	}
	restored := map[string]Entry{}
	for _, path := range paths {
		restored[path] = committed[path]
	}
	made.LeftOut = slices.Concat(made.LeftOut, files)
	made.Commit, err = s.Amend(ctx, made.Head, made.Commit, restored)
	return made, err
}
