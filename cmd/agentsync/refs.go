package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"agentsync/adapters"
	"agentsync/adapters/registry"
	"agentsync/internal/api"
	"agentsync/internal/client"
	"agentsync/internal/model"
	"agentsync/internal/render"
	"agentsync/internal/text"
)

// withRef makes the RunE of a command that needs a session. If it was given none
// and there are several, a person picks one.
func (a *app) withRef(do func(cmd *cobra.Command, ref string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, words []string) error {
		ref := optional(words)
		err := do(cmd, ref)
		if ref != "" || err == nil || !strings.HasPrefix(err.Error(), api.WhichSession) || !a.interactive() {
			return err
		}
		listing, err := client.Call(cmd.Context(), a.client, api.List, api.ListArgs{})
		if err != nil {
			return err
		}
		render.Page{Out: a.stderr, Width: a.page.Width, Colour: a.page.Colour}.Listing(listing, "")
		answer, err := a.ask(cmd, fmt.Sprintf("Which session? [1-%d]", len(listing.Sessions)))
		if err != nil {
			return err
		}
		if row, _ := strconv.Atoi(answer); row >= 1 && row <= len(listing.Sessions) {
			return do(cmd, listing.Sessions[row-1].Ref)
		}
		return errors.New("no session was picked")
	}
}

// completeRefs offers the project's sessions, and then their branches and owners.
func (a *app) completeRefs(cmd *cobra.Command, _ []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var refs []cobra.Completion
	if a.connect() == nil {
		a.client.Notice, a.client.Progress = nil, nil
		listing, _ := client.Call(cmd.Context(), a.client, api.List, api.ListArgs{Limit: 100, Unnumbered: true})
		var branches, owners []cobra.Completion
		for _, session := range listing.Sessions {
			refs = append(refs, cobra.CompletionWithDesc(text.Line(session.Ref, 300), text.Line(session.About(), 50)))
			if session.Branch != "" && time.Since(session.Updated) < model.Recent {
				branches = model.Union(branches, cobra.CompletionWithDesc(text.Line(session.Branch, 300), "branch"))
			}
			owners = model.Union(owners, cobra.CompletionWithDesc(text.Line(session.Owner, 300), "owner"))
		}
		refs = slices.Concat(refs, branches, owners)
	}
	return refs, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}

// refFlag adds a flag that takes a session.
func (a *app) refFlag(cmd *cobra.Command, target *string, name, usage string) {
	cmd.Flags().StringVar(target, name, "", usage)
	_ = cmd.RegisterFlagCompletionFunc(name, a.completeRefs) // fails only for a flag that does not exist
}

func completeAgents(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var names []cobra.Completion
	for _, adapter := range registry.All(adapters.Env{}) {
		names = append(names, cobra.CompletionWithDesc(adapter.Info().Name, adapter.Info().Title))
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

func completeFlag(cmd *cobra.Command, name string, choices ...string) {
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp))
}
