package main

import (
	"github.com/spf13/cobra"

	"agentsync/internal/api"
	"agentsync/internal/model"
)

func init() { register(groupTeams, newJoin, newLeave, newShare, newUnshare, newHosts) }

func levelFlag(cmd *cobra.Command, level *model.Level) {
	cmd.Flags().StringVar((*string)(level), "level", "", "the `LEVEL` to share at: edits, summaries (the default) or transcripts")
	completeFlag(cmd, "level", string(model.LevelEdits), string(model.LevelSummaries), string(model.LevelTranscripts))
}

func newJoin(a *app) *cobra.Command {
	var args api.JoinArgs
	cmd := &cobra.Command{
		Use:     "join URL",
		Short:   "Join a hub, and share the project that you are in",
		Example: "  agentsync join nats://hub.example:4222 --level edits",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, target []string) error {
			args.Target = target[0]
			return report(a, cmd, api.Join, args, a.page.Membership)
		},
	}
	levelFlag(cmd, &args.Level)
	return cmd
}

func newShare(a *app) *cobra.Command {
	var args api.ShareArgs
	cmd := &cobra.Command{
		Use:     "share",
		Short:   "Share this project through the hub, or change its level",
		Example: "  agentsync share --level transcripts",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return report(a, cmd, api.Share, args, a.page.Membership) },
	}
	levelFlag(cmd, &args.Level)
	return cmd
}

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
	return teamCommand(a, api.Hosts, "List the hosts that share a project with this one", a.page.Team)
}
