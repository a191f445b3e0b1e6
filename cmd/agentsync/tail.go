package main

import (
	"strings"

	"github.com/spf13/cobra"

	"agentsync/internal/api"
	"agentsync/internal/client"
	"agentsync/internal/config"
	"agentsync/internal/model"
)

func init() { register(groupLook, newTail) }

func newTail(a *app) *cobra.Command {
	var options client.TailOptions
	var since string
	var once bool
	cmd := &cobra.Command{
		Use:     "tail",
		Short:   "Follow edits, commits, conflicts and messages as they happen",
		Example: "  agentsync tail\n  agentsync tail --since 1h --kind edit --json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if since != "" {
				if options.Since, err = config.ParseDuration(since); err != nil {
					return api.Usagef("--since: %v", err)
				}
			}
			options.Follow = !once
			// On a screen, every turn's start and end would crowd the rest out.
			hideTurns := len(options.Kinds) == 0 && isTerminal(a.stdout)
			if options.Follow && isTerminal(a.stdout) {
				a.notice("following; Ctrl-C stops")
			}
			err = a.client.Tail(cmd.Context(), options, func(event client.Event) error {
				if a.json {
					return a.printJSON(event, "")
				}
				if !hideTurns || event.State != model.StateWorking && event.State != model.StateIdle {
					a.page.Event(event, options.All)
				}
				return nil
			})
			if cmd.Context().Err() != nil {
				return nil
			}
			return err
		},
	}
	cmd.Flags().StringVar(&since, "since", "", "first replay the last `DURATION`, such as 10m or 2d")
	cmd.Flags().StringSliceVar(&options.Kinds, "kind", nil, "only this `KIND`: "+strings.Join(client.TailKinds(), ", "))
	cmd.Flags().BoolVar(&options.All, "all", false, "every project")
	cmd.Flags().BoolVar(&once, "no-follow", false, "stop after the replay")
	completeFlag(cmd, "kind", client.TailKinds()...)
	return cmd
}
