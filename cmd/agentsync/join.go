package main

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"agentsync/bus/protocol"
	"agentsync/internal/api"
)

func init() { register(groupTeams, newJoin) }

func newJoin(a *app) *cobra.Command {
	var args api.JoinArgs
	var yes bool
	cmd := &cobra.Command{
		Use:   "join TOKEN|URL",
		Short: "Join a hub, and share the project that you are in",
		Long: `Join the hub that made a token, or a stock NATS server by its URLs, separated by
commas. With - the token or URL is read from standard input, and with no
argument from AGENTSYNC_JOIN; both keep it out of the list of processes.`,
		Example: "  agentsync join agentsync1_...\n  agentsync join tls://a.example:4222,tls://b.example:4222 --creds me.creds --level edits",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, target []string) (err error) {
			if err := a.requirePerson(cmd); err != nil {
				return err
			}
			if args.Target, err = a.joinTarget(cmd.Context(), optional(target)); err != nil {
				return err
			}
			for _, path := range []*string{&args.Login.Creds, &args.Login.NKey, &args.Login.CA, &args.Login.Cert, &args.Login.Key} {
				if *path != "" && !filepath.IsAbs(*path) { // the node runs in another folder
					*path = filepath.Join(a.client.Cwd, *path)
				}
			}
			if err := a.consent(cmd, api.ShareArgs{Level: args.Level, Sealed: args.Sealed}, yes); err != nil {
				return err
			}
			asked := !yes && a.interactive()
			team, err := share(a, cmd, api.Join, args, asked, a.page.Membership)
			if err != nil || !args.Sealed {
				return err
			}
			return a.offerRoster(cmd, team, asked)
		},
	}
	levelFlag(cmd, &args.Level)
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask before sharing")
	cmd.Flags().BoolVar(&args.Sealed, "sealed", false, "encrypt the project end to end, so that nothing of it leaves in plain text")
	cmd.Flags().StringVar(&args.Domain, "domain", "", "the JetStream `DOMAIN` of a stock server behind a leaf node")
	cmd.Flags().StringVar(&args.Login.Creds, "creds", "", "log in to a stock server with this credentials `FILE`")
	cmd.Flags().StringVar(&args.Login.NKey, "nkey", "", "log in to a stock server with the nkey seed in this `FILE`")
	cmd.Flags().StringVar(&args.Login.CA, "ca", "", "trust the certificate authority in this `FILE`")
	cmd.Flags().StringVar(&args.Login.Cert, "cert", "", "present the client certificate in this `FILE`")
	cmd.Flags().StringVar(&args.Login.Key, "key", "", "the `FILE` with that certificate's key")
	cmd.MarkFlagsRequiredTogether("cert", "key")
	cmd.MarkFlagsMutuallyExclusive("creds", "nkey")
	return cmd
}

func (a *app) joinTarget(ctx context.Context, typed string) (target string, err error) {
	if target = cmp.Or(typed, os.Getenv("AGENTSYNC_JOIN")); target == "" {
		return "", api.UsageError("join needs a token from `agentsync invite`, or a NATS server's URL")
	} else if target == "-" {
		var piped []byte
		piped, err = readAll(ctx, a.stdin, 64<<10)
		target = strings.TrimSpace(string(piped))
	}
	if err == nil && !strings.Contains(target, "://") { // a slip is worth hearing of before the question
		_, err = protocol.ParseToken(target)
	}
	return target, err
}
