// Package e2e runs the real agents against a scripted model. See package lab
// for what that needs.
package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"agentsync/adapters"
	"agentsync/adapters/claude"
	"agentsync/adapters/codex"
	"agentsync/e2e/lab"
)

func TestMain(m *testing.M) {
	os.Exit(lab.Main(m, "agentsync/e2e/standin", "agentsync/cmd/agentsync", "github.com/nats-io/nats-server/v2"))
}

// agent says how to drive one of the real programs.
type agent struct {
	name        string
	construct   func(adapters.Env) adapters.Adapter
	headless    []string // followed by the prompt
	interactive []string
	// edit replaces a whole line of cart/cart.go.
	edit func(host *lab.Host, before, after string) []lab.Turn
	// call uses one of our MCP tools.
	call func(tool string, arguments map[string]any) []lab.Turn
}

var claudeCode = agent{
	name:        "claude",
	construct:   claude.New,
	headless:    []string{"claude", "--permission-mode=acceptEdits", "--print"},
	interactive: []string{"claude", "--permission-mode=acceptEdits"},
	edit: func(host *lab.Host, before, after string) []lab.Turn {
		path := host.Checkout + "/cart/cart.go"
		return []lab.Turn{
			use("Read", map[string]any{"file_path": path}),
			use("Edit", map[string]any{"file_path": path, "old_string": before, "new_string": after}),
		}
	},
	call: func(tool string, arguments map[string]any) []lab.Turn {
		tool = "mcp__agentsync__" + tool
		return []lab.Turn{use("ToolSearch", map[string]any{"query": "select:" + tool}), use(tool, arguments)}
	},
}

var codexCLI = agent{
	name:      "codex",
	construct: codex.New,
	// The flag stands for the user's answer to "Hooks need review".
	headless:    []string{"codex", "exec", "--dangerously-bypass-hook-trust"},
	interactive: []string{"codex", "--dangerously-bypass-hook-trust"},
	edit: func(_ *lab.Host, before, after string) []lab.Turn {
		return script("apply_patch", "*** Begin Patch\n*** Update File: cart/cart.go\n@@\n-"+before+"\n+"+after+"\n*** End Patch")
	},
	call: func(tool string, arguments map[string]any) []lab.Turn {
		return script("mcp__agentsync__"+tool, arguments)
	},
}

func use(tool string, input any) lab.Turn { return lab.Turn{Tool: &lab.Tool{Name: tool, Input: input}} }

// script calls a tool as Codex's models do, from JavaScript.
func script(tool string, argument any) []lab.Turn {
	encoded, _ := json.Marshal(argument)
	return []lab.Turn{use("exec", fmt.Sprintf("text(await tools.%s(%s));", tool, encoded))}
}

func forEachAgent(t *testing.T, test func(*testing.T, agent)) {
	for _, a := range []agent{claudeCode, codexCLI} {
		t.Run(a.name, func(t *testing.T) { test(t, a) })
	}
}

func wantCount(t *testing.T, request, text string, want int) {
	t.Helper()
	if got := strings.Count(request, text); got != want {
		at := max(0, strings.Index(request, text))
		t.Errorf("the model saw %q %d times, want %d:\n%s", text, got, want, request[max(0, at-300):min(len(request), at+300)])
	}
}
