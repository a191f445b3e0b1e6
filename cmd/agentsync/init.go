package main

import (
	"github.com/spf13/cobra"

	"agentsync/bus/seal"
	"agentsync/internal/install"
)

func newInit(a *app) *cobra.Command {
	var options install.Options
	var undo bool
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write settings into this repository, for a team to commit",
		Long: "Write the agents' settings into this repository, for a team to commit. In a sealed project it also\n" +
			"writes " + seal.RosterFile + ", by which every clone knows of the seal. --undo leaves that file.",
		Example: "  agentsync init --dry-run\n  agentsync init --undo",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := a.wireProject(options, undo); err != nil || undo {
				return err
			}
			return a.initRoster(cmd, options.DryRun)
		},
	}
	wiringFlags(cmd, &options)
	cmd.Flags().BoolVar(&undo, "undo", false, "remove them again")
	return cmd
}
