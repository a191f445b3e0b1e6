package registry

import (
	"agentsync/adapters"
	"agentsync/adapters/claude"
	"agentsync/adapters/cline"
	"agentsync/adapters/codex"
	"agentsync/adapters/copilot"
	"agentsync/adapters/cursor"
	"agentsync/adapters/gemini"
	"agentsync/adapters/kiro"
	"agentsync/adapters/opencode"
	"agentsync/adapters/qwen"
	"agentsync/adapters/trae"
	"agentsync/adapters/vscode"
	"agentsync/adapters/windsurf"
)

// All returns an adapter for each known agent.
func All(env adapters.Env) []adapters.Adapter {
	return []adapters.Adapter{
		claude.New(env),
		codex.New(env),
		opencode.New(env),
		cursor.New(env),
		gemini.New(env),
		qwen.New(env),
		copilot.New(env),
		vscode.New(env),
		kiro.New(env),
		cline.New(env),
		windsurf.New(env),
		trae.New(env),
	}
}
