package main

import (
	"github.com/spf13/cobra"

	"agentsync/adapters/registry"
	"agentsync/internal/api"
	"agentsync/internal/install"
	"agentsync/internal/render"
	"agentsync/internal/text"
)

func init() { register(groupSetup, newAgents, newDoctor) }

func newAgents(a *app) *cobra.Command {
	const short = "Show which agents were found, and how far each is supported"
	return plainCommand(a, "agents", short, api.Agents, func(list api.AgentList) {
		a.page.Agents(list, registry.EnvOf(a.client.Vars).Home)
	})
}

func newDoctor(a *app) *cobra.Command {
	var shareable bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the node, the stores, the wiring and the hub",
		Long: `Check the installation, and give each problem its remedy. It runs each installed
hook and MCP server as its agent would, and reads every store in full, to show
that reading changes nothing. Exits 1 if there is a problem.`,
		Example: "  agentsync doctor\n  agentsync doctor --report",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if shareable {
				a.client.Notice = func(string) {} // a notice may name a path
			}
			result := install.Diagnose(cmd.Context(), a.client, a.installer)
			if shareable {
				result = result.Shareable()
			}
			return showAndFail(a, result, a.printChecks, result.Problems() > 0)
		},
	}
	cmd.Flags().BoolVar(&shareable, "report", false, "leave out paths and names, for a bug report")
	return cmd
}

func (a *app) printChecks(result install.Diagnosis) {
	styles := map[install.Health]render.Style{install.Note: render.Yellow, install.Undetermined: render.Yellow, install.Faulty: render.Red}
	a.page.Styled(render.Bold, "agentsync %s on %s", result.Version, result.Platform)
	for _, check := range result.Checks {
		a.page.Styled(styles[check.Status], "%-7s  %-9s  %s", check.Status, check.Area, check.Summary)
		if check.Detail != "" && check.Status != install.Healthy {
			a.page.Printf("%20s%s", "", text.Line(check.Detail, 1000))
		}
		if check.Remedy != "" {
			a.page.Printf("%20sremedy: %s", "", check.Remedy)
		}
	}
	if count := result.Problems(); count > 0 {
		a.page.Styled(render.Red, "%s.", text.Count(count, "problem"))
	} else {
		a.page.Styled(render.Green, "All is well.")
	}
}
