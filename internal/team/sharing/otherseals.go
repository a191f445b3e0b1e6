package sharing

import (
	"cmp"
	"maps"
	"slices"

	"agentsync/internal/model"
	"agentsync/internal/projects"
)

// KnowsSeal reports whether this host has heard of any sealed project, of which a clone could lie anywhere.
func (s *State) KnowsSeal() bool { return len(s.sealsOnHub()) > 0 || s.AnySeal("") != "" }

// AnySeal names a sealed project other than the one given, or is "". It goes by the keyring, and by the checkouts here.
func (s *State) AnySeal(except string) string {
	for _, id := range s.sealedProjects() {
		if project, _ := s.run.Projects.ByID(id); id != except {
			return cmp.Or(project.Name, "another project")
		}
	}
	for _, root := range s.run.Projects.RootsWhere(s.showsSeal()) {
		if name := s.OtherSeal(root, except); name != "" {
			return name
		}
	}
	return ""
}

// SealedHere returns the ids of the sealed projects that have a checkout on this host.
func (s *State) SealedHere() []string {
	ids := s.sealedProjects()
	for _, root := range s.run.Projects.RootsWhere(s.showsSeal()) {
		project, _ := s.run.Projects.Known(root)
		ids = model.Union(ids, project.ID)
	}
	return model.Filter(ids, func(id string) bool {
		project, _ := s.run.Projects.ByID(id)
		return len(project.Dirs) > 0
	})
}

func (s *State) sealedProjects() []string {
	ids := s.keyring.Projects()
	for _, share := range s.Settings().Shares {
		if share.Sealed {
			ids = append(ids, share.Project)
		}
	}
	return ids
}

func (s *State) sealsOnHub() map[string]model.ProjectKeys {
	if relay := s.Relay(); relay != nil {
		return relay.Rosters().OnHub
	}
	return nil
}

// showsSeal returns a test of whether a checkout is sealed though the keyring may not say so, as after a purge.
func (s *State) showsSeal() func(projects.Tenant) bool {
	onHub := slices.Collect(maps.Values(s.sealsOnHub()))
	return func(tenant projects.Tenant) bool {
		return tenant.HadRoster || slices.ContainsFunc(onHub, tenant.Keys.Resembles)
	}
}

// HubHasSeal is AnySeal for projects of which this host may have no checkout.
func (s *State) HubHasSeal(except string) bool {
	project, _ := s.run.Projects.ByID(except)
	for id, keys := range s.sealsOnHub() {
		if id != except && !keys.Resembles(project.Keys) {
			return true
		}
	}
	return false
}
