package main

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"agentsync/internal/api"
)

func init() { register(groupMessages, newSend, newInbox) }

func newSend(a *app) *cobra.Command {
	var args api.SendArgs
	var wait string
	cmd := &cobra.Command{
		Use:   "send TEXT",
		Short: "Write to one session, or to every live one",
		Long:  "Write to one session, or to every other live session of the project.\nA TEXT of - is read from standard input.",
		Example: "  agentsync send 'main is frozen until 15:00'\n  agentsync send --to 2 --wake 'the migration has landed'\n" +
			"  agentsync send --to 2 --wait 5m 'may I rename Cart.Total?'",
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, words []string) error {
			if args.Text = strings.Join(words, " "); args.Text == "-" {
				piped, err := readAll(cmd.Context(), a.stdin, api.MaxMessage+1)
				if err != nil {
					return err
				} else if len(piped) > api.MaxMessage {
					return fmt.Errorf("the message is over the limit of %d bytes; put it in a file and send the path", api.MaxMessage)
				}
				args.Text = string(piped)
			}
			if !utf8.ValidString(args.Text) {
				return errors.New("the message is not UTF-8 text")
			}
			if wait != "" {
				return a.sendAndWait(cmd, args, wait)
			}
			return report(a, cmd, api.Send, args, a.page.Sent)
		},
	}
	a.refFlag(cmd, &args.To, "to", "the recipient's `REF`, or user for your own person")
	a.refFlag(cmd, &args.From, "from", "send as this `REF`, a session on this host")
	cmd.Flags().StringVar(&args.ReplyTo, "reply-to", "", "answer the message with this `ID`")
	cmd.Flags().BoolVar(&args.Wake, "wake", false, "start a turn if the recipient is idle")
	cmd.Flags().StringVar(&wait, "wait", "", "wake the recipient if it can be, and wait up to this `DURATION` for its answer")
	return cmd
}

func newInbox(a *app) *cobra.Command {
	var args api.InboxArgs
	var approve string
	cmd := &cobra.Command{
		Use:     "inbox",
		Short:   "Show messages, and how far each has come",
		Long:    "Show the project's messages, or one session's. Looking does not mark a\nsession's messages read, unless that session is the one who looks.",
		Example: "  agentsync inbox\n  agentsync inbox --session 2 --unread",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if approve != "" {
				return report(a, cmd, api.Approve, api.ApproveArgs{ID: approve}, a.page.Sent)
			}
			return report(a, cmd, api.Inbox, args, a.page.Messages)
		},
	}
	a.refFlag(cmd, &args.Session, "session", "the messages for this `REF`")
	cmd.Flags().BoolVar(&args.Unread, "unread", false, "only those not yet delivered")
	cmd.Flags().BoolVar(&args.Sent, "sent", false, "those from the session, or from you")
	cmd.Flags().IntVar(&args.WaitSeconds, "wait", 0, "wait up to `SECONDS` for an unread one")
	cmd.Flags().StringVar(&approve, "approve", "", "release the held message with this `ID`")
	return cmd
}
