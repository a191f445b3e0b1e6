package main

import (
	"context"
	"fmt"
	"runtime"
	"time"

	"github.com/spf13/cobra"

	"agentsync/internal/api"
	"agentsync/internal/client"
	"agentsync/internal/git"
	"agentsync/internal/install"
	"agentsync/internal/safewrite"
	"agentsync/internal/text"
)

func init() { register(groupConflicts, newGuard) }

type guardState struct {
	Installed bool   `json:"installed"`
	Hook      string `json:"hook"`
}

func newGuard(a *app) *cobra.Command {
	change := func(use, short string, install bool) *cobra.Command {
		return &cobra.Command{
			Use: use, Short: short, Example: "  agentsync guard " + use, Args: cobra.NoArgs,
			RunE: func(cmd *cobra.Command, _ []string) error { return a.setGuard(cmd.Context(), install) },
		}
	}
	return parent(&cobra.Command{
		Use:     "guard",
		Short:   "Check each commit for others' claims and uncommitted lines",
		Example: "  agentsync guard install",
	}, change("install", "Add the check to this repository's pre-commit hook", true), change("uninstall", "Take it out again", false), &cobra.Command{
		Use:     "check",
		Short:   "Check what is staged; on any trouble, let the commit through",
		Example: "  agentsync guard check",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.checkCommit(cmd.Context()) },
	})
}

func (a *app) setGuard(ctx context.Context, on bool) error {
	place, err := a.place()
	if err != nil {
		return err
	}
	hook, err := install.FindPreCommit(ctx, place, &safewrite.Guard{})
	if err != nil {
		return err
	}
	outcome, program := "The guard is in %s.", ""
	if !on {
		outcome = "The guard is not in %s."
		_, err = hook.Uninstall()
	} else if program, err = a.lastingProgram(); err == nil {
		err = hook.Install(runtime.GOOS, program)
	}
	if err != nil {
		return err
	}
	if on && hook.Shared {
		a.notice("husky's hook is the team's: the line does nothing where agentsync is not on PATH")
	}
	return show(a, guardState{on, hook.Path}, func(guardState) { a.page.Printf(outcome, hook.Path) })
}

func (a *app) checkCommit(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	var found api.Objections
	// A hook's variables name the index that `git commit -a` or `git commit FILE` has made.
	staged, err := git.Staged(ctx, git.Runner{Environment: git.Inherited})
	if a.client.NoStart = true; err == nil {
		found, err = client.Call(ctx, a.client, api.CheckCommit, api.CommitArgs{Staged: staged})
	}
	if err != nil {
		a.notice("agentsync did not check this commit: " + err.Error())
		return nil
	}
	for _, objection := range found.Objections {
		fmt.Fprintln(a.stderr, "agentsync:", text.Line(objection, 500))
	}
	if len(found.Objections) == 0 {
		return nil
	}
	fmt.Fprintln(a.stderr, "Unstage those changes, or commit anyway with --no-verify.")
	return errReported
}
