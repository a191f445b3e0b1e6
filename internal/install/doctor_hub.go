package install

import (
	"fmt"
	"slices"

	"agentsync/bus/hub"
	"agentsync/bus/protocol"
	"agentsync/internal/api"
	"agentsync/internal/text"
)

// checkServing describes the hub that runs on this machine, and reports whether there is one.
func (e *examination) checkServing() bool {
	dir := e.client.Home.File(hub.Folder)
	if !hub.IsHome(dir) {
		return false
	}
	status, members, err := hub.Describe(e.ctx, dir)
	if err != nil {
		e.add(Check{
			Area: "hub", Status: Faulty, Summary: "this machine's hub does not answer", Detail: err.Error(),
			Remedy: "start it with `agentsync hub`; if it is no longer wanted, remove its folder",
		})
		return true
	}
	online := slices.DeleteFunc(slices.Clone(members), func(member protocol.Member) bool { return !member.Online })
	check := Check{Area: "hub", Status: Healthy, Detail: status.Address}
	check.Summary = fmt.Sprintf("runs on this machine: %s, %d online; %s",
		text.Count(len(members), "host"), len(online), text.Count(len(status.Invites), "open invite"))
	if status.MaxLevel != "" {
		check.Summary += "; caps sharing at level " + string(status.MaxLevel)
	}
	if status.Trouble != "" {
		check.Status, check.Detail, check.reason = Faulty, status.Trouble, status.Trouble
		check.Remedy = "restart it with a larger --max-megabytes"
	}
	e.add(check)
	return true
}

// blindSpots are the findings for what hides other hosts' work. The hub's being away has a check of its own.
var blindSpots = map[api.BlindKind]Check{
	api.BlindUnshared: {
		Status: Note, Summary: "this project is not shared, so other hosts' work on it is not seen",
		Remedy: "run `agentsync share`, unless it is to stay here",
	},
	api.BlindRefused: {
		Status: Faulty, Summary: "this host is not admitted to the hub",
		Remedy: "ask for a new invite, and join with it or set it as AGENTSYNC_JOIN",
	},
	api.BlindLocked: {
		Status: Faulty, Summary: "this project is sealed, and this host is not a member",
		Remedy: "ask a member to run `agentsync share --admit`",
	},
	api.BlindStalled: {Status: Faulty, Summary: "the hub has no room for some facts", Remedy: "ask its operator to raise that limit"},
}

func (e *examination) checkHub(team api.Team) {
	serving := e.checkServing()
	refused := slices.ContainsFunc(team.BlindSpots, func(spot api.BlindSpot) bool { return spot.Kind == api.BlindRefused })
	switch {
	case team.Hub == "" && !serving:
		e.add(Check{Area: "hub", Status: Healthy, Summary: "none joined: nothing leaves this machine"})
	case team.Connected:
		e.add(Check{Area: "hub", Status: Healthy, Summary: "connected, sharing " + text.Count(len(team.Shares), "project"), Detail: team.Hub})
	case team.Hub != "" && !refused:
		e.add(Check{
			Area: "hub", Status: Faulty, Summary: "not connected, so other hosts' work is not seen",
			Detail: team.Hub + ": " + team.Failure, reason: team.Failure,
			Remedy: "start the hub or check the network; `agentsync leave` goes on alone",
		})
	}
	for _, spot := range team.BlindSpots {
		if check, known := blindSpots[spot.Kind]; known {
			check.Area, check.Detail = "hub", spot.Text
			e.add(check)
		}
	}
	if slices.ContainsFunc(team.Shares, func(share api.SharedProject) bool { return share.Capped }) {
		e.add(Check{
			Area: "hub", Status: Note,
			Summary: "the hub caps sharing at level " + string(team.MaxLevel) + ", below what this host asked for",
		})
	}
	skipped := 0
	for _, count := range team.Skipped {
		skipped += count
	}
	if skipped > 0 {
		e.add(Check{
			Area: "hub", Status: Note, Summary: text.Count(skipped, "fact") + " from the hub failed a check",
			Remedy: "`agentsync hosts` gives the reasons",
		})
	}
}
