package main

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"agentsync/internal/api"
	"agentsync/internal/client"
	"agentsync/internal/git"
	"agentsync/internal/landing/snapshot"
	"agentsync/internal/landing/trial"
	"agentsync/internal/model"
	"agentsync/internal/text"
)

func init() { register(groupLanding, newTry) }

type tryFlags struct {
	trial.Options
	save, auto bool
}

func newTry(a *app) *cobra.Command {
	var flags tryFlags
	cmd := &cobra.Command{
		Use:   "try [REF...]",
		Short: "Merge everyone's work in a scratch tree, check it, and give an order to land in",
		Long: `Merge the work of every checkout, or of those named, onto the target branch, and
give the order in which the most of it lands. With a check, also find the work
that makes it fail. It exits with 1 unless all merges and the check passes.`,
		Example: "  agentsync try\n  agentsync try fix-tax ann --run 'go test ./...'\n" +
			"  agentsync try --run 'npm test' --save --auto\n  agentsync try --branch integration",
		ValidArgsFunction: a.completeRefs,
		RunE: func(cmd *cobra.Command, refs []string) error {
			flags.Check.Command = strings.TrimSpace(flags.Check.Command)
			if cmd.Flags().Changed("timeout") && flags.Check.Timeout <= 0 {
				return api.Usagef("--timeout must be more than 0, not %v", flags.Check.Timeout)
			}
			if flags.save || cmd.Flags().Changed("auto") {
				saved, err := a.saveCheck(cmd, flags)
				if err != nil {
					return err
				} else if flags.Check.Command == "" && len(refs) == 0 && flags.Branch == "" {
					return show(a, saved, a.page.SavedCheck)
				}
			}
			return a.try(cmd, refs, flags.Options)
		},
	}
	cmd.Flags().StringVar(&flags.Check.Command, "run", "",
		"check the merged work with this shell `CMD`; an empty one runs no check")
	cmd.Flags().BoolVar(&flags.save, "save", false, "keep the command of --run for this project; an empty one removes it")
	cmd.Flags().BoolVar(&flags.auto, "auto", false, "run the saved check by itself as agents' turns end")
	cmd.Flags().StringVar(&flags.Branch, "branch", "", "write the work that lands as a new branch of this `NAME`")
	cmd.Flags().DurationVar(&flags.Check.Timeout, "timeout", 0, "stop each run of the check after this `DURATION` (default 10m)")
	cmd.Flags().BoolVar(&flags.NoCache, "no-cache", false,
		"run the check even on files that have passed it, and keep nothing that an earlier run installed")
	_ = cmd.Flags().SetAnnotation("run", mayBeEmpty, nil) // fails only for a flag that does not exist
	return cmd
}

func (a *app) saveCheck(cmd *cobra.Command, flags tryFlags) (model.CheckSettings, error) {
	var args api.CheckArgs
	switch {
	case flags.save && !cmd.Flags().Changed("run"):
		return model.CheckSettings{}, api.UsageError("--save needs --run CMD; --run '' removes the saved check")
	case flags.auto && !flags.save && cmd.Flags().Changed("run"):
		return model.CheckSettings{}, api.UsageError("--auto runs the saved check; add --save to keep this one")
	case flags.save:
		args.Check, args.Env = &flags.Check, os.Environ()
	}
	if cmd.Flags().Changed("auto") {
		args.Auto = &flags.auto
	}
	return client.Call(cmd.Context(), a.client, api.SaveCheck, args)
}

func (a *app) try(cmd *cobra.Command, refs []string, options trial.Options) error {
	ctx := cmd.Context()
	plan, err := client.Call(ctx, a.client, api.PlanTrial, api.TrialArgs{Refs: refs})
	if err != nil {
		return err
	}
	if options.Branch != "" {
		if err := snapshot.CheckBranchName(ctx, git.Locate(plan.Root), options.Branch); err != nil {
			return err
		}
	}
	if !cmd.Flags().Changed("run") {
		options = options.AsSaved(plan.Saved, os.Environ(), os.LookupEnv)
		options.Check.Command = plan.Saved.Command
		options.Check.Timeout = cmp.Or(options.Check.Timeout, plan.Saved.Timeout)
	}
	if options.Check.Command != "" && a.interactive() {
		a.askToRun(cmd, plan.Work)
	}
	if isTerminal(a.stderr) {
		options.Progress = func(step string) { fmt.Fprintf(a.stderr, "\r\x1b[K%s", text.Line(step, 78)) }
	}
	result, err := trial.Run(ctx, plan, options)
	if options.Progress != nil {
		options.Progress("")
	}
	if err != nil {
		return err
	}
	if options.Branch != "" && result.Branch == "" {
		a.notice("no work lands, so no branch was written")
	}
	record := api.TrialRecord{Plan: plan, Trial: result}
	for _, name := range plan.Saved.Withheld {
		if value, set := os.LookupEnv(name); set {
			record.Env = append(record.Env, name+"="+value)
		}
	}
	if _, err := client.Call(ctx, a.client, api.RecordTrial, record); err != nil {
		a.notice("the result was not recorded: " + err.Error())
	}
	return showAndFail(a, result, a.page.Trial, !result.Clean())
}

// askToRun asks once about each other person whose code the check would run.
func (a *app) askToRun(cmd *cobra.Command, all []model.Work) {
	allowed := map[string]bool{}
	for i, work := range all {
		if !work.Foreign || work.Unseen != "" {
			continue
		}
		if _, asked := allowed[work.Owner]; !asked {
			question := fmt.Sprintf("The check would run %s's code on this machine, as you. Allow it?", text.Line(work.Owner, 80))
			allowed[work.Owner] = a.confirm(cmd, question)
		}
		all[i].Foreign = !allowed[work.Owner]
	}
}
