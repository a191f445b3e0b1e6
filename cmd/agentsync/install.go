package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"agentsync/adapters/registry"
	"agentsync/bus/hub"
	"agentsync/internal/api"
	"agentsync/internal/client"
	"agentsync/internal/config"
	"agentsync/internal/git"
	"agentsync/internal/install"
	"agentsync/internal/safewrite"
	"agentsync/internal/team/sharing"
)

func init() { register(groupSetup, newInstall, newUninstall, newInit) }

func (a *app) installer() (install.Installer, error) {
	settings, err := config.Load(a.client.Home.Config)
	if err != nil {
		return install.Installer{}, err
	}
	vars := map[string]string{}
	for _, pair := range os.Environ() {
		name, value, _ := strings.Cut(pair, "=")
		vars[name] = value
	}
	if vars["AGENTSYNC_HOME"] != "" {
		vars["AGENTSYNC_HOME"] = a.client.Home.State
	}
	all, err := registry.For(registry.EnvOf(vars), settings)
	if err != nil {
		return install.Installer{}, err
	}
	installer := install.Installer{StateDir: a.client.Home.State, Vars: vars, Documents: install.Documents()}
	for _, agent := range all {
		installer.Adapters = append(installer.Adapters, agent.Adapter)
	}
	if installer.Guard, err = registry.Guard(registry.EnvOf(vars), settings); err != nil {
		return installer, err
	}
	running, err := install.RunningProgram(a.client.Home.Programs)
	installer.Binary = running.LastingPath()
	return installer, err
}

// lastingProgram returns the path that hooks are to run, and makes sure that it is there.
func (a *app) lastingProgram() (string, error) {
	running, err := install.RunningProgram(a.client.Home.Programs)
	if err != nil {
		return "", err
	}
	if install.TenureOf(running.Path) == install.Temporary {
		a.notice("this is a one-off run, as by npx or `go run`. Hooks get a copy of the program, but until you install " +
			"agentsync for good, the command is not on your PATH and no upgrade reaches them")
	}
	guard, err := registry.Guard(registry.EnvOf(a.client.Vars), config.Default())
	if err != nil {
		return "", err
	}
	return running.LastingPath(), running.Keep(guard)
}

// refreshCopy lets an upgrade reach the copy of the program that hooks may run.
func (a *app) refreshCopy() {
	running, err := install.RunningProgram(a.client.Home.Programs)
	if err == nil {
		err = running.Refresh(&safewrite.Guard{}) // its folder passed the guard when it was made
	}
	if err != nil {
		a.notice("hooks still run an earlier version: " + err.Error())
	}
}

// wire installs or uninstalls, and prints what it did.
func (a *app) wire(options install.Options, undo bool) error {
	installer, err := a.installer()
	if err != nil {
		return err
	}
	change := installer.Install
	if undo {
		change = installer.Uninstall
	} else if options.Project == "" && !options.DryRun {
		if _, err := a.lastingProgram(); err != nil {
			return err
		}
	}
	result, err := change(options)
	if errors.Is(err, install.ErrUnknownAgent) {
		return api.UsageError(err.Error())
	} else if err != nil {
		return err
	}
	asText := func(result install.Report) { a.page.Printf("%s", strings.TrimRight(result.String(), "\n")) }
	return showAndFail(a, result, asText, result.Failed())
}

func wiringFlags(cmd *cobra.Command, options *install.Options) {
	cmd.Flags().StringSliceVar(&options.Agents, "agent", nil, "only this `AGENT`; may be repeated")
	cmd.Flags().BoolVar(&options.DryRun, "dry-run", false, "show the changes, and make none")
	_ = cmd.RegisterFlagCompletionFunc("agent", completeAgents)
}

func newInstall(a *app) *cobra.Command {
	var options install.Options
	cmd := &cobra.Command{
		Use:     "install",
		Short:   "Wire agentsync into the agents on this machine",
		Long:    "Register the MCP server, hooks and a short block of rules in each agent's\nuser-level settings. No repository is touched.",
		Example: "  agentsync install --dry-run\n  agentsync install --approve",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !cmd.Flags().Changed("approve") && !options.DryRun && a.interactive() {
				options.Approve = a.offerApproval(cmd, options.Agents)
			}
			if err := cmd.Context().Err(); err != nil {
				return err
			}
			return a.wire(options, false)
		},
	}
	wiringFlags(cmd, &options)
	cmd.Flags().BoolVar(&options.Approve, "approve", false, "let agents call agentsync's tools without asking, but for take_changes")
	cmd.Flags().BoolVar(&options.StatusLine, "statusline", false, "set a status line where you have none")
	return cmd
}

