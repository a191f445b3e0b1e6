// Package codex is the adapter for Codex, which keeps one JSONL rollout for
// each thread, and the threads' titles in a file of their own. Of its SQLite
// databases, only the log adds to these: it tells terminals apart.
package codex

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"agentsync/adapters"
	"agentsync/adapters/internal/storefile"
	"agentsync/internal/model"
)

const name = "codex"

type adapter struct {
	env   adapters.Env
	dir   string // CODEX_HOME
	known *openingCache
}

// New returns the adapter for Codex.
func New(env adapters.Env) adapters.Adapter {
	return adapter{env: env, dir: cmp.Or(env.Location, env.Dir("CODEX_HOME", ".codex")), known: &openingCache{}}
}

func (adapter) Info() adapters.Info {
	return adapters.Info{Name: name, Title: "Codex", Tested: adapters.TestedProgram, History: true, Edits: true, Results: true, Relocator: "CODEX_HOME"}
}

func (a adapter) titles() string { return filepath.Join(a.dir, "session_index.jsonl") }

func (a adapter) Roots() []adapters.Root {
	return []adapters.Root{
		{Path: filepath.Join(a.dir, "sessions"), Depth: 4}, // year/month/day/rollout
		{Path: filepath.Join(a.dir, "archived_sessions"), Depth: 1},
		{Path: a.titles()},
	}
}

func (a adapter) Claim(path string) (string, bool) {
	file := strings.TrimSuffix(filepath.Base(path), ".zst")
	isRollout := strings.HasPrefix(file, "rollout-") && strings.HasSuffix(file, ".jsonl")
	return path, path == a.titles() || isRollout && strings.HasPrefix(path, a.dir+string(filepath.Separator))
}

func (a adapter) Read(ctx context.Context, source string, cursor []byte, sink adapters.Sink) (adapters.Progress, error) {
	if source == a.titles() {
		return titleParser(sink).Read(ctx, source, cursor, sink)
	}
	r := a.rollout(ctx, source, sink)
	parser := storefile.LineParser[state]{Record: r.take, Skip: isBulk, Flush: r.flush, Barren: barren}
	return parser.Read(ctx, source, cursor, sink)
}

func titleParser(sink adapters.Sink) storefile.LineParser[struct{}] {
	return storefile.LineParser[struct{}]{Record: func(_ *struct{}, record gjson.Result) error {
		if id, title := record.Get("id").Str, record.Get("thread_name").Str; id != "" && title != "" {
			sink.Annotate(id, model.Annotation{Title: title})
		}
		return nil
	}}
}
