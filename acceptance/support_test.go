package acceptance

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"agentsync/internal/api"
	"agentsync/internal/testkit/testbed"
)

func TestTheManualAndTheCommandClaimTheSameOfEachAgent(t *testing.T) {
	manual, err := os.ReadFile("../docs/agents.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, agent := range testbed.JSON[api.AgentList](solo(t), "agents").Agents {
		store, wakes := map[bool]string{true: "history, edits", false: "encrypted"}, map[bool]string{true: "yes", false: "no"}
		row := fmt.Sprintf("| `%s` | %s | %s | %s | %s |", agent.Name, store[agent.History && agent.Edits], agent.Alerts, wakes[agent.Wake], agent.Tested)
		if !strings.Contains(string(manual), row) {
			t.Errorf("docs/agents.md lacks %s", row)
		}
	}
}
