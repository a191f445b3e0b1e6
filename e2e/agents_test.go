// Package e2e runs the real agents against a scripted model. See package lab
// for what that needs.
package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"agentsync/adapters"
	"agentsync/adapters/claude"
	"agentsync/adapters/codex"
	"agentsync/adapters/gemini"
	"agentsync/adapters/opencode"
	"agentsync/e2e/lab"
	"agentsync/internal/api"
	"agentsync/internal/model"
)

func TestMain(m *testing.M) {
	os.Exit(lab.Main(m, "agentsync/cmd/agentsync", "github.com/nats-io/nats-server/v2"))
}

const totalLine = "\t\tsum += it.Price"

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

var openCode = agent{
	name:        "opencode",
	construct:   opencode.New,
	headless:    []string{"opencode", "run"},
	interactive: []string{"opencode"},
	edit: func(host *lab.Host, before, after string) []lab.Turn {
		path := host.Checkout + "/cart/cart.go"
		return []lab.Turn{
			use("read", map[string]any{"filePath": path}),
			use("edit", map[string]any{"filePath": path, "oldString": before, "newString": after}),
		}
	},
	call: func(tool string, arguments map[string]any) []lab.Turn {
		return []lab.Turn{use("agentsync_"+tool, arguments)}
	},
}

var geminiCLI = agent{
	name:      "gemini",
	construct: gemini.New,
	headless:  []string{"gemini", "--approval-mode=auto_edit", "--prompt"},
	edit: func(_ *lab.Host, before, after string) []lab.Turn {
		return []lab.Turn{use("replace", map[string]any{"file_path": "cart/cart.go", "instruction": "Change the line.", "old_string": before, "new_string": after})}
	},
	call: func(tool string, arguments map[string]any) []lab.Turn {
		return []lab.Turn{use("mcp_agentsync_"+tool, arguments)}
	},
}

var allAgents = []agent{claudeCode, codexCLI, openCode, geminiCLI}

func use(tool string, input any) lab.Turn { return lab.Turn{Tool: &lab.Tool{Name: tool, Input: input}} }

// script calls a tool as Codex's models do, from JavaScript.
func script(tool string, argument any) []lab.Turn {
	encoded, _ := json.Marshal(argument)
	return []lab.Turn{use("exec", fmt.Sprintf("text(await tools.%s(%s));", tool, encoded))}
}

func forEach(t *testing.T, agents []agent, test func(*testing.T, agent)) {
	for _, a := range agents {
		t.Run(a.name, func(t *testing.T) { test(t, a) })
	}
}

// installed returns a host that `agentsync install` alone has wired.
func installed(t *testing.T, l *lab.Lab) *lab.Host {
	host := l.Host("ann")
	t.Cleanup(func() { host.Run("agentsync", "node", "stop") })
	// A hook gives up after a moment, which a loaded test machine would often miss.
	host.Vars["AGENTSYNC_HOOK_PATIENCE"] = "10s"
	host.Run("agentsync", "install", "--approve")
	return host
}

// ask runs agentsync with --json, and decodes what it prints.
func ask[T any](t *testing.T, host *lab.Host, args ...string) (result T) {
	t.Helper()
	if err := json.Unmarshal([]byte(host.Run(append(append([]string{"agentsync"}, args...), "--json")...)), &result); err != nil {
		t.Fatal(err)
	}
	return result
}

// sessionOf returns the session that began with a cue; zero if there is none yet.
func sessionOf(t *testing.T, host *lab.Host, cue string) model.Session {
	t.Helper()
	for _, session := range ask[api.Listing](t, host, "list").Sessions {
		if strings.Trim(session.Preview, `"`) == cue {
			return session
		}
	}
	return model.Session{}
}

// awaitTurn waits until an agent asks the model for a turn of a scene.
func awaitTurn(t *testing.T, l *lab.Lab, cue string, turn int) {
	t.Helper()
	lab.Eventually(t, fmt.Sprintf("turn %d of %q", turn, cue), func() bool {
		return slices.ContainsFunc(l.Model.Requests(cue), func(r lab.Request) bool { return r.Turn >= turn })
	})
}

func wantCount(t *testing.T, request, text string, want int) {
	t.Helper()
	if got := strings.Count(request, text); got != want {
		at := max(0, strings.Index(request, text))
		t.Errorf("the model saw %q %d times, want %d:\n%s", text, got, want, request[max(0, at-300):min(len(request), at+300)])
	}
}
