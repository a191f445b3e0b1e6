// Package trae follows the Trae editor. Its current store is encrypted, so
// sessions are known from hooks, and from the chats that early builds kept.
package trae

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"agentsync/adapters"
	"agentsync/internal/readonly"
)

const name = "trae"

// edition is one of the editor's builds, each of which has its own folders.
type edition struct {
	data     string
	settings string // "" if it is not known to run hooks
}

type adapter struct{ editions []edition }

// New returns the adapter for Trae. Env.Location is the editor's data folder,
// the one that holds User.
func New(env adapters.Env) adapters.Adapter {
	if env.Location != "" {
		return adapter{[]edition{{env.Location, env.Location}}}
	}
	return adapter{[]edition{
		{env.AppDir("Trae"), filepath.Join(env.Home, ".trae")},
		{env.AppDir("Trae CN"), filepath.Join(env.Home, ".trae-cn")},
		{env.AppDir("TRAE SOLO CN"), ""},
	}}
}

func (adapter) Info() adapters.Info {
	return adapters.Info{Name: name, Title: "Trae", Tested: adapters.TestedDescription}
}

func (e edition) database() string {
	return filepath.Join(e.data, "ModularData", "ai-agent", "database.db")
}

func (e edition) user(below string) string { return filepath.Join(e.data, "User", below) }

func (a adapter) Roots() (roots []adapters.Root) {
	for _, e := range a.editions {
		roots = append(roots,
			adapters.Root{Path: filepath.Dir(e.database()), Depth: 1},
			adapters.Root{Path: e.user("globalStorage"), Depth: 1},
			adapters.Root{Path: e.user("workspaceStorage"), Depth: 2})
	}
	return roots
}

// Claim leaves out the log of the encrypted database, as it can bring no news.
func (a adapter) Claim(path string) (string, bool) {
	source := readonly.MainDBFile(path)
	dir := filepath.Dir(source)
	return source, slices.ContainsFunc(a.editions, func(e edition) bool {
		return path == e.database() ||
			filepath.Base(source) == "state.vscdb" && (dir == e.user("globalStorage") || filepath.Dir(dir) == e.user("workspaceStorage"))
	})
}

func (adapter) Read(ctx context.Context, source string, cursor []byte, sink adapters.Sink) (adapters.Progress, error) {
	if filepath.Ext(source) == ".vscdb" {
		return readOldChats(ctx, source, cursor, sink)
	}
	const remedy = "; only what happens after `agentsync install` can be seen"
	tables, err := readonly.ReadDB(ctx, source, (*readonly.DB).Tables)
	sink.Reset()
	switch {
	case errors.Is(err, readonly.ErrNotDatabase):
		sink.Problem("found, encrypted" + remedy)
	case err != nil:
		return adapters.Progress{}, err
	case len(tables) > 0:
		sink.Problem("found, in a format that is not known" + remedy)
	}
	return adapters.Progress{}, nil
}
