package main

import (
	"github.com/spf13/cobra"

	"agentsync/internal/api"
	"agentsync/internal/demo"
)

func init() { register(groupSetup, newDemo) }

func newDemo(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "demo",
		Short:   "See a conflict, a message and a handoff, with no agent installed",
		Long:    "Play two scripted sessions on two nodes and a hub, in a temporary folder.\nIt needs only git, and leaves nothing behind.",
		Example: "  agentsync demo",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if a.json {
				return api.UsageError("the demo has no JSON form")
			}
			return demo.Run(cmd.Context(), a.page, nil)
		},
	}
}
