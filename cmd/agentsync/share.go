package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"agentsync/internal/api"
	"agentsync/internal/client"
	"agentsync/internal/model"
	"agentsync/internal/render"
	"agentsync/internal/text"
)

func init() { register(groupTeams, newShare) }

func anyLevelFlag(cmd *cobra.Command, level *model.Level, name, usage string) {
	cmd.Flags().StringVar((*string)(level), name, "", usage)
	completeFlag(cmd, name, string(model.LevelEdits), string(model.LevelSummaries), string(model.LevelTranscripts))
}

func levelFlag(cmd *cobra.Command, level *model.Level) {
	anyLevelFlag(cmd, level, "level", "the `LEVEL` to share at: edits, summaries (the default) or transcripts")
}

// consent shows a person at a terminal what would leave, and asks.
func (a *app) consent(cmd *cobra.Command, args api.ShareArgs, yes bool) error {
	if yes || !a.interactive() {
		return nil
	}
	outgoing, err := client.Call(cmd.Context(), a.client, api.Preview, args)
	if err != nil || !outgoing.InGit {
		return err
	}
	render.Page{Out: a.stderr}.Terms(outgoing)
	if !a.confirm(cmd, "`agentsync share --dry-run` lists it all. Share "+text.Line(outgoing.Project, 80)+"?") {
		return errors.New("nothing was changed or sent")
	}
	return nil
}

// share runs an operation that shares the project. Unless a person has just
// been asked, it also prints what leaves, which an agent's or a job's log then holds.
func share[A any](a *app, cmd *cobra.Command, op api.Op[A, api.Team], args A, asked bool, asText func(api.Team)) (api.Team, error) {
	team, err := client.Call(cmd.Context(), a.client, op, args)
	if err != nil {
		return team, err
	}
	for _, shared := range team.Shares {
		if shared.Here && !asked {
			render.Page{Out: a.stderr}.Leaving(shared)
		}
	}
	return team, show(a, team, asText)
}

func newShare(a *app) *cobra.Command {
	var args api.ShareArgs
	var dryRun, code, yes bool
	var admit, expel string
	cmd := &cobra.Command{
		Use:   "share",
		Short: "Share this project through the hub, or change how",
		Long: `Share this project, or change its level. With --sealed it is encrypted end to end, for
good, and only the hosts that a member admits can read it. HOST is a name or an id from ` + "`hosts`.",
		Example: "  agentsync share --dry-run\n  agentsync share --level transcripts\n  agentsync share --code\n" +
			"  agentsync share --sealed\n  agentsync share --admit bob-laptop\n  agentsync share --own-level transcripts",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("code") {
				args.Code = &code
			}
			if dryRun {
				return report(a, cmd, api.Preview, args, a.page.Outgoing)
			}
			if err := a.requirePerson(cmd); err != nil {
				return err
			}
			switch {
			case cmd.Flags().Changed("admit"):
				return a.changeRoster(cmd, api.Admit, admit, yes)
			case cmd.Flags().Changed("expel"):
				return a.changeRoster(cmd, api.Expel, expel, yes)
			}
			team, err := share(a, cmd, api.Share, args, false, a.page.Membership)
			if err != nil || !args.Sealed && args.Roster != api.NewRoster {
				return err
			}
			return a.offerRoster(cmd, team, !yes && a.interactive())
		},
	}
	levelFlag(cmd, &args.Level)
	anyLevelFlag(cmd, &args.OwnLevel, "own-level", "a higher `LEVEL` for your own hosts alone, encrypted")
	cmd.Flags().BoolVar(&code, "code", false, "also send each checkout's work, for diff, take and try; --code=false stops")
	cmd.Flags().BoolVar(&args.Sealed, "sealed", false, "encrypt the project end to end")
	cmd.Flags().StringVar(&admit, "admit", "", "let this `HOST` read the sealed project")
	cmd.Flags().StringVar(&expel, "expel", "", "start a new key, which this `HOST` does not get")
	cmd.Flags().StringVar(&args.Roster, "roster", "", "trust only the roster with this `ID`; new starts another, of this host alone")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "ask nothing: admit or expel at once, and make no commit for a seal")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "print every fact and file that would leave, and send nothing")
	cmd.MarkFlagsMutuallyExclusive("admit", "expel")
	for _, other := range []string{"level", "own-level", "code", "sealed", "roster", "dry-run"} {
		cmd.MarkFlagsMutuallyExclusive("admit", other)
		cmd.MarkFlagsMutuallyExclusive("expel", other)
	}
	return cmd
}

// changeRoster shows whom a name means, and then changes the roster for just those keys.
func (a *app) changeRoster(cmd *cobra.Command, op api.Op[api.RosterArgs, api.RosterChange], host string, yes bool) error {
	change, err := client.Call(cmd.Context(), a.client, op, api.RosterArgs{Host: host})
	if err != nil {
		return err
	} else if change.Done {
		return show(a, change, a.page.RosterChange)
	}
	if !yes && a.interactive() {
		render.Page{Out: a.stderr}.RosterQuestion(change)
		if !a.confirm(cmd, "Go on?") {
			return errors.New("nothing was changed")
		}
	} else if !yes && !change.Expel {
		return fmt.Errorf("nobody was admitted: the fingerprint of %s is %s; "+
			"if `agentsync hosts` there shows the same, run this again with --yes",
			text.Line(change.Host, 64), change.Fingerprint)
	}
	return report(a, cmd, op, api.RosterArgs{Host: change.Origin, Fingerprint: change.Fingerprint}, a.page.RosterChange)
}
