package main

import (
	"errors"
	"os"
	"runtime/pprof"
	"strconv"

	"github.com/spf13/cobra"

	"agentsync/internal/api"
	"agentsync/internal/client"
	"agentsync/internal/proc"
	"agentsync/internal/rpc"
	"agentsync/internal/text"
	"agentsync/node"
)

func init() { register(groupSetup, newNode) }

func newNode(a *app) *cobra.Command {
	var onDemand bool
	run := &cobra.Command{
		Use:     "run",
		Short:   "Run the node in the foreground, until it is stopped",
		Example: "  agentsync node run",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if path := os.Getenv("AGENTSYNC_PROFILE"); path != "" {
				profile, err := os.Create(path + "." + strconv.Itoa(os.Getpid()))
				if err != nil {
					return err
				}
				defer profile.Close()
				defer pprof.StopCPUProfile()
				_ = pprof.StartCPUProfile(profile) // fails only if one is running
			}
			if onDemand {
				proc.CleanEnvironment()
			}
			host := os.Getenv("AGENTSYNC_HOST")
			options := node.Options{Home: a.client.Home, Vars: a.client.Vars, Host: host, OnDemand: onDemand}
			return node.Run(cmd.Context(), options)
		},
	}
	run.Flags().BoolVar(&onDemand, "on-demand", false, "exit when unused, or if a node is running")
	return parent(&cobra.Command{
		Use:     "node",
		Short:   "Control the background process, which otherwise manages itself",
		Example: "  agentsync node status",
	}, run, plainCommand(a, "node start", "Start the node in the background", api.Status, a.printNode), &cobra.Command{
		Use:     "stop",
		Short:   "Stop the node; the next command or hook starts another",
		Example: "  agentsync node stop",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := a.client.StopNode(cmd.Context()); err != nil {
				return err
			}
			return show(a, api.NodeStatus{}, func(api.NodeStatus) { a.page.Printf("The node is stopped.") })
		},
	}, &cobra.Command{
		Use:     "status",
		Short:   "Say whether the node is running, without starting it",
		Example: "  agentsync node status --json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			a.client.NoStart = true
			status, err := client.Call(cmd.Context(), a.client, api.Status, api.None{})
			if err != nil && !errors.Is(err, rpc.ErrNoNode) {
				return err
			}
			return show(a, status, a.printNode)
		},
	})
}

func (a *app) printNode(status api.NodeStatus) {
	if !status.Running {
		a.page.Printf("The node is not running.")
		return
	}
	a.page.Printf("The node is running on %s: version %s, pid %d.\nLog: %s", status.Host, status.Version, status.PID, status.Log)
	if status.MissedHooks > 0 {
		a.page.Printf("%s timed out in the last hour.", text.Count(status.MissedHooks, "hook"))
	}
	if status.Polling != "" {
		a.page.Printf("It polls the agents' stores: %s.", status.Polling)
	}
	if status.Listen != "" {
		a.page.Printf("It listens on %s, with the token in %s.", status.Listen, status.TokenFile)
	}
}
