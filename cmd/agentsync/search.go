package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"agentsync/internal/api"
	"agentsync/internal/config"
)

func init() { register(groupLook, newSearch) }

func newSearch(a *app) *cobra.Command {
	var args api.SearchArgs
	var since, until string
	cmd := &cobra.Command{
		Use:   "search TEXT",
		Short: "Find words in the prompts and replies of every agent",
		Long: `Find the rounds that have all the words, the best first. Case and endings do
not matter, and no character is special. Put -- before text that starts with a dash.`,
		Example: "  agentsync search retry backoff\n  agentsync search parseConfig --since 7d\n  agentsync search rounding --file cart/tax.go",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, words []string) (err error) {
			if args.Since, err = parseMoment("since", since, 0); err != nil {
				return err
			}
			if args.Until, err = parseMoment("until", until, 1); err != nil {
				return err
			}
			args.Text = strings.Join(words, " ")
			return report(a, cmd, api.Search, args, func(matches api.Matches) { a.page.Matches(matches, args.All) })
		},
	}
	cmd.Flags().StringVar(&args.Agent, "agent", "", "only this `AGENT`'s")
	cmd.Flags().StringVar(&args.File, "file", "", "only sessions that edited this `FILE`")
	cmd.Flags().StringVar(&since, "since", "", "only from this `WHEN` on: 2026-03-01, or 7d for a week ago")
	cmd.Flags().StringVar(&until, "until", "", "only up to this `WHEN`, a date included")
	cmd.Flags().IntVar(&args.Limit, "limit", 0, fmt.Sprintf("show `N` hits (default %d)", api.DefaultRows))
	cmd.Flags().BoolVar(&args.All, "all", false, "every project")
	_ = cmd.RegisterFlagCompletionFunc("agent", completeAgents)
	return cmd
}

// parseMoment reads a duration before now, a time, or a local date, to which it adds days.
func parseMoment(flag, value string, days int) (time.Time, error) {
	if ago, err := config.ParseDuration(value); err == nil {
		return time.Now().Add(-ago), nil
	}
	if date, err := time.ParseInLocation(time.DateOnly, value, time.Local); err == nil {
		return date.AddDate(0, 0, days), nil
	}
	moment, err := time.Parse(time.RFC3339, value)
	if err != nil && value != "" {
		return moment, api.Usagef("--%s: %q is neither a date such as 2026-03-01 nor a duration such as 7d", flag, value)
	}
	return moment, nil
}
