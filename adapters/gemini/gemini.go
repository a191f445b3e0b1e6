// Package gemini is the adapter for Gemini CLI, which keeps its chats in one
// folder for each directory that it was started in: as JSONL logs, and in older
// versions as JSON documents.
//
// genai*.go read what its forks share with it: messages made of parts, and one family of tools.
package gemini

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"

	"agentsync/adapters"
	"agentsync/adapters/internal/recorded"
	"agentsync/adapters/internal/storefile"
	"agentsync/internal/model"
	"agentsync/internal/readonly"
	"agentsync/internal/text"
)

const name = "gemini"

// A resumed document is carried on as a log, and the document stays behind.
const (
	rankDocument = iota + 1
	rankLog
)

type adapter struct {
	dir    string   // the configuration folder
	stores []string // the folders that hold one folder for each project
}

// New returns the adapter for Gemini CLI.
func New(env adapters.Env) adapters.Adapter {
	home := env.Dir("GEMINI_CLI_HOME")
	a := adapter{dir: cmp.Or(env.Location, filepath.Join(home, ".gemini"))}
	a.stores = []string{filepath.Join(a.dir, "tmp")}
	if env.GOOS == "darwin" && env.Location == "" {
		a.stores = append(a.stores, filepath.Join(home, ".cache", ".gemini", "tmp")) // under its sandbox
	}
	return a
}

func (adapter) Info() adapters.Info {
	return adapters.Info{Name: name, Title: "Gemini CLI", Tested: adapters.TestedProgram, History: true, Edits: true, Results: true}
}

func (a adapter) Roots() []adapters.Root {
	return model.Map(a.stores, func(store string) adapters.Root { return adapters.Root{Path: store, Depth: 4} })
}

// place is what its path says of a chat: <project>/chats/[<parent>/]<file>.
type place struct {
	project string // the project's folder in the store
	parent  string // the session that a subagent works for
}

func (a adapter) placeOf(path string) (place, bool) {
	for _, store := range a.stores {
		parts := recorded.Below(store, path)
		if len(parts) < 3 || len(parts) > 4 || parts[1] != "chats" {
			continue
		}
		p := place{project: filepath.Join(store, parts[0])}
		if len(parts) == 4 {
			p.parent = parts[2]
		}
		return p, filepath.Ext(path) == ".jsonl" || filepath.Ext(path) == ".json"
	}
	return place{}, false
}

// directory is where the project's chats were started, or "" in an older store.
func (p place) directory() string {
	if marker, err := readonly.ReadFile(filepath.Join(p.project, ".project_root")); err == nil {
		return recorded.Path("", strings.TrimSpace(string(marker)))
	}
	registry, _ := storefile.ReadDocument(filepath.Join(p.project, "..", "..", "projects.json"))
	for dir, slug := range registry.Get("projects").ForEach {
		if slug.Str == filepath.Base(p.project) {
			return recorded.Path("", dir.Str)
		}
	}
	return ""
}

func (a adapter) Claim(path string) (string, bool) {
	_, ok := a.placeOf(path)
	return path, ok
}

func (a adapter) Read(ctx context.Context, source string, cursor []byte, sink adapters.Sink) (adapters.Progress, error) {
	at, _ := a.placeOf(source)
	if filepath.Ext(source) == ".json" {
		return readDocument(source, at, cursor, sink)
	}
	return readLog(ctx, source, at, cursor, sink)
}

func (adapter) Keys(dir string) []string { return []string{text.Digest(dir)} }

// hashedAncestor finds the folder above file that has the given hash, if any.
func hashedAncestor(file, hash string) string {
	const maxPath = 4096
	for end := range min(len(file), maxPath) {
		if (file[end] == '/' || file[end] == '\\') && text.Digest(file[:end]) == hash {
			return recorded.Path("", file[:end])
		}
	}
	return ""
}
