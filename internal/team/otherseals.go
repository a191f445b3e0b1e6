package team

import (
	"cmp"
	"maps"
	"slices"

	"agentsync/internal/model"
	"agentsync/internal/projects"
)

// KnowsSeal reports whether this host has heard of any sealed project, of which a clone could lie anywhere.
func (s *Service) KnowsSeal() bool { return len(s.sealsOnHub()) > 0 || gateHost{s}.AnySeal("") != "" }

// AnySeal goes by the keyring, and by the checkouts here.
func (h gateHost) AnySeal(except string) string {
	for _, id := range h.sealedProjects() {
		if project, _ := h.env.Projects.ByID(id); id != except {
			return cmp.Or(project.Name, "another project")
		}
	}
	for _, root := range h.env.Projects.RootsWhere(h.showsSeal()) {
		if name := h.OtherSeal(root, except); name != "" {
			return name
		}
	}
	return ""
}

func (s *Service) sealedProjects() []string {
	ids := s.keyring().Projects()
	for _, share := range s.saved().Shares {
		if share.Sealed {
			ids = append(ids, share.Project)
		}
	}
	return ids
}

func (s *Service) sealsOnHub() map[string]model.ProjectKeys {
	if relay := s.Relay(); relay != nil {
		return relay.Rosters().OnHub
	}
	return nil
}

// showsSeal returns a test of whether a checkout is sealed though the keyring may not say so, as after a purge.
func (s *Service) showsSeal() func(projects.Tenant) bool {
	onHub := slices.Collect(maps.Values(s.sealsOnHub()))
	return func(tenant projects.Tenant) bool {
		return tenant.HadRoster || slices.ContainsFunc(onHub, tenant.Keys.Resembles)
	}
}

func (h gateHost) HubHasSeal(except string) bool {
	project, _ := h.env.Projects.ByID(except)
	for id, keys := range h.sealsOnHub() {
		if id != except && !keys.Resembles(project.Keys) {
			return true
		}
	}
	return false
}
