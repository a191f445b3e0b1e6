package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"agentsync/adapters"
	"agentsync/e2e/lab"
	"agentsync/internal/api"
	"agentsync/internal/testkit/adaptertest"
)

func TestAgentWorksAfterTheBinaryIsGone(t *testing.T) {
	forEach(t, allAgents, func(t *testing.T, a agent) {
		l := lab.New(t, a.name)
		host := l.Host("ann")
		copied := filepath.Join(host.Home, "it's gone")
		host.Run("cp", lab.Program("agentsync"), copied)
		host.Run(copied, "install", "--approve")
		host.Run("rm", copied)
		cue := l.Model.Scene("Count the quantity.", a.edit(host, totalLine, totalLine+" * it.Qty")...)
		host.Run(append(a.headless, cue)...)
		wantCount(t, l.Model.Last(cue), " hook "+a.name, 0) // a hook that fails is quoted
		wantCount(t, host.Read("shop/cart/cart.go"), "* it.Qty", 1)
	})
}

func TestSummaryRunsNoHookAndLeavesNoSession(t *testing.T) {
	forEach(t, []agent{claudeCode, codexCLI, openCode}, func(t *testing.T, a agent) {
		l := lab.New(t, a.name)
		host := installed(t, l)
		command := a.construct(adaptertest.Env(host.Home)).(adapters.Summariser).Summarise("Sum it up.")
		adaptertest.Equal(t, "answer", "Done.", strings.TrimSpace(host.Pipe("What was said.", command...)))
		wantCount(t, l.Model.Last(""), "What was said.", 1)
		wantCount(t, l.Model.Last(""), "Sum it up.", 1)
		adaptertest.Equal(t, "the log of a node that a hook started", "", host.Read("agentsync/node.log"))
		adaptertest.Equal(t, "sessions", 0, ask[api.Listing](t, host, "list", "--all").Total)
	})
}

func TestServerPassesTheInspector(t *testing.T) {
	host := lab.New(t, "mcp-inspector").Host("ann")
	inspect := func(args ...string) gjson.Result {
		server := []string{"mcp-inspector", "--cli", "agentsync", "mcp", "-e", "AGENTSYNC_HOME=" + host.Vars["AGENTSYNC_HOME"]}
		return gjson.Parse(host.Run(append(server, args...)...))
	}
	tools := inspect("--method", "tools/list", "--strict")
	adaptertest.Equal(t, "tools", 20, len(tools.Get("tools.#.inputSchema").Array()))

	result := inspect("--method", "tools/call", "--tool-name", "session_remember", "--tool-arg", "kind=decision", "text=Prices are in cents.")
	adaptertest.Equal(t, "failed", false, result.Get("isError").Bool())
	wantCount(t, host.Run("agentsync", "context"), "Prices are in cents.", 1)
}
