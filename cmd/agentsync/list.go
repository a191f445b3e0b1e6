package main

import (
	"github.com/spf13/cobra"

	"agentsync/internal/api"
)

func init() { register(groupLook, newStatus, newList, newShow, newChanges) }

func newStatus(a *app) *cobra.Command {
	var args api.ListArgs
	cmd := &cobra.Command{
		Use:     "status",
		Short:   "Show sessions, conflicts and tasks, as agentsync alone does",
		Example: "  agentsync status",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return report(a, cmd, api.Overview, args, a.page.FirstScreen)
		},
	}
	rowFlags(cmd, &args)
	return cmd
}

func newList(a *app) *cobra.Command {
	var args api.ListArgs
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List sessions, the live ones first",
		Example: "  agentsync list --active\n  agentsync list --all --json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return report(a, cmd, api.List, args, func(listing api.Listing) { a.page.Listing(listing, "") })
		},
	}
	rowFlags(cmd, &args)
	cmd.Flags().StringVar(&args.Agent, "agent", "", "only this `AGENT`'s")
	cmd.Flags().StringVar(&args.Host, "host", "", "only those on this `HOST`")
	cmd.Flags().BoolVar(&args.Active, "active", false, "only live ones")
	_ = cmd.RegisterFlagCompletionFunc("agent", completeAgents)
	return cmd
}

func newShow(a *app) *cobra.Command {
	return &cobra.Command{
		Use:               "show [REF]",
		Short:             "Print a session's prompts, replies and edits",
		Long:              "Print a session's prompts, replies and edits. REF is agent:id, a unique prefix of\nthat or of the id, a branch, an owner, or a row number of your last listing.",
		Example:           "  agentsync show 2",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.completeRefs,
		RunE: a.withRef(func(cmd *cobra.Command, ref string) error {
			return report(a, cmd, api.Show, api.RefArgs{Ref: ref}, a.page.Transcript)
		}),
	}
}

func newChanges(a *app) *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:     "changes",
		Short:   "List the files changed in each checkout, and by whom",
		Example: "  agentsync changes",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			changes, err := a.client.Changes(cmd.Context(), all)
			if err != nil {
				return err
			}
			return show(a, changes, a.page.Changes)
		},
	}
	cmd.Flags().BoolVar(&all, "all", false, "every project")
	return cmd
}
