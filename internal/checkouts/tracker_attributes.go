package checkouts

import (
	"context"
	"maps"
	"path"
	"time"

	"agentsync/internal/git"
	"agentsync/internal/model"
)

// attributesKept is how long git's word on attributes stands. Most places that set them are not watched.
const attributesKept = 10 * time.Second

// attributeCache holds the attributes of the changed files, and of those that an edit was proposed to.
type attributeCache struct {
	byPath map[string]git.Attributes
	read   time.Time
}

// readAttributes asks git about the paths that it has not been asked about.
func (t *Tracker) readAttributes(ctx context.Context, paths []string) error {
	c := &t.attributes
	unknown := model.Filter(paths, func(path string) bool {
		_, known := c.byPath[path]
		return !known
	})
	if len(unknown) == 0 || !t.place.InGit() {
		return nil
	}
	drivers, err := t.repository.mergeDrivers(ctx, t.place)
	if err != nil {
		return err
	}
	found, err := t.place.Attributes(ctx, unknown, drivers)
	if err != nil {
		return err
	}
	if c.byPath == nil {
		c.byPath, c.read = map[string]git.Attributes{}, time.Now()
	}
	maps.Copy(c.byPath, found)
	return nil
}

// reviewAttributes asks again when a .gitattributes has changed, or at a sweep
// after a while, and has the files described again that they now differ for.
func (t *Tracker) reviewAttributes(ctx context.Context, sweep bool) error {
	due := sweep && time.Since(t.attributes.read) > attributesKept
	for stale := range t.stale {
		due = due || path.Base(stale) == ".gitattributes"
	}
	if !due {
		return nil
	}
	before := t.attributes
	t.attributes.byPath = nil
	var paths []string
	for path, f := range t.files {
		if f.change != nil || f.work != nil || t.stale[path] {
			paths = append(paths, path)
		}
	}
	if err := t.readAttributes(ctx, paths); err != nil {
		t.attributes = before
		return err
	}
	for _, path := range paths {
		if before.byPath[path] != t.attributes.byPath[path] {
			t.stale[path] = true
		}
	}
	return nil
}
