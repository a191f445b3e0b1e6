package index

import (
	"errors"
	"io/fs"
	"os"
	"runtime"
	"slices"

	"agentsync/adapters"
	"agentsync/adapters/registry"
	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/service"
)

// ListAgents describes each agent's store, and how far it is supported.
func (s *Stores) ListAgents(c *service.Call, _ api.None) (list api.AgentList, err error) {
	if err := s.trim(); err != nil {
		return list, err
	}
	problems, err := s.Reader.Problems(c.Ctx)
	if err != nil {
		return list, err
	}
	all := slices.Concat(s.Reader.Agents(), registry.Excluded(registry.EnvOf(s.env.Vars), s.env.Config))
	for _, name := range registry.Names(all) {
		agent := describeAgent(model.Filter(all, func(a registry.Agent) bool { return a.Name == name }))
		agent.Excluded = slices.Contains(s.env.Config.Index.ExcludeAgents, name)
		agent.Problems = model.Filter(problems, func(p model.Problem) bool { return p.Agent == name })
		if _, agent.Sessions, err = s.Index.Sessions(c.Ctx, Filter{Agent: name, Limit: 1}); err != nil {
			return list, err
		}
		list.Agents = append(list.Agents, agent)
	}
	usage, err := s.Index.Usage(c.Ctx)
	list.Index = api.IndexSize{Bytes: usage.Bytes, Limit: s.indexLimit(), Trimmed: usage.Trimmed}
	list.Watched, list.Unwatched = s.Reader.Watches()
	return list, err
}

// describeAgent merges the stores that go by one name.
func describeAgent(stores []registry.Agent) api.Agent {
	first := stores[0]
	info := first.Info()
	agent := api.Agent{Name: first.Name, Title: info.Title, History: info.History, Edits: info.Edits, Tested: info.Tested}
	if wirer, ok := first.Adapter.(adapters.Wirer); ok {
		wiring := wirer.Wiring(adapters.Target{Binary: "agentsync", GOOS: runtime.GOOS, Vars: map[string]string{}})
		agent.Alerts, agent.Wake = wiring.Alerts, wiring.Wakes
	}
	var missing []string
	for _, store := range stores {
		for _, root := range store.Roots() {
			if _, err := os.Stat(root.Path); errors.Is(err, fs.ErrNotExist) {
				missing = model.Union(missing, root.Path)
			} else {
				agent.Locations = model.Union(agent.Locations, root.Path)
			}
		}
	}
	agent.Found = len(agent.Locations) > 0
	if !agent.Found {
		agent.Locations = model.NonNil(missing)
	}
	return agent
}
