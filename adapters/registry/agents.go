package registry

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
	"agentsync/internal/config"
	"agentsync/internal/model"
	"agentsync/internal/safewrite"
	"agentsync/internal/self"
)

// Agent is an adapter under the name that refs use. Ask the embedded Adapter,
// not the Agent, for optional interfaces.
type Agent struct {
	adapters.Adapter
	Name     string
	Location string // where config.toml puts it, for one of the user's own
}

// Launcher returns nil unless the agent can be started on a terminal.
func (a Agent) Launcher() adapters.Launcher {
	launcher, launches := a.Adapter.(adapters.Launcher)
	if _, runnable := a.ProgramVars(); !launches || !runnable || len(launcher.Launch(model.Marker)) == 0 {
		return nil
	}
	return launcher
}

// ProgramVars returns the variables with which the agent's program uses this
// agent's store, and false if there are none that make it.
func (a Agent) ProgramVars() (vars map[string]string, runnable bool) {
	if a.Location == "" {
		return nil, true
	}
	variable := a.Info().Relocator
	if variable == "" {
		return nil, false
	}
	return map[string]string{variable: a.Location}, true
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
	all, err := known(env, settings)
	return slices.DeleteFunc(all, func(a Agent) bool { return slices.Contains(settings.Index.ExcludeAgents, a.Name) }), err
}

// Excluded returns the agents that For leaves out.
func Excluded(env adapters.Env, settings config.Config) []Agent {
	all, _ := known(env, settings) // For reports it
	return slices.DeleteFunc(all, func(a Agent) bool { return !slices.Contains(settings.Index.ExcludeAgents, a.Name) })
}

// Guard protects the stores of all agents, the excluded ones too.
func Guard(env adapters.Env, settings config.Config) (*safewrite.Guard, error) {
	all, err := known(env, settings)
	guard := &safewrite.Guard{}
	for _, agent := range all {
		for _, root := range agent.Roots() {
			guard.Protect(root.Path)
		}
	}
	return guard, err
}

func known(env adapters.Env, settings config.Config) ([]Agent, error) {
	var all []Agent
	for _, adapter := range All(env) {
		all = append(all, Agent{Adapter: adapter, Name: adapter.Info().Name})
	}
	for i, own := range settings.Agents {
		adapter, key, err := ownAgent(env, own)
		if err != nil {
			return nil, settings.Locate(fmt.Sprint("agents.", i+1, ".", key), err)
		}
		all = append(all, Agent{Adapter: adapter, Name: own.Name.String(), Location: ExpandHome(own.Location, env)})
	}
	for _, name := range settings.Index.ExcludeAgents {
		if !slices.Contains(Names(all), name) {
			unknown := fmt.Errorf("exclude_agents: unknown agent %q; known: %s", name, strings.Join(Names(all), ", "))
			return nil, settings.Locate("index.exclude_agents", unknown)
		}
	}
	return all, nil
}

// ownAgent returns an error with the key that is at fault.
func ownAgent(env adapters.Env, own config.Agent) (adapter adapters.Adapter, key string, err error) {
	env.Location = ExpandHome(own.Location, env)
	switch {
	case own.Name.String() == "":
		return nil, "name", errors.New("an agent needs a name")
	case own.Location != "" && !filepath.IsAbs(env.Location):
		return nil, "location", fmt.Errorf("agent %q: location %q must be absolute or start with ~/", own.Name, own.Location)
	case own.JSONL != nil && own.Format == "":
		format := *own.JSONL
		format.Name, key = own.Name.String(), "jsonl"
		adapter, err = custom.New(env, format)
		if fault := interface{ Key() string }(nil); errors.As(err, &fault) {
			key += "." + fault.Key()
		}
		return adapter, key, err
	case own.JSONL != nil || own.Location == "":
		return nil, "format", fmt.Errorf("agent %q needs either format and location, or an [agents.jsonl] table", own.Name)
	}
	env.Location = filepath.Clean(env.Location)
	var formats []string
	for _, adapter := range All(env) {
		if formats = append(formats, adapter.Info().Name); adapter.Info().Name == own.Format {
			return adapter, "", nil
		}
	}
	return nil, "format", fmt.Errorf("agent %q: unknown format %q; known: %s", own.Name, own.Format, strings.Join(formats, ", "))
}

// Names lists the agents' names, each once.
func Names(all []Agent) []string {
	return model.Union(nil, model.Map(all, func(a Agent) string { return a.Name })...)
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

// CheckHome refuses a state folder that lies in a store. It is the guard for
// the files there that libraries write. Faulty settings are left for the node to report.
func CheckHome(home self.Home, vars map[string]string) error {
	env := EnvOf(vars)
	settings, _ := config.Load(home.Config)
	guard, err := Guard(env, settings)
	if err != nil {
		guard, _ = Guard(env, config.Default())
	}
	return guard.Check(home.State)
}
