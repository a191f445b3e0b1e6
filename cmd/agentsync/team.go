package main

import (
	"github.com/spf13/cobra"

	"agentsync/bus/hub"
	"agentsync/internal/api"
	"agentsync/internal/client"
	"agentsync/internal/model"
)

func init() { register(groupTeams, newLeave, newUnshare, newHosts) }

func newLeave(a *app) *cobra.Command {
	return plainCommand(a, "leave", "Withdraw every project, and leave the hub", api.Leave, a.page.Membership)
}

func newUnshare(a *app) *cobra.Command {
	const short = "Stop sharing this project, and withdraw what was shared"
	return plainCommand(a, "unshare", short, api.Unshare, a.page.Membership)
}

func newHosts(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "hosts",
		Short:   "List the team's hosts, and what waits to be sent",
		Example: "  agentsync hosts",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			team, err := client.Call(cmd.Context(), a.client, api.Hosts, api.None{})
			if err != nil {
				return err
			} else if !hub.IsHome(a.hubDir()) {
				return show(a, team, a.page.Team)
			}
			status, members, err := hub.Describe(cmd.Context(), a.hubDir())
			a.tellHubDamage()
			switch {
			case err != nil && team.Hub == "":
				return err
			case err != nil:
				a.notice(err.Error())
			default:
				team.Serving = &status
			}
			if team.Hub == "" {
				team.Hosts = model.NonNil(model.Map(members, api.HostOf))
			}
			return show(a, team, a.page.Team)
		},
	}
}
