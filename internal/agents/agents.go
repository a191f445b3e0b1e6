// Package agents makes the adapters for one user: the known agents, less
// those that config.toml excludes, and those that it adds.
package agents

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"agentsync/adapters"
	"agentsync/adapters/custom"
	"agentsync/adapters/registry"
	"agentsync/internal/config"
)

// Agent is an adapter under the name that refs use. Ask the embedded Adapter,
// not the Agent, for optional interfaces.
type Agent struct {
	adapters.Adapter
	Name string
}

// EnvOf turns a process's variables into what adapters take.
func EnvOf(vars map[string]string) adapters.Env {
	home := vars["HOME"]
	if runtime.GOOS == "windows" {
		home = cmp.Or(vars["USERPROFILE"], home)
	}
	return adapters.Env{Home: home, GOOS: runtime.GOOS, Vars: vars}
}

// ExpandHome replaces a leading ~ in a path from config.toml.
func ExpandHome(path string, env adapters.Env) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		return filepath.Join(env.Home, path[1:])
	}
	return path
}

// For returns the agents to read in an environment.
func For(env adapters.Env, settings config.Config) ([]Agent, error) {
	var all []Agent
	for _, adapter := range registry.All(env) {
		all = append(all, Agent{adapter, adapter.Info().Name})
	}
	for _, own := range settings.Agents {
		adapter, err := ownAgent(env, own)
		if err != nil {
			return nil, fmt.Errorf("agent %q: %w", own.Name, err)
		}
		all = append(all, Agent{adapter, own.Name.String()})
	}
	for _, name := range settings.Index.ExcludeAgents {
		if !slices.Contains(Names(all), name) {
			return nil, fmt.Errorf("exclude_agents: unknown agent %q; known: %s", name, strings.Join(Names(all), ", "))
		}
	}
	return slices.DeleteFunc(all, func(a Agent) bool { return slices.Contains(settings.Index.ExcludeAgents, a.Name) }), nil
}

func ownAgent(env adapters.Env, own config.Agent) (adapters.Adapter, error) {
	env.Location = ExpandHome(own.Location, env)
	switch {
	case own.Name.String() == "":
		return nil, errors.New("it needs a name")
	case own.Location != "" && !filepath.IsAbs(env.Location):
		return nil, fmt.Errorf("location %q must be absolute or start with ~/", own.Location)
	case own.JSONL != nil && own.Format == "":
		format := *own.JSONL
		format.Name = own.Name.String()
		return custom.New(env, format)
	case own.JSONL != nil || own.Location == "":
		return nil, errors.New("it needs either format and location, or a [agents.jsonl] table")
	}
	var formats []string
	for _, adapter := range registry.All(env) {
		if formats = append(formats, adapter.Info().Name); adapter.Info().Name == own.Format {
			return adapter, nil
		}
	}
	return nil, fmt.Errorf("unknown format %q; known: %s", own.Format, strings.Join(formats, ", "))
}

// Names lists the agents' names, each once.
func Names(all []Agent) []string {
	var names []string
	for _, agent := range all {
		if !slices.Contains(names, agent.Name) {
			names = append(names, agent.Name)
		}
	}
	return names
}

// Locations keeps those of a process's variables that can say where a store is.
func Locations(vars map[string]string) map[string]string {
	kept := map[string]string{}
	for name, value := range vars {
		if filepath.IsAbs(value) || strings.HasSuffix(name, "_DB") {
			kept[name] = value
		}
	}
	return kept
}