// offerApproval asks only if an agent has something to approve.
func (a *app) offerApproval(cmd *cobra.Command, agents []string) bool {
	installer, err := a.installer()
	if err != nil {
		return false // the install reports it
	}
	unapproved := installer.Unapproved(agents)
	return len(unapproved) > 0 && a.confirm(cmd, install.Explain(unapproved)+
		"\ntake_changes will still ask. try_merge runs your check, if you save one.\nApprove the tools that change no file of yours?")
}

func newUninstall(a *app) *cobra.Command {
	var options install.Options
	var purge, yes, force bool
	cmd := &cobra.Command{
		Use:     "uninstall",
		Short:   "Undo `install`",
		Example: "  agentsync uninstall\n  agentsync uninstall --purge",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if purge && options.DryRun {
				a.notice("--purge would leave this host's hub, if it has one, and delete agentsync's own data in " + a.client.Home.State)
			}
			if purge = purge && !options.DryRun; purge && !yes {
				if !a.interactive() {
					return api.UsageError("--purge deletes notes, tasks and messages: add --yes, or run it on a terminal")
				}
				question := "Also delete all notes, tasks, messages and settings in " + a.client.Home.State
				if a.mayBeInTeam() {
					question += ", leave your team if you are in one, and erase there the notes and tasks that this host shared"
				}
				if !a.confirm(cmd, question+"?") {
					return errors.New("nothing was changed")
				}
			}
			if err := a.wire(options, true); err != nil || !purge {
				return err
			}
			if err := a.leaveForGood(cmd); err != nil && !force {
				return fmt.Errorf("no data was deleted: %w. Purge again once the hub is back, or add --force if it is gone for good", err)
			} else if err != nil {
				a.notice("this host may still be a member of its hub, with its open invites, until somebody runs `agentsync revoke` for it")
			}
			ctx, copied := cmd.Context(), install.Program{Dir: a.client.Home.Programs}
			err := errors.Join(a.client.StopNode(ctx), copied.Remove(&safewrite.Guard{}), a.client.Purge(ctx))
			if err != nil {
				return err
			}
			a.notice("deleted agentsync's own data in " + a.client.Home.State)
			return nil
		},
	}
	wiringFlags(cmd, &options)
	cmd.Flags().BoolVar(&purge, "purge", false, "also delete agentsync's own data, after asking")
	cmd.Flags().BoolVar(&yes, "yes", false, "do not ask")
	cmd.Flags().BoolVar(&force, "force", false, "purge even if the hub cannot be told that this host leaves")
	cmd.MarkFlagsMutuallyExclusive("purge", "agent")
	return cmd
}

// leaveForGood withdraws what this host has shared, which nobody can do once its key is deleted.
func (a *app) leaveForGood(cmd *cobra.Command) error {
	if !a.mayBeInTeam() || hub.IsRunning(a.hubDir()) { // then the purge is refused
		return nil
	}
	left, err := client.Call(cmd.Context(), a.client, api.Leave, api.None{})
	if err == nil && left.Unheard {
		err = errors.New("only this host's key can tell its hub that it has left")
	}
	return err
}

func (a *app) mayBeInTeam() bool { return git.Exists(a.client.Home.File(sharing.File)) }

// wireProject is wire for the settings inside the current repository.
func (a *app) wireProject(options install.Options, undo bool) error {
	place, err := a.place()
	if options.Project = place.Root; err != nil {
		return err
	}
	return a.wire(options, undo)
}

// place is the repository that a command which writes to one acts on.
func (a *app) place() (git.Place, error) {
	dir := cmp.Or(a.project, a.client.Cwd)
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return git.Place{}, fmt.Errorf("--project must be a folder here, and %q is none", dir)
	}
	return git.Locate(dir), nil
}
