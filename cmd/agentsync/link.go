package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"agentsync/internal/api"
	"agentsync/internal/client"
	"agentsync/internal/team"
)

func init() { register(groupTeams, newLink) }

func newLink(a *app) *cobra.Command {
	var args api.LinkArgs
	var ssh string
	var remove, yes, accept, carry bool
	cmd := &cobra.Command{
		Use:   "link SSH-HOST",
		Short: "Connect to another machine of yours over ssh, with no hub",
		Long: `Carry the bus over ssh, and share the project that you are in at both ends. No
port is opened. ssh must log in without a prompt, and agentsync must be
installed there. The link comes back by itself whenever this host's node runs.`,
		Example: "  agentsync link devbox\n  agentsync link me@devbox --ssh 'ssh -p 2222' --program '~/bin/agentsync'",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, host []string) (err error) {
			switch args.Host = optional(host); {
			case accept:
				return a.acceptLink(cmd)
			case carry:
				return a.carryLink(cmd)
			case args.Host == "" || args.Host[0] == '-':
				return api.UsageError("link needs a host, as you would give it to ssh")
			case remove:
				return report(a, cmd, api.Unlink, args, a.page.Membership)
			}
			if err := a.requirePerson(cmd); err != nil {
				return err
			}
			if args.SSH, err = sshCommand(ssh); err != nil {
				return err
			} else if err := a.consent(cmd, api.ShareArgs{Level: args.Level}, yes); err != nil {
				return err
			}
			args.Agent = os.Getenv("SSH_AUTH_SOCK")
			_, err = share(a, cmd, api.Link, args, !yes && a.interactive(), a.page.Team)
			return err
		},
	}
	levelFlag(cmd, &args.Level)
	cmd.Flags().StringVar(&ssh, "ssh", "ssh", "the ssh `COMMAND`, with its options")
	cmd.Flags().StringVar(&args.Program, "program", "agentsync", "the `PATH` of agentsync there")
	cmd.Flags().BoolVar(&remove, "remove", false, "end the link to this host")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask before sharing")
	cmd.Flags().BoolVar(&accept, "accept", false, "at the far end: take the offer on standard input; ssh runs this")
	cmd.Flags().BoolVar(&carry, "carry", false, "at the far end: carry the bus on standard input and output; ssh runs this")
	cmd.Flags().Lookup("accept").Hidden, cmd.Flags().Lookup("carry").Hidden = true, true
	return cmd
}

// sshCommand finds the program here, since the node may have another PATH.
func sshCommand(line string) (words []string, err error) {
	if words = strings.Fields(line); len(words) == 0 {
		return nil, api.UsageError("--ssh needs a command")
	} else if words[0], err = exec.LookPath(words[0]); err == nil {
		words[0], err = filepath.Abs(words[0])
	}
	return words, err
}

func (a *app) acceptLink(cmd *cobra.Command) error {
	if err := a.requirePerson(cmd); err != nil {
		return err
	}
	fmt.Fprint(a.stdout, team.LinkGreeting)
	var offer api.LinkOffer
	if err := json.NewDecoder(a.stdin).Decode(&offer); err != nil {
		return fmt.Errorf("read the offer: %w", err)
	}
	found, err := client.Call(cmd.Context(), a.client, api.AcceptLink, offer)
	if err != nil {
		return err
	}
	return a.printJSON(found, "")
}

func (a *app) carryLink(cmd *cobra.Command) error {
	conn, err := a.client.Carry(cmd.Context())
	if err != nil {
		return err
	}
	defer conn.Close()
	fmt.Fprint(a.stdout, team.LinkGreeting)
	go func() { // ends with the process, as a read of standard input cannot be interrupted
		_, _ = io.Copy(conn, a.stdin)
		_ = conn.Close()
	}()
	_, _ = io.Copy(a.stdout, conn)
	return nil
}
