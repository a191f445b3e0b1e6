package main

import (
	"github.com/spf13/cobra"

	"agentsync/internal/api"
	"agentsync/internal/render"
)

func init() { register(groupLanding, newDiff) }

func newDiff(a *app) *cobra.Command {
	var args api.WorkArgs
	cmd := &cobra.Command{
		Use:   "diff REF [PATH...]",
		Short: "Print another checkout's work as a patch",
		Long: `Print all that a checkout has and the target branch lacks, committed or not, as
a patch that git apply takes. Where sessions share a checkout, a session's ref
gives its own part, and the branch gives all.`,
		Example:           "  agentsync diff fix-tax\n  agentsync diff ann cart.go --stat",
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: a.completeRefThenFiles,
		RunE: func(cmd *cobra.Command, words []string) error {
			args.Ref, args.Paths = words[0], words[1:]
			return report(a, cmd, api.Diff, args, func(diff api.WorkDiff) { a.printDiff(diff, args.Stat) })
		},
	}
	cmd.Flags().BoolVar(&args.Stat, "stat", false, "list the files, without the patch")
	return cmd
}

// printDiff gives a pipe the patch's exact bytes and nothing else.
func (a *app) printDiff(diff api.WorkDiff, stat bool) {
	switch {
	case stat || isTerminal(a.stdout):
		a.page.Diff(diff)
	case len(diff.Files) == 0:
		render.Page{Out: a.stderr}.Diff(diff)
	case diff.PatchBytes != nil:
		_, _ = a.output.Write(diff.PatchBytes) // output remembers a failure
	default:
		_, _ = a.output.Write([]byte(diff.Patch))
	}
}

func (a *app) completeRefThenFiles(
	cmd *cobra.Command, words []string, typed string,
) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(words) > 0 {
		return nil, cobra.ShellCompDirectiveDefault
	}
	return a.completeRefs(cmd, words, typed)
}
