// Package claude is the adapter for Claude Code, which keeps one JSONL
// transcript for each session and one for each of its subagents.
package claude

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"

	"agentsync/adapters"
	"agentsync/adapters/internal/recorded"
	"agentsync/adapters/internal/storefile"
	"agentsync/internal/readonly"
)

const name = "claude"

type adapter struct {
	env adapters.Env
	dir string // the configuration folder
}

// New returns the adapter for Claude Code.
func New(env adapters.Env) adapters.Adapter {
	return adapter{env: env, dir: cmp.Or(env.Location, env.Dir("CLAUDE_CONFIG_DIR", ".claude"))}
}

func (adapter) Info() adapters.Info {
	return adapters.Info{
		Name:      name,
		Title:     "Claude Code",
		Tested:    adapters.TestedProgram,
		History:   true,
		Edits:     true,
		Results:   true,
		Relocator: "CLAUDE_CONFIG_DIR",
	}
}

func (a adapter) projects() string { return filepath.Join(a.dir, "projects") }

func (a adapter) Roots() []adapters.Root {
	// The deepest is <project>/<session>/subagents/workflows/<run>/agent-<id>.jsonl.
	return []adapters.Root{{Path: a.projects(), Depth: 6}}
}

func (a adapter) Claim(path string) (string, bool) {
	parts := recorded.Below(a.projects(), path)
	if filepath.Ext(path) != ".jsonl" {
		return "", false
	}
	isSubagent := len(parts) > 3 && parts[2] == "subagents" && strings.HasPrefix(filepath.Base(path), subagentPrefix)
	return path, len(parts) == 2 || isSubagent
}

func (a adapter) Read(ctx context.Context, source string, cursor []byte, sink adapters.Sink) (adapters.Progress, error) {
	t := transcript{fileName: strings.TrimSuffix(filepath.Base(source), ".jsonl"), sink: sink, exists: a.exists}
	parser := storefile.LineParser[state]{Value: t.take, Skip: isBulk, Flush: t.flush, Barren: barren}
	return parser.Read(ctx, source, cursor, sink)
}

func (a adapter) exists(session string) bool {
	return len(readonly.Glob(a.projects(), "*/"+session+".jsonl")) > 0
}
