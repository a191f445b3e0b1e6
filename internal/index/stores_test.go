package index_test

import (
	"slices"
	"testing"

	"agentsync/internal/api"
	"agentsync/internal/demo"
	"agentsync/internal/index"
	"agentsync/internal/model"
	"agentsync/internal/testkit/servicetest"
)

func TestAStoreThatAClientNamesIsReadAndRemembered(t *testing.T) {
	t.Parallel()
	h := servicetest.New(t, "ann")
	elsewhere := servicetest.Must(demo.NewHost(t.TempDir(), "box", ""))
	actor := servicetest.Must(elsewhere.Actor("claude", h.Dir))
	servicetest.Check(t, actor.Record(model.Entry{Kind: model.EntryPrompt, Text: "From another home"}))

	c := h.Call()
	c.Request.Vars = elsewhere.Vars
	servicetest.Check(t, h.Stores.WaitForIngest(c, index.DepthHistory))
	list := servicetest.Must(h.Stores.ListAgents(c, api.None{}))
	i := slices.IndexFunc(list.Agents, func(agent api.Agent) bool { return agent.Name == "claude" })
	servicetest.Want(t, list.Agents[i].Sessions, 1)

	// The next run reads it without being told again.
	known := len(h.Stores.Reader.Agents())
	servicetest.Check(t, h.Stores.Prepare())
	servicetest.Want(t, len(h.Stores.Reader.Agents()), known)
}

func TestAnAgentsNameMustBeKnownAndNotExcluded(t *testing.T) {
	t.Parallel()
	h := servicetest.New(t, "ann")
	_, err := h.Stores.AgentNamed(h.Vars, "clod")
	servicetest.WantError(t, err, `unknown agent "clod"; known: `)
	h.Config.Index.ExcludeAgents = []string{"codex"}
	_, err = h.Stores.AgentNamed(map[string]string{"HOME": t.TempDir()}, "codex")
	servicetest.WantError(t, err, "is excluded in")
}
