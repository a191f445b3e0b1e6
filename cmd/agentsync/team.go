package main

import (
	"github.com/spf13/cobra"

	"agentsync/bus/hub"
	"agentsync/internal/api"
	"agentsync/internal/client"
)

func init() { register(groupTeams, newLeave, newUnshare, newHosts) }

func teamCommand(a *app, op api.Op[api.None, api.Team], short string, asText func(api.Team)) *cobra.Command {
	return &cobra.Command{
		Use:     op.Name,
		Short:   short,
		Example: "  agentsync " + op.Name,
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return report(a, cmd, op, api.None{}, asText) },
	}
}

func newLeave(a *app) *cobra.Command {
	return teamCommand(a, api.Leave, "Withdraw every project, and leave the hub", a.page.Membership)
}

func newUnshare(a *app) *cobra.Command {
	return teamCommand(a, api.Unshare, "Stop sharing this project, and withdraw what was shared", a.page.Membership)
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
				team.Hosts = []api.TeamHost{}
				for _, member := range members {
					team.Hosts = append(team.Hosts, api.HostOf(member))
				}
			}
			return show(a, team, a.page.Team)
		},
	}
}
