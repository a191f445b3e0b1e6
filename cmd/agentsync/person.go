package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"agentsync/adapters"
	"agentsync/adapters/registry"
	"agentsync/internal/api"
	"agentsync/internal/client"
	"agentsync/internal/self"
	"agentsync/internal/text"
)

// requirePerson fails if an agent runs a command that shares, unless its person approved this run.
// It does not count on the agent's hook, which may be late, absent, or blind to a script.
func (a *app) requirePerson(cmd *cobra.Command) error {
	if code := os.Getenv(adapters.ApprovalVariable); code != "" {
		args := api.ApprovalArgs{Code: code, Command: cmd.Name()}
		if approved, err := client.Call(cmd.Context(), a.client, api.SpendApproval, args); approved || err != nil {
			return err
		}
	}
	if registry.RunThisProcess(adapters.Caller{Vars: a.client.Vars, Ancestors: a.client.Ancestors}, a.interactive()) {
		return fmt.Errorf("an agent cannot run `agentsync %s`, so nothing was changed. %s", cmd.Name(), api.PersonDecides)
	}
	if left := self.SharingUnanswered(a.client.Home); left > 0 {
		return fmt.Errorf("an agent has just tried to share, and this may be its command, so nothing was changed. "+
			"The user can run it in their own terminal in %s", text.Span(left))
	}
	return nil
}
