package main

import (
	"github.com/spf13/cobra"

	"agentsync/internal/api"
	"agentsync/internal/demo"
)

func init() { register(groupSetup, newDemo) }

func newDemo(a *app) *cobra.Command {
	var withUI, noOpen bool
	cmd := &cobra.Command{
		Use:     "demo",
		Short:   "See a conflict, a message and a handoff, with no agent installed",
		Long:    "Play two scripted sessions on two nodes and a hub, in a temporary folder.\nIt needs only git, and leaves nothing behind.",
		Example: "  agentsync demo\n  agentsync demo --ui",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if a.json {
				return api.UsageError("the demo has no JSON form")
			}
			if !withUI {
				return demo.Run(cmd.Context(), a.page, nil)
			}
			return demo.Run(cmd.Context(), a.page, func(host *demo.Host, dir string) error {
				a.page.Printf("")
				return a.serveDashboard(cmd.Context(), host.Client(dir), 0, !noOpen)
			})
		},
	}
	cmd.Flags().BoolVar(&withUI, "ui", false, "then show it in the dashboard, until Ctrl-C")
	cmd.Flags().BoolVar(&noOpen, "no-open", false, "with --ui, print the link without opening a browser")
	return cmd
}
