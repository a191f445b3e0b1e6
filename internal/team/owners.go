package team

import (
	"slices"

	"agentsync/bus/seal"
	"agentsync/internal/model"
	"agentsync/internal/service"
)

// Owners says which hosts are the person's own: those that they invited, linked or listed, and without
// a list those that the built-in hub vouches for under their name.
func Owners(run *service.Run, keyring *seal.Keyring) model.Owners {
	listed := run.Config.Team.OwnHosts
	owners := model.Owners{Name: run.Owner, Origin: run.Origin(), ByName: len(listed) == 0}
	onRoster, hosts := keyring.OwnHosts(listed)
	for _, host := range onRoster {
		// The hub vouches for one that was invited or linked, so its coming and going need not reload the node.
		if !owners.ByName || host.ListedBy != "" {
			hosts = append(hosts, host.ID())
		}
	}
	slices.Sort(hosts)
	owners.Hosts = slices.Compact(hosts)
	return owners
}

// followOwners reloads the node once other hosts are its person's, since the view has named their facts.
func (s *Service) followOwners() {
	if !slices.Equal(Owners(s.env.Run, s.keyring()).Hosts, s.env.Owners.Hosts) {
		s.restart()
	}
}
