package main

import (
	"github.com/spf13/cobra"

	"agentsync/internal/api"
)

func init() { register(groupSetup, newForget) }

func newForget(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "forget REF|PROJECT",
		Short: "Remove a session, or all of a project's, from agentsync for good",
		Long: `Erase what agentsync keeps of a session, or of each session that a project has
now, and never read it again. The agent's own store is not touched. Notes, tasks
and messages stay.`,
		Example:           "  agentsync forget 3f2a\n  agentsync forget ~/work/client",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeRefs,
		RunE: func(cmd *cobra.Command, args []string) error {
			return report(a, cmd, api.Forget, api.ForgetArgs{Target: args[0]}, a.page.Forgotten)
		},
	}
}
