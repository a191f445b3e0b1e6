package main

import (
	"fmt"
	"log/slog"
	"time"

	"github.com/spf13/cobra"

	"agentsync/bus/hub"
	"agentsync/bus/protocol"
	"agentsync/internal/api"
	"agentsync/internal/client"
	"agentsync/internal/config"
	"agentsync/internal/model"
	"agentsync/internal/safewrite"
	"agentsync/internal/text"
)

func init() { register(groupTeams, newHub, newInvite, newRevoke) }

func (a *app) hubDir() string { return a.client.Home.File(hub.Folder) }

// tellHubDamage says what the hub on this machine has lately found damaged or lost.
func (a *app) tellHubDamage() {
	for _, found := range safewrite.FindDamage(a.hubDir()) {
		if found.Recent {
			a.notice(found.Notice(hub.AfterDamage))
		}
	}
}

func spanFlag(cmd *cobra.Command, span *time.Duration, name string, byDefault time.Duration, usage string) {
	cmd.Flags().Func(name, fmt.Sprintf("%s (default %s)", usage, text.Span(byDefault)), func(value string) (err error) {
		*span, err = config.ParseDuration(value)
		return err
	})
}

func newHub(a *app) *cobra.Command {
	const leastMegabytes = 16
	var options hub.Options
	cmd := &cobra.Command{
		Use:     "hub",
		Short:   "Run a team's hub in the foreground",
		Long:    "Run a NATS server with TLS, which admits only the hosts that `agentsync invite` has invited.",
		Example: "  agentsync hub --advertise hub.example --health 127.0.0.1:7423",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if options.Megabytes < leastMegabytes {
				return api.Usagef("--max-megabytes must be %d or more", leastMegabytes)
			}
			if err := api.CheckLevel(options.MaxLevel); err != nil {
				return err
			}
			options.Dir, options.Log = a.hubDir(), slog.New(slog.NewTextHandler(a.stderr, nil))
			return hub.Serve(cmd.Context(), options, func(address string) error {
				a.tellHubDamage()
				return show(a, map[string]string{"address": address, "dir": options.Dir}, func(map[string]string) {
					a.page.Printf("The hub is running, with its files in %s.", options.Dir)
					a.page.Printf("Hosts will reach it at %s; --advertise changes that.", address)
					a.page.Printf("Next, on this machine: agentsync invite NAME")
				})
			})
		},
	}
	cmd.Flags().StringVar(&options.Listen, "listen", ":7422", "listen on this `ADDR`")
	cmd.Flags().
		StringVar(&options.Advertise, "advertise", "", "the `HOST[:PORT]` that tokens carry (default: the address listened on, or this machine's name)")
	cmd.Flags().StringVar(&options.Health, "health", "", "serve /healthz over plain HTTP on this `ADDR`")
	cmd.Flags().Int64Var(&options.Megabytes, "max-megabytes", hub.DefaultMegabytes, "use at most `N` megabytes of disk")
	anyLevelFlag(cmd, &options.MaxLevel, "max-level", "the highest `LEVEL` that members may share at; code needs transcripts")
	spanFlag(cmd, &options.EventsKept, "keep-events", model.EventsKept, "keep the timeline for this `DURATION`")
	spanFlag(cmd, &options.RecordsKept, "keep-records", model.RecordsKept, "keep messages and claims for this `DURATION`")
	spanFlag(cmd, &options.AgeOut, "age-out", hub.DefaultAgeOut, "forget a host of a reusable invite that is away for this `DURATION`")
	return cmd
}

// askHub asks as the operator on the hub's own machine, and elsewhere as this host.
func askHub[A, R any](a *app, cmd *cobra.Command, op api.Op[A, R], verb protocol.Verb[A, R], args A) (R, error) {
	if !hub.IsHome(a.hubDir()) {
		return client.Call(cmd.Context(), a.client, op, args)
	}
	defer a.tellHubDamage()
	return hub.Operate(cmd.Context(), a.hubDir(), verb, args)
}

