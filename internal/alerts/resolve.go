package alerts

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"agentsync/internal/api"
	"agentsync/internal/git"
	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/internal/text"
	"agentsync/kv"
)

// resolutionTold is how long the parties to a resolved conflict may still hear of that.
const resolutionTold = 24 * time.Hour

func (s *Service) recentResolutions(project string) (recent []model.Resolution) {
	for _, item := range kv.Resolutions.Where(s.env.View, project, func(r model.Resolution) bool { return len(r.Sessions) > 0 }) {
		if !model.ValidRef(item.Value.By) || !item.Own && !s.env.View.Keepers(project).Allow(item.Fact, item.Value.By) {
			item.Value.By = model.Person(item.Fact.Owner)
		}
		if time.Since(item.Fact.Received) < resolutionTold {
			recent = append(recent, item.Value)
		}
	}
	return recent
}

// noticeLookalikes names the projects that may be the caller's own under another address.
func (s *Service) noticeLookalikes(c *service.Call) {
	for _, other := range s.env.Projects.Lookalikes(c.Project) {
		dir := other.Dirs[max(slices.IndexFunc(other.Dirs, git.IsFolder), 0)]
		c.Notice("%s has the same root commit, but counts as another project, so conflicts with it are not seen; "+
			"to join or part the two for good, run `git config agentsync.project NAME` in each", dir)
	}
}

// List returns the conflicts of the caller's project, or of some of its files and folders.
func (s *Service) List(c *service.Call, args api.ConflictArgs) (api.ConflictList, error) {
	s.deps.Checkouts.InspectHere(c, true)
	s.deps.Checkouts.NoticeStaleFetch(c)
	s.NoticeGaps(c)
	s.noticeLookalikes(c)
	found, err := s.Conflicts(c, c.Project.ID)
	if err != nil || len(args.Files) == 0 {
		return api.ConflictList{Conflicts: found}, err
	}
	wanted := map[string]bool{}
	for _, typed := range args.Files {
		matched, err := conflictsOn(c, found, typed)
		if err != nil {
			return api.ConflictList{}, err
		}
		for _, conflict := range matched {
			wanted[conflict.ID] = true
		}
	}
	return api.ConflictList{Conflicts: model.Filter(found, func(conflict model.Conflict) bool { return wanted[conflict.ID] })}, nil
}

// NoticeGaps tells a caller who gets conflicts that some may be missing.
func (s *Service) NoticeGaps(c *service.Call) {
	if problems, err := s.deps.Stores.Reader.Problems(c.Ctx); err == nil && len(problems) > 0 {
		c.Notice("the agents' stores have %s, so a session may be missing; `agentsync list` names them", text.Count(len(problems), "problem"))
	}
}

// Resolve settles the conflicts of some files as they stand: one session's, or all.
func (s *Service) Resolve(c *service.Call, args api.ResolveArgs) (api.Resolved, error) {
	result := api.Resolved{Resolved: []model.Conflict{}}
	ref, err := s.deps.Sessions.Acting(c, args.Session)
	if err != nil {
		return result, err
	}
	s.deps.Checkouts.InspectHere(c, true)
	standing, err := s.Conflicts(c, c.Project.ID)
	if err != nil {
		return result, err
	}
	standing = model.Filter(standing, func(conflict model.Conflict) bool { return ref == "" || slices.Contains(conflict.Sessions, ref) })
	var drafts []model.Draft
	for _, typed := range args.Files {
		matched, err := conflictsOn(c, standing, typed)
		if err != nil {
			return result, err
		}
		if len(matched) == 0 { // so that resolving twice is harmless
			c.Notice("%s has no conflict to resolve", typed)
		}
		for _, conflict := range matched {
			result.Resolved = append(result.Resolved, conflict)
			drafts = append(drafts, kv.Resolutions.Put(model.Resolution{
				ID: text.NewID(), Conflict: conflict.ID, Path: conflict.Path, Marks: conflict.Marks, By: cmp.Or(ref, s.env.Person()),
				Sessions: model.Filter(conflict.Sessions, model.IsSession),
			}))
		}
	}
	if err := s.deps.Gate.PublishFor(c, s.env.Bus, c.Project.ID, s.deps.Gate.Written(c, drafts...)...); err != nil {
		return result, err
	}
	s.await(c.Ctx, c.Project.ID) // ends their episodes, so that one which comes back is told again
	return result, nil
}

// conflictsOn picks the conflicts of a file or folder as the user typed it. One that is not there is an error.
func conflictsOn(c *service.Call, standing []model.Conflict, typed string) ([]model.Conflict, error) {
	path, err := c.Relative(typed)
	if path == "." {
		return standing, nil
	}
	for _, name := range []string{path, typed} {
		isWithin := func(file string) bool { return file == name || strings.HasPrefix(file, name+"/") }
		matched := model.Filter(standing, func(conflict model.Conflict) bool {
			return slices.ContainsFunc([]string{conflict.Path, conflict.Sides[0].Path, conflict.Sides[1].Path}, isWithin)
		})
		if len(matched) > 0 {
			return matched, nil
		}
	}
	if err != nil {
		return nil, err
	}
	if !git.Exists(c.Place.Abs(path)) {
		return nil, fmt.Errorf("%s does not exist and has no conflict; `agentsync conflicts` lists them", typed)
	}
	return nil, nil
}

// Unresolve takes back this host's latest resolution of some conflicts, by writing it again with nothing covered.
func (s *Service) Unresolve(c *service.Call, args api.UnresolveArgs) (api.None, error) {
	var drafts []model.Draft
	for _, id := range args.IDs {
		covers := func(r model.Resolution) bool { return r.Conflict == id && len(r.Marks) > 0 }
		covering := kv.Resolutions.Where(s.env.View, c.Project.ID, covers)
		own := model.Filter(covering, func(item kv.Item[model.Resolution]) bool { return item.Own })
		if len(own) == 0 {
			return api.None{}, fmt.Errorf("this host has not resolved a conflict %q", text.Cut(id, 40))
		}
		latest := own[len(own)-1].Value
		latest.Marks, latest.Sessions = []string{}, nil
		drafts = append(drafts, kv.Resolutions.Put(latest))
	}
	return api.None{}, s.env.Bus.Publish(c.Project.ID, drafts...)
}
