package main

import (
	"math"

	"github.com/spf13/cobra"

	"agentsync/internal/api"
	"agentsync/internal/config"
)

func init() { register(groupConflicts, newClaim, newRelease, newMute, newWho) }

func newClaim(a *app) *cobra.Command {
	var args api.ClaimArgs
	var span string
	cmd := &cobra.Command{
		Use:   "claim [PATTERN...]",
		Short: "Lease files or symbols, so that others pause before editing them",
		Long: `Lease globs, folders or FILE:SYMBOL. A lease is advisory. It expires, renews while
its session works, and ends with it. With no pattern, list the claims.`,
		Example: "  agentsync claim 'billing/**' cart.go:Cart.Total --for 1h",
		RunE: func(cmd *cobra.Command, patterns []string) error {
			if args.Patterns = patterns; len(patterns) == 0 && (span != "" || args.Session != "") {
				return api.UsageError("name what to claim")
			}
			if span != "" {
				duration, err := config.ParseDuration(span)
				if err != nil {
					return api.Usagef("--for: %v", err)
				}
				args.Seconds = int(math.Ceil(duration.Seconds()))
			}
			return report(a, cmd, api.Claim, args, a.page.Claims)
		},
	}
	cmd.Flags().StringVar(&span, "for", "", "the lease's `DURATION` (default 30m)")
	a.refFlag(cmd, &args.Session, "session", "claim for this `REF`, not for yourself")
	return cmd
}

func newRelease(a *app) *cobra.Command {
	var args api.ClaimArgs
	cmd := &cobra.Command{
		Use:     "release [PATTERN...]",
		Short:   "Give up some claims, or all",
		Example: "  agentsync release\n  agentsync release 'billing/**' --session 2",
		RunE: func(cmd *cobra.Command, patterns []string) error {
			args.Patterns = patterns
			return report(a, cmd, api.Release, args, a.page.Released)
		},
	}
	a.refFlag(cmd, &args.Session, "session", "this `REF`'s claims, not your own")
	return cmd
}

func newMute(a *app) *cobra.Command {
	var args api.MuteArgs
	cmd := &cobra.Command{
		Use:               "mute [REF|BRANCH]",
		Short:             "Silence alerts about a session or branch, for a deliberate second attempt",
		Example:           "  agentsync mute attempt-2\n  agentsync mute --off attempt-2",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.completeRefs,
		RunE: func(cmd *cobra.Command, target []string) error {
			if args.Target = optional(target); args.Target == "" && args.Off {
				return api.UsageError("name the session or branch to unmute")
			}
			return report(a, cmd, api.Mute, args, a.page.Muted)
		},
	}
	cmd.Flags().BoolVar(&args.Off, "off", false, "alert again")
	return cmd
}

func newWho(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "who FILE[:SYMBOL]",
		Short:   "Show who is changing a file, who did, and on which prompt",
		Example: "  agentsync who cart.go:Cart.Total",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, target []string) error {
			return report(a, cmd, api.Who, api.WhoArgs{Target: target[0]}, a.page.Authors)
		},
	}
}
