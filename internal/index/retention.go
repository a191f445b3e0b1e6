package index

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"agentsync/adapters"
	"agentsync/adapters/registry"
	"agentsync/internal/config"
	"agentsync/internal/model"
	"agentsync/internal/safewrite"
)

// Retention is safe for concurrent use.
type Retention struct {
	path    string
	guard   *safewrite.Guard
	agents  []string
	folders []string

	forgottenMu sync.Mutex
	forgotten   map[string]bool
}

type file struct {
	Sessions []string `json:"sessions"`
}

// OpenRetention reads the list of forgotten sessions at path, which need not exist. One
// that is damaged is an error, since going on would bring them back.
func OpenRetention(path string, guard *safewrite.Guard, settings config.Index, env adapters.Env) (*Retention, error) {
	p := &Retention{path: path, guard: guard, agents: settings.ExcludeAgents}
	for _, folder := range settings.ExcludeFolders {
		dir := filepath.Clean(registry.ExpandHome(folder.String(), env))
		p.folders = append(p.folders, dir, safewrite.Resolve(dir))
	}
	var saved file
	if err := safewrite.ReadJSON(path, &saved); safewrite.IsDamaged(err) {
		return nil, fmt.Errorf("%s: %w; correct it, or delete it to read the forgotten sessions again", path, err)
	} else if err != nil {
		return nil, err
	}
	p.forgotten = model.Set(saved.Sessions)
	return p, nil
}

// Refuses reports whether a session that works in dir must not be kept. Either may be empty.
func (p *Retention) Refuses(ref, dir string) bool {
	agent, _, _ := strings.Cut(ref, ":")
	p.forgottenMu.Lock()
	forgotten := p.forgotten[ref]
	p.forgottenMu.Unlock()
	return forgotten || slices.Contains(p.agents, agent) || p.Excludes(dir)
}

// Excludes reports whether dir is in an excluded folder, by its name or through links.
func (p *Retention) Excludes(dir string) bool {
	if len(p.folders) == 0 || !filepath.IsAbs(dir) {
		return false
	}
	resolved := safewrite.Resolve(dir)
	return slices.ContainsFunc(p.folders, func(folder string) bool {
		return safewrite.Within(folder, filepath.Clean(dir)) || safewrite.Within(folder, resolved)
	})
}

// Forget adds sessions to the list, which is on disk when it returns.
func (p *Retention) Forget(refs []string) error {
	p.forgottenMu.Lock()
	defer p.forgottenMu.Unlock()
	all := maps.Clone(p.forgotten)
	maps.Copy(all, model.Set(refs))
	content, err := json.MarshalIndent(file{slices.Sorted(maps.Keys(all))}, "", "  ")
	if err == nil {
		err = p.guard.WriteFile(p.path, append(content, '\n'), 0o600)
	}
	if err == nil {
		p.forgotten = all
	}
	return err
}
