package main

import (
	"github.com/spf13/cobra"

	"agentsync/internal/api"
	"agentsync/internal/client"
	"agentsync/internal/model"
)

func init() { register(groupLanding, newTake) }

func newTake(a *app) *cobra.Command {
	var args api.TakeArgs
	var undo bool
	cmd := &cobra.Command{
		Use:   "take REF [PATH...]",
		Short: "Merge another checkout's work into this work tree",
		Long: `Merge another checkout's work into this work tree: three-way, and all or nothing.
HEAD and the index stay. On a conflict it shows both sides, and exits with 1.`,
		Example:           "  agentsync take fix-tax --dry-run\n  agentsync take fix-tax cart.go\n  agentsync take --undo",
		ValidArgsFunction: a.completeRefThenFiles,
		RunE: func(cmd *cobra.Command, words []string) error {
			switch {
			case undo && len(words) > 0:
				return api.UsageError("--undo takes no ref or path: it undoes the last take in this checkout")
			case undo:
				undone, err := client.Write(cmd.Context(), a.client, api.UndoTake, api.None{})
				if err != nil {
					return err
				}
				return show(a, undone, a.page.Undone)
			case len(words) == 0:
				return api.UsageError("name the work to take: a session, a branch or an owner")
			}
			args.Ref, args.Paths = words[0], words[1:]
			call := client.Write[api.TakeArgs, model.Taken]
			if args.DryRun {
				call = client.Call
			}
			taken, err := call(cmd.Context(), a.client, api.Take, args)
			if err != nil {
				return err
			}
			return showAndFail(a, taken, a.page.Taken, len(taken.Conflicts) > 0)
		},
	}
	cmd.Flags().BoolVar(&args.DryRun, "dry-run", false, "list what would change, and change nothing")
	cmd.Flags().BoolVar(&args.Markers, "markers", false, "write conflicts into the files, with git's markers")
	cmd.Flags().BoolVar(&undo, "undo", false, "restore the files that the last take changed")
	cmd.MarkFlagsMutuallyExclusive("undo", "dry-run")
	cmd.MarkFlagsMutuallyExclusive("undo", "markers")
	return cmd
}
