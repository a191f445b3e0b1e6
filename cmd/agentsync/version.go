package main

import (
	"github.com/spf13/cobra"

	"agentsync/internal/self"
)

func init() { register(groupSetup, newVersion) }

func newVersion(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the version",
		Example: "  agentsync version",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return show(a, map[string]string{"version": self.Version}, func(map[string]string) { a.page.Printf("agentsync %s", self.Version) })
		},
	}
}
