// Package qwen is the adapter for Qwen Code, which keeps one JSONL log for
// each session and one for each of its subagents.
package qwen

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"agentsync/adapters"
	"agentsync/adapters/internal/recorded"
	"agentsync/adapters/internal/storefile"
)

const name = "qwen"

type adapter struct {
	dir      string // the configuration folder
	projects string
}

// New returns the adapter for Qwen Code.
func New(env adapters.Env) adapters.Adapter {
	dir := cmp.Or(env.Location, env.Dir("QWEN_HOME", ".qwen"))
	return adapter{dir: dir, projects: filepath.Join(cmp.Or(env.Location, env.Vars["QWEN_RUNTIME_DIR"], dir), "projects")}
}

func (adapter) Info() adapters.Info {
	return adapters.Info{Name: name, Title: "Qwen Code", Tested: adapters.TestedProgram, History: true, Edits: true, Results: true, Relocator: "QWEN_HOME"}
}

func (a adapter) Roots() []adapters.Root { return []adapters.Root{{Path: a.projects, Depth: 4}} }

// Claim takes <project>/chats/[archive/]<id>.jsonl and <project>/subagents/<id>/<agent>.jsonl.
func (a adapter) Claim(path string) (string, bool) {
	parts := recorded.Below(a.projects, path)
	if len(parts) < 3 || filepath.Ext(path) != ".jsonl" {
		return "", false
	}
	// A chat's side files, such as <id>.ledger.jsonl, have a second dot.
	isChat := parts[1] == "chats" && strings.Count(filepath.Base(path), ".") == 1 && (len(parts) == 3 || parts[2] == "archive")
	return path, isChat || parts[1] == "subagents" && len(parts) == 4
}

func (a adapter) Read(ctx context.Context, source string, cursor []byte, sink adapters.Sink) (adapters.Progress, error) {
	typed := inputLog{filepath.Join(filepath.Dir(a.projects), "tmp"), map[string][]gjson.Result{}}
	r := reader{source: source, sink: sink, typed: typed}
	return storefile.LineParser[state]{Record: r.record, Flush: r.flush, Barren: (*state).Barren}.Read(ctx, source, cursor, sink)
}
