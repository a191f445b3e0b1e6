package kv

import (
	"slices"

	"agentsync/internal/model"
)

// Landing is how a checkout's work stands to its target.
type Landing struct {
	Known  bool // the checkout is published
	Landed bool
	Target model.Target // zero if it has none
}

// LandingOf says whether the target has all of a checkout's work, or one session's part of it.
func (v *View) LandingOf(project, checkout, session string) Landing {
	all := Checkouts.Values(v, project)
	i := slices.IndexFunc(all, func(c model.Checkout) bool { return c.ID == checkout })
	if i < 0 || all[i].Target == nil {
		return Landing{Known: i >= 0}
	}
	target, unlanded, uncommitted := *all[i].Target, false, false
	Changes.Each(v, project, func(change Item[model.Change]) {
		if change.Value.Checkout != checkout {
			return
		}
		for step, part := range change.Value.Parts() {
			if !step.Landed && (session == "" || part.By == session) {
				unlanded, uncommitted = true, uncommitted || step.Commit == ""
			}
		}
	})
	// Its own host may not have fetched yet what another has merged.
	hasHead := func(other model.Checkout) bool {
		return other.Target != nil && other.Target.Branch == target.Branch && other.Target.Has(all[i].Head)
	}
	landed := target.Unlanded == 0 || session != "" && !unlanded || unlanded && !uncommitted && slices.ContainsFunc(all, hasHead)
	return Landing{Known: true, Landed: landed, Target: target}
}
