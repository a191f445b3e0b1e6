package main

import (
	"github.com/spf13/cobra"

	"agentsync/internal/api"
	"agentsync/internal/install"
	"agentsync/mcp"
)

func init() { register(groupSetup, newMCP) }

func newMCP(a *app) *cobra.Command {
	options := install.Options{ServerOnly: true}
	var write, undo bool
	cmd := &cobra.Command{
		Use:     "mcp",
		Short:   "Serve the MCP tools on standard input and output",
		Example: "  agentsync mcp\n  agentsync mcp --write --dry-run",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if write {
				return a.wireProject(options, undo)
			} else if undo || options.DryRun || options.Agents != nil {
				return api.UsageError("--agent, --dry-run and --undo go with --write")
			}
			if running, err := install.RunningProgram(a.client.Home.Programs); err == nil {
				go running.FollowUpgrade(cmd.Context()) // each session starts a server, which must not wait for this
			}
			return mcp.Serve(cmd.Context(), a.client, a.stdin, a.stdout)
		},
	}
	wiringFlags(cmd, &options)
	cmd.Flags().BoolVar(&write, "write", false, "register the server in this repository instead")
	cmd.Flags().BoolVar(&undo, "undo", false, "with --write, remove it again")
	return cmd
}
