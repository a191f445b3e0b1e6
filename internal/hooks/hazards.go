package hooks

import (
	"context"
	"fmt"
	"strings"

	"agentsync/conflicts"
	"agentsync/internal/alerts"
	"agentsync/internal/checkouts"
	"agentsync/internal/config"
	"agentsync/internal/git"
	"agentsync/internal/model"
)

// inDoubt is the reason for a pause when git could not say what a command would take.
const inDoubt = "in doubt"

// findHazards words the git commands of a line that would take other sessions' work, and gives a reason that its retry shares.
func (s *Service) findHazards(ctx context.Context, h *hook) (reason, warning string) {
	if s.env.Config.Conflicts.Git == config.Off {
		return "", ""
	}
	var warnings []string
	hazards := h.hazards()
	for i, hazard := range hazards {
		c := s.deps.Checkouts.At(git.Locate(hazard.Dir).Root)
		if c == nil || !c.Place.InGit() || hazard.Branch != "" && hazard.Branch == h.session.Branch {
			continue
		}
		var why, words string
		if world := s.deps.Alerts.World(c.Project); hazard.Stash != nil && hazard.Stash.Verb != "push" {
			why, words = s.stashHazard(ctx, h, world, hazards[:i+1])
		} else {
			why, words = s.workHazard(ctx, h, world, c, hazard)
		}
		if words != "" {
			reason += fmt.Sprintln(hazard.Command, hazard.Args, hazard.Dir, why)
			warnings = model.Union(warnings, words)
		}
	}
	s.noteStashes(stashPush{Session: h.session.Ref, Call: h.CallID}, hazards)
	if len(warnings) == 0 {
		s.noteHeeded(h, hazards)
	}
	return reason, strings.Join(warnings, "\n")
}

// workHazard words how a command would take the uncommitted work of other live sessions.
func (s *Service) workHazard(ctx context.Context, h *hook, world conflicts.World, c *checkouts.Checkout, hazard Hazard) (reason, warning string) {
	holdings := model.Filter(alerts.OthersWork(world, c, h.session.Ref), func(held conflicts.Holding) bool {
		return !world.Muted[held.Session] && !world.Muted[h.session.Ref]
	})
	if len(holdings) == 0 {
		return "", ""
	}
	var staged map[string][]model.Range
	applies, err := hazard.Applies(ctx, c.Place.Runner())
	if hazard.Staged {
		staged, err = git.Staged(ctx, c.Place.Runner())
	}
	if err != nil {
		return inDoubt, alerts.UnknownHazard(hazard.Command, err)
	} else if !applies {
		return "", ""
	}
	var owners, files []string
	way := alerts.Broadly
	for _, held := range holdings {
		file := c.Place.Abs(held.Path)
		ranges, isStaged := staged[held.Path]
		switch {
		case (held.Untracked && hazard.Untracked || !held.Untracked && hazard.Tracked) && hazard.Covers(file):
			if hazard.Names(file) {
				way = alerts.ByName
			}
		case isStaged && held.In(ranges):
			way = alerts.FromIndex
		default:
			continue
		}
		owners, files = model.Union(owners, held.Session), model.Union(files, held.Path)
	}
	if len(owners) == 0 {
		return "", ""
	}
	reader := s.readerAmong(world.Sessions, h.session.Session)
	return strings.Join(files, "\n"), reader.Hazard(hazard.Command, hazard.Effect, owners, files, way)
}
