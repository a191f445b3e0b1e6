// Package opencode reads OpenCode's sessions, from its SQLite database and from
// the JSON tree of versions before 1.2, and talks to it through a plugin.
package opencode

import (
	"context"
	"path/filepath"
	"strings"

	"agentsync/adapters"
	"agentsync/internal/readonly"
)

const name = "opencode"

// The tree stays behind after a migration, and is then out of date.
const (
	rankTree = iota + 1
	rankDatabase
)

type adapter struct {
	env       adapters.Env
	data      string // the folder of the store
	custom    string // a database that OPENCODE_DB names, or ""
	processes processes
}

// New returns the adapter for OpenCode, which uses the XDG folders on every
// platform. Env.Location is its data folder.
func New(env adapters.Env) adapters.Adapter {
	if env.Location != "" {
		return &adapter{env: env, data: filepath.Clean(env.Location)}
	}
	a := &adapter{env: env, data: filepath.Join(env.Dir("XDG_DATA_HOME", ".local", "share"), name)}
	switch custom := env.Vars["OPENCODE_DB"]; {
	case filepath.IsAbs(custom):
		a.custom = filepath.Clean(custom)
	case custom != "" && custom != ":memory:":
		a.custom = filepath.Join(a.data, custom)
	}
	return a
}

func (*adapter) Info() adapters.Info {
	return adapters.Info{Name: name, Title: "OpenCode", Tested: adapters.TestedProgram, History: true, Edits: true, Results: true}
}

func (a *adapter) Roots() []adapters.Root {
	roots := []adapters.Root{{Path: a.data, Depth: 1}, {Path: a.tree().sessions(), Depth: 2}}
	if a.custom != "" && filepath.Dir(a.custom) != a.data {
		roots = append(roots, adapters.Root{Path: a.custom}, adapters.Root{Path: a.custom + "-wal"})
	}
	return roots
}

func (a *adapter) tree() tree { return tree(filepath.Join(a.data, "storage")) }

// Claim takes a session's file to stand for its messages and parts in the
// tree. OpenCode rewrites it after each step, so they need not be watched.
func (a *adapter) Claim(path string) (string, bool) {
	if database := readonly.MainDBFile(path); a.isDatabase(database) {
		return database, true
	}
	return path, filepath.Ext(path) == ".json" && filepath.Dir(filepath.Dir(path)) == a.tree().sessions()
}

// isDatabase also accepts opencode-<channel>.db, from other release channels.
func (a *adapter) isDatabase(path string) bool {
	return path == a.custom ||
		filepath.Dir(path) == a.data && strings.HasPrefix(filepath.Base(path), name) && filepath.Ext(path) == ".db"
}

func (a *adapter) Read(ctx context.Context, source string, cursor []byte, sink adapters.Sink) (adapters.Progress, error) {
	if a.isDatabase(source) {
		return readDatabase(ctx, source, cursor, sink)
	}
	return a.tree().read(source, cursor, sink)
}
