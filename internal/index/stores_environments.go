package index

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"agentsync/adapters/registry"
	"agentsync/internal/api"
	"agentsync/internal/config"
	"agentsync/internal/model"
	"agentsync/internal/text"
	"agentsync/kv"
)

// environments are those of the node's clients. Each may say of a store,
// through a variable, that it is somewhere else.
type environments struct {
	mu     sync.Mutex
	agents *lru.Cache[string, []registry.Agent] // by a hash of the variables
	novel  []map[string]string                  // those that brought a new store
	saved  kv.MemoTable[struct{}, []map[string]string]
}

const (
	environmentsSaved  = 16
	environmentsCached = 256
)

// AgentsFor makes the agents of an environment.
func AgentsFor(vars map[string]string, settings config.Config) ([]registry.Agent, error) {
	env := registry.EnvOf(vars)
	if !filepath.IsAbs(env.Home) {
		return nil, errors.New("cannot find the agents' stores: set HOME")
	}
	return registry.For(env, settings)
}

// recallEnvironments goes on reading the stores that earlier runs were told of.
func (s *Stores) recallEnvironments() {
	s.environments.agents, _ = lru.New[string, []registry.Agent](environmentsCached)
	s.environments.saved = kv.NewMemoTable[struct{}, []map[string]string](s.env.Memo, "environments", model.RecordsKept)
	recalled, _ := s.environments.saved.Get(struct{}{})
	s.AgentsOf(s.env.Vars)
	for _, vars := range recalled {
		s.AgentsOf(vars)
	}
}

// AgentsOf returns the agents as a client finds them, and starts reading any
// store that is new to the node.
func (s *Stores) AgentsOf(clientVars map[string]string) []registry.Agent {
	vars := registry.Locations(clientVars)
	if registry.EnvOf(vars).Home == "" {
		vars["HOME"] = registry.EnvOf(s.env.Vars).Home
	}
	key := text.Hash(fmt.Sprint(vars)) // fmt sorts a map
	e := &s.environments
	e.mu.Lock()
	defer e.mu.Unlock()
	if known, seen := e.agents.Get(key); seen {
		return known
	}
	all, err := AgentsFor(vars, s.env.Config)
	s.env.Report(err)
	e.agents.Add(key, all)
	if s.Reader.Add(all) {
		e.novel = append(e.novel[max(len(e.novel)-environmentsSaved, 0):], maps.Clone(vars))
		s.env.Report(e.saved.Set(struct{}{}, e.novel))
	}
	return all
}

// AgentNamed finds an agent as a client would.
func (s *Stores) AgentNamed(vars map[string]string, name string) (registry.Agent, error) {
	all := s.AgentsOf(vars)
	if agent, known := model.Find(all, func(a registry.Agent) bool { return a.Name == name }); known {
		return agent, nil
	}
	if slices.Contains(s.env.Config.Index.ExcludeAgents, name) {
		return registry.Agent{}, api.Usagef("agent %q is excluded in %s", name, s.env.Home.Config)
	}
	return registry.Agent{}, api.Usagef("unknown agent %q; known: %s", name, strings.Join(registry.Names(all), ", "))
}
