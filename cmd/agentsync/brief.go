package main

import (
	"github.com/spf13/cobra"

	"agentsync/internal/api"
)

func init() { register(groupHandoffs, newBrief, newLast, newSummary) }

func newBrief(a *app) *cobra.Command {
	var args api.BriefArgs
	cmd := &cobra.Command{
		Use:               "brief [REF|TASK]",
		Short:             "Print what another agent needs to continue a session",
		Long:              "Print what another agent needs to continue a session or a task, within a budget\nof tokens. Whatever is cut is listed, with a command that shows it.",
		Example:           "  agentsync brief 2\n  agentsync brief 3f2a --budget tiny",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.completeWork,
		RunE: a.withRef(func(cmd *cobra.Command, ref string) error {
			args.Ref = ref
			return report(a, cmd, api.GetBrief, args, a.page.Brief)
		}),
	}
	briefFlags(cmd, &args)
	return cmd
}

func briefFlags(cmd *cobra.Command, args *api.BriefArgs) {
	cmd.Flags().StringVar(&args.Budget, "budget", "standard", "`B` is tiny, small, standard, large, full, auto or a number of tokens")
	cmd.Flags().BoolVar(&args.Guess, "guess", false, "also guess decisions from the conversation")
	completeFlag(cmd, "budget", "tiny", "small", "standard", "large", "full", "auto")
}

func newLast(a *app) *cobra.Command {
	var rounds int
	cmd := &cobra.Command{
		Use:               "last [REF]",
		Short:             "Print a session's last prompts word for word, and save their images",
		Example:           "  agentsync last\n  agentsync last 2 --rounds 3",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.completeRefs,
		RunE: a.withRef(func(cmd *cobra.Command, ref string) error {
			if rounds < 1 {
				return api.Usagef("--rounds must be 1 or more, not %d", rounds)
			}
			return report(a, cmd, api.Last, api.LastArgs{Ref: ref, Rounds: rounds}, a.page.Last)
		}),
	}
	cmd.Flags().IntVar(&rounds, "rounds", 1, "show the last `N` rounds")
	return cmd
}

func newSummary(a *app) *cobra.Command {
	return &cobra.Command{
		Use:               "summary [REF]",
		Short:             "Summarise a session, with a model if one is at hand",
		Long:              "Summarise a session. If it has changed, its own agent rewrites the summary with a\ncheap model; if that cannot be done, the summary is extracted and says why.",
		Example:           "  agentsync summary 2",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.completeRefs,
		RunE: a.withRef(func(cmd *cobra.Command, ref string) error {
			return report(a, cmd, api.Summary, api.RefArgs{Ref: ref}, a.page.Summary)
		}),
	}
}
