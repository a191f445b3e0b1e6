package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/spf13/cobra"

	"agentsync/bus/seal"
	"agentsync/internal/api"
	"agentsync/internal/client"
	"agentsync/internal/git"
	"agentsync/internal/text"
)

// rosterFile returns what the roster's file should hold in the caller's project, or "" if that has no roster.
func rosterFile(team api.Team) string {
	for _, share := range team.Shares {
		if share.Here && share.Roster != "" {
			return "# This project is sealed: agentsync sends nothing of it in plain text. The id of its roster:\n" + share.Roster + "\n"
		}
	}
	return ""
}

func writeRosterFile(place git.Place, content string) error {
	path := place.Abs(seal.RosterFile)
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) { // it might be a link
		return err
	}
	return os.WriteFile(path, []byte(content), 0o644)
}

// initRoster puts the id of a sealed project's roster into the work tree.
func (a *app) initRoster(cmd *cobra.Command, dryRun bool) error {
	place, err := a.place()
	if err != nil || !git.Exists(a.client.Home.File(seal.File)) { // then nothing is sealed, and no node is needed
		return err
	}
	team, err := client.Call(cmd.Context(), a.client, api.Hosts, api.None{})
	content := rosterFile(team)
	switch old, _ := os.ReadFile(place.Abs(seal.RosterFile)); {
	case err != nil || content == "" || string(old) == content:
		return err
	case dryRun:
		a.notice(seal.RosterFile + " would be written, since the project is sealed")
		return nil
	}
	a.notice("commit " + seal.RosterFile + ", so that every clone knows that the project is sealed")
	return writeRosterFile(place, content)
}

// offerRoster commits the roster's file of a project that has just been sealed, if its person is there to agree.
// A server can lose its rosters, and then only the repository can tell a newcomer of the seal.
func (a *app) offerRoster(cmd *cobra.Command, team api.Team, mayAsk bool) error {
	ctx, content := cmd.Context(), rosterFile(team)
	place, err := a.place()
	if err != nil || !place.InGit() {
		return err
	}
	// If git cannot tell, asking does no harm.
	committed, _ := place.Git(ctx, "cat-file", "blob", "HEAD:"+seal.RosterFile)
	if committed != "" && (content == "" || committed == content) {
		return nil
	}
	// A commit on no branch, or in the middle of a rebase or the like, would be lost or get in the way.
	branch, branchErr := place.Branch(ctx)
	operation, operationErr := place.Operation(ctx)
	mayCommit := mayAsk && content != "" && branch != "" && operation == "" && branchErr == nil && operationErr == nil
	question := "A clone that has " + seal.RosterFile + " never sends this project in plain text. Commit it on " + text.Line(branch, 80) + "?"
	if !mayCommit || !a.offer(cmd, question) {
		a.notice(seal.RosterReminder)
		return nil
	}
	// Variables may name the author, and signing may wait for the person. A hook could add or stash other files.
	here := git.Runner{Dir: place.Root, Environment: git.Inherited, Timeout: time.Hour, Settings: []string{"core.hooksPath=" + os.DevNull}}
	if err = writeRosterFile(place, content); err == nil {
		err = here.Run(ctx, "add", "--force", "--sparse", "--", seal.RosterFile)
	}
	if err != nil {
		return fmt.Errorf("the project is sealed, but %s could not be added: %w", seal.RosterFile, err)
	}
	if err := here.Run(ctx, "commit", "--quiet", "--only", "--message=Seal this project for agentsync", "--", seal.RosterFile); err != nil {
		return fmt.Errorf("the project is sealed and %s is staged, but you have to commit it: %w", seal.RosterFile, err)
	}
	a.notice("committed " + seal.RosterFile + " alone, without git's hooks; bring that commit to the main branch and push it")
	return nil
}
