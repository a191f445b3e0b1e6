package main

import (
	"slices"

	"github.com/spf13/cobra"
)

func init() { register(groupSetup, newHook) }

// newHook gives the help text. Package hookclient serves a complete call
// before main runs.
func newHook(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "hook AGENT EVENT",
		Short: "Answer an agent's hook; `install` registers it",
		Long: `Answer an agent's hook. EVENT is the agent's own name for it, and its payload
comes on standard input. On any trouble the hook prints nothing and exits 0.`,
		Example:            "  agentsync hook AGENT UserPromptSubmit < payload.json",
		DisableFlagParsing: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			// An agent would take the status of a usage error for a refusal.
			if isTerminal(a.stdin) || slices.Contains(args, "--help") || slices.Contains(args, "-h") {
				return cmd.Help()
			}
			return nil
		},
	}
}
