package main

import (
	"slices"

	"github.com/spf13/cobra"

	"agentsync/internal/api"
	"agentsync/internal/client"
	"agentsync/internal/model"
)

func init() { register(groupConflicts, newConflicts, newResolve) }

func newConflicts(a *app) *cobra.Command {
	var check bool
	cmd := &cobra.Command{
		Use:     "conflicts [FILE...]",
		Short:   "List the project's conflicts, or those of some files",
		Example: "  agentsync conflicts\n  agentsync conflicts cart.go\n  agentsync conflicts --check && git push",
		RunE: func(cmd *cobra.Command, files []string) error {
			list, err := client.Call(cmd.Context(), a.client, api.Conflicts, api.ConflictArgs{Files: files})
			if err != nil {
				return err
			}
			isGrave := func(c model.Conflict) bool { return c.Kind != model.ConflictFile }
			asText := func(list api.ConflictList) { a.page.Conflicts(list.Conflicts) }
			return showAndFail(a, list, asText, check && slices.ContainsFunc(list.Conflicts, isGrave))
		},
	}
	cmd.Flags().BoolVar(&check, "check", false, "exit with 1 on any kind above file")
	return cmd
}

func newResolve(a *app) *cobra.Command {
	var args api.ResolveArgs
	cmd := &cobra.Command{
		Use:     "resolve FILE...",
		Short:   "Clear the conflicts on files",
		Long:    "Clear the conflicts on files, as they stand now. A further change raises a new one.",
		Example: "  agentsync resolve cart.go",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, files []string) error {
			args.Files = files
			return report(a, cmd, api.Resolve, args, a.page.Resolved)
		},
	}
	a.refFlag(cmd, &args.Session, "session", "only the conflicts of this `REF`")
	return cmd
}
