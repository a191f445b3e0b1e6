package main

import (
	"context"

	"github.com/spf13/cobra"

	"agentsync/internal/api"
	"agentsync/internal/client"
	"agentsync/internal/render"
	"agentsync/internal/ui"
)

func init() { register(groupLook, newUI) }

func newUI(a *app) *cobra.Command {
	var noOpen bool
	var port int
	cmd := &cobra.Command{
		Use:     "ui",
		Short:   "Open the live dashboard in a browser",
		Long:    "Serve the dashboard on 127.0.0.1 until Ctrl-C. Its link holds a secret token:\nwhoever has it can read your sessions and write to them.",
		Example: "  agentsync ui\n  agentsync ui --no-open --port 7447",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if port < 0 || port > 65535 {
				return api.Usagef("--port must be from 1 to 65535, not %d", port)
			}
			return a.serveDashboard(cmd.Context(), a.client, port, !noOpen)
		},
	}
	cmd.Flags().BoolVar(&noOpen, "no-open", false, "print the link without opening a browser")
	cmd.Flags().IntVar(&port, "port", 0, "listen on this `PORT` (default: any that is free)")
	return cmd
}

func (a *app) serveDashboard(ctx context.Context, c client.Client, port int, open bool) error {
	return ui.Serve(ctx, c, port, func(links ui.Links) error {
		err := show(a, map[string]string{"url": links.Lasting}, func(map[string]string) {
			a.page.Printf("Dashboard: %s", links.Lasting)
			a.page.Styled(render.Dim, "The link holds a secret. Ctrl-C stops.")
		})
		if err == nil && open {
			go func() {
				if err := ui.OpenBrowser(links.Once); err != nil && ctx.Err() == nil {
					a.notice("no browser was opened: " + err.Error())
				}
			}()
		}
		return err
	})
}
