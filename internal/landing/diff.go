package landing

import (
	"unicode/utf8"

	"agentsync/internal/api"
	"agentsync/internal/landing/snapshot"
	"agentsync/internal/model"
	"agentsync/internal/service"
)

// Diff returns a checkout's work as a patch.
func (s *Service) Diff(c *service.Call, args api.WorkArgs) (api.WorkDiff, error) {
	store, src, err := s.enter(c, args.Ref)
	if err != nil {
		return api.WorkDiff{}, err
	}
	defer store.Close()
	w, err := s.choose(c, store, src, s.Read, args.Paths)
	if err != nil {
		return api.WorkDiff{}, err
	}
	diff := api.WorkDiff{Session: src.Session, Base: w.bases[0], LeftOut: model.NonNil(w.LeftOut), Dated: w.Dated}
	err = s.withObjects(c.Ctx, c.Place, []string{diff.Base, w.Head}, func() error {
		commit, err := w.Commit, w.checkPaths(c.Ctx, store, src, nil)
		if wanted := w.wanted(false); wanted != nil && err == nil {
			pick := func(file model.ChangedFile) snapshot.Selection { return snapshot.Selection{Whole: wanted(file)} }
			commit, err = store.Select(c.Ctx, diff.Base, commit, pick)
		}
		if err == nil && args.Stat {
			diff.Files, err = store.Stat(c.Ctx, diff.Base, commit)
		} else if err == nil {
			diff.Files, diff.Patch, err = store.Patch(c.Ctx, diff.Base, commit, !c.ViaMCP())
		}
		return err
	})
	if !utf8.ValidString(diff.Patch) {
		diff.PatchBytes = []byte(diff.Patch)
	}
	return diff, err
}
