package render

import (
	"maps"
	"slices"
	"strings"

	"agentsync/internal/api"
)

// Membership prints the hub, and what is shared with it.
func (p Page) Membership(team api.Team) {
	switch {
	case team.Hub == "":
		p.Printf("No hub: nothing leaves this machine.")
		return
	case team.Connected:
		p.Printf("Connected to %s.", team.Hub)
	default:
		p.Styled(Yellow, "Not connected to %s%s", team.Hub, prefixed(": ", team.Failure))
	}
	for _, share := range team.Shares {
		p.Printf("Sharing %s at level %s.", share.Project, share.Level)
	}
	if len(team.Shares) == 0 {
		p.Printf("No project is shared; `agentsync share` shares this one.")
	}
}

// Team prints the membership and the hosts.
func (p Page) Team(team api.Team) {
	p.Membership(team)
	var rows [][]Cell
	for _, host := range team.Hosts {
		state := Cell{"offline for " + Ago(host.LastSeen), Dim}
		if host.Self {
			state = Cell{"this host", Green}
		} else if host.Online {
			state = Cell{"online", Green}
		}
		rows = append(rows, []Cell{{Text: host.Name}, {Text: host.Owner}, state, {Text: host.Version}, {Text: strings.Join(host.Projects, ", ")}})
	}
	p.Table([]string{"HOST", "OWNER", "STATE", "VERSION", "PROJECTS"}, 4, rows)
	for _, reason := range slices.Sorted(maps.Keys(team.Skipped)) {
		p.Styled(Yellow, "Skipped %d from the hub: %s.", team.Skipped[reason], reason)
	}
}