func newInvite(a *app) *cobra.Command {
	var request api.InviteArgs
	var list bool
	var cancel protocol.CancelRequest
	cmd := &cobra.Command{
		Use:   "invite [NAME]",
		Short: "Print a token by which a host joins the hub",
		Long: `On the hub's machine, invite the person NAME. On a host that has joined, and
without NAME, invite a further host of your own, which also gets into your sealed
projects and is given your --own-level. A reusable token of yours opens only the
project that you are in, unless you add --all-projects.`,
		Example: "  agentsync invite alice\n  agentsync invite ci --reusable --expires 30d",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, name []string) error {
			request.Owner = optional(name)
			switch {
			case list:
				return a.listInvites(cmd, request.Owner)
			case cmd.Flags().Changed("cancel") && request.Owner != "":
				return api.UsageError("--cancel takes an invite's id, and no NAME")
			case cmd.Flags().Changed("cancel"):
				return a.cancelInvite(cmd, cancel)
			case request.AllProjects && !request.Reusable:
				return api.UsageError("--all-projects is for --reusable; a token for one host of yours already covers all")
			}
			if err := a.requirePerson(cmd); err != nil {
				return err
			}
			invitation, err := a.invite(cmd, request)
			if err != nil && request.Owner == "" && hub.IsHome(a.hubDir()) && !a.hasJoined(cmd) {
				return api.UsageError("name the person to invite: agentsync invite NAME")
			} else if err != nil {
				return err
			}
			return show(a, invitation, a.printInvitation)
		},
	}
	cmd.Flags().BoolVar(&request.Reusable, "reusable", false, "admit any number of hosts, which age out: for containers and CI")
	spanFlag(cmd, &request.Lifetime, "expires", hub.DefaultLifetime, "the token is good for this `DURATION`")
	cmd.Flags().BoolVar(&list, "list", false, "list the open invites: on the hub's machine all, and elsewhere your own")
	cmd.Flags().BoolVar(&request.AllProjects, "all-projects", false,
		"with --reusable, open all your sealed projects and your --own-level, and not only this project")
	cmd.Flags().StringVar(&cancel.ID, "cancel", "", "end the open invite with this `ID`; the hosts that came by it stay")
	for _, term := range []string{"reusable", "expires", "all-projects"} {
		cmd.MarkFlagsMutuallyExclusive("list", "cancel", term)
	}
	return cmd
}

// invite asks as the operator for a person who is named on the hub's own machine, and otherwise as this host.
func (a *app) invite(cmd *cobra.Command, request api.InviteArgs) (protocol.Invitation, error) {
	switch {
	case request.Owner == "" || !hub.IsHome(a.hubDir()):
		return client.Call(cmd.Context(), a.client, api.Invite, request)
	case request.AllProjects:
		return protocol.Invitation{}, api.UsageError("the operator's token opens no sealed project; " +
			"--all-projects is for a member's")
	}
	defer a.tellHubDamage()
	return hub.Operate(cmd.Context(), a.hubDir(), protocol.Invite, request.InviteRequest)
}

func (a *app) hasJoined(cmd *cobra.Command) bool {
	team, err := client.Call(cmd.Context(), a.client, api.Hosts, api.None{})
	return err == nil && team.Hub != ""
}

func (a *app) cancelInvite(cmd *cobra.Command, request protocol.CancelRequest) error {
	cancelled, err := askHub(a, cmd, api.CancelInvite, protocol.Cancel, request)
	if err != nil {
		return err
	}
	return show(a, cancelled, a.page.Cancelled)
}

func (a *app) listInvites(cmd *cobra.Command, owner string) error {
	status, err := askHub(a, cmd, api.HubStatus, protocol.Status, struct{}{})
	if err != nil {
		return err
	}
	open := model.Filter(status.Invites, func(invite protocol.OpenInvite) bool { return owner == "" || invite.Owner == owner })
	return show(a, map[string][]protocol.OpenInvite{"invites": open}, func(map[string][]protocol.OpenInvite) { a.page.Invites(open) })
}

// printInvitation leaves the token alone on standard output, for a script.
func (a *app) printInvitation(invitation protocol.Invitation) {
	admits, use := "one host", "run `agentsync join TOKEN` there, in the repository to share"
	if invitation.Reusable {
		admits, use = "any number of hosts", "set it as AGENTSYNC_JOIN there"
	}
	fmt.Fprintln(a.stdout, invitation.Token)
	a.notice(fmt.Sprintf("for %s, this token admits %s of %s's to %s; keep it secret, and %s",
		text.Span(time.Until(invitation.Expires)), admits, invitation.Owner, invitation.Address, use))
	if invitation.Project != "" {
		a.notice(fmt.Sprintf("it is for %s, and opens no other sealed project", invitation.Project))
	}
}

func newRevoke(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "revoke NAME",
		Short: "Shut a person or a host out of the hub, at once",
		Long: `NAME is an owner, a host or a host's id. On the hub's machine it can be anyone's;
elsewhere, only your own.`,
		Example: "  agentsync revoke alice\n  agentsync revoke old-laptop",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, name []string) error {
			revoked, err := askHub(a, cmd, api.Revoke, protocol.Revoke, protocol.RevokeRequest{Name: name[0]})
			if err != nil {
				return err
			}
			return show(a, revoked, a.page.Revoked)
		},
	}
}
