package render

import (
	"strconv"
	"strings"

	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/text"
)

// Agents prints what is known of each agent. Paths below home are shortened.
func (p Page) Agents(list api.AgentList, home string) {
	var rows [][]Cell
	var problems []model.Problem
	for _, agent := range list.Agents {
		found, where := Cell{"not found", Dim}, ""
		switch {
		case agent.Excluded:
			found.Text = "excluded"
		case agent.Found:
			found, where = Cell{strconv.Itoa(agent.Sessions), Green}, strings.ReplaceAll(text.List(agent.Locations, 1), home, "~")
		case agent.Sessions > 0:
			found = Cell{strconv.Itoa(agent.Sessions), Green}
		}
		rows = append(rows, append([]Cell{{agent.Name, Cyan}, found}, Cells(abilities(agent), string(agent.Tested), where)...))
		problems = append(problems, agent.Problems...)
	}
	p.Table([]string{"AGENT", "SESSIONS", "CAN", "TESTED AGAINST", "WHERE"}, 4, rows)
	p.Styled(Dim, "Only real programs were run, and only on Linux. For the others, alerts rest on the sources in docs/agents.md.")
	p.Styled(Dim, "Alerts and waking need `agentsync install`. --json has every location, and when alerts arrive.")
	p.Problems(problems)
}

func abilities(agent api.Agent) string {
	var names []string
	for i, able := range []bool{agent.History, agent.Edits, agent.Alerts != "", agent.Wake} {
		if able {
			names = append(names, []string{"history", "edits", "alerts", "wake"}[i])
		}
	}
	return strings.Join(names, " ")
}
