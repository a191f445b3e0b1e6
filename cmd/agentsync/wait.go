package main

import (
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"agentsync/internal/api"
	"agentsync/internal/client"
	"agentsync/internal/config"
	"agentsync/internal/model"
)

func init() { register(groupMessages, newWait) }

func newWait(a *app) *cobra.Command {
	var args api.WaitArgs
	var timeout string
	cmd := &cobra.Command{
		Use:   "wait WHAT [NAME]",
		Short: "Wait for a task, a session, a landing, a path or a reply",
		Long: `Return when something holds. Exit 1 on a timeout, or at once if it never can.

  task NAME    the task is done
  ready        a task of the queue can start
  idle REF     the session's turn has ended
  landed REF   the target branch has all of that work
  free PATH    nobody else claims the file, glob or FILE:SYMBOL
  reply ID     the message has an answer`,
		Example: "  agentsync wait task schema --timeout 30m\n  agentsync wait landed fix-tax && git rebase main",
		Args:    cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, words []string) error {
			args.What, args.Name = model.WaitKind(words[0]), optional(words[1:])
			if timeout != "" {
				limit, err := parseWait("--timeout", timeout)
				if err != nil {
					return err
				}
				args.Until = time.Now().Add(limit)
			}
			waited, settle, err := a.client.Wait(cmd.Context(), args)
			if err == nil {
				err = show(a, waited, a.page.Waited)
			}
			return endWait(waited, settle, err)
		},
		ValidArgsFunction: a.completeWait,
	}
	cmd.Flags().StringVar(&timeout, "timeout", "", "give up after this `DURATION`, such as 90s or 2h")
	cmd.Flags().BoolVar(&args.Notify, "notify", false, "return now; when it is over, a message wakes the session if it can be woken")
	a.refFlag(cmd, &args.Session, "session", "wait as this `REF`, a session on this host")
	return cmd
}

// parseWait also takes a bare number of seconds, as `inbox --wait` does.
func parseWait(flag, typed string) (time.Duration, error) {
	if _, err := strconv.ParseUint(typed, 10, 32); err == nil {
		typed += "s"
	}
	limit, err := config.ParseDuration(typed)
	if err != nil {
		return 0, api.Usagef("%s: %v", flag, err)
	}
	return limit, nil
}

func endWait(waited api.Waited, settle func(passedOn bool), err error) error {
	settle(err == nil)
	if err == nil && !waited.Done && !waited.Pending {
		return errReported
	}
	return err
}

// sendAndWait sends a message, says at once what to expect, and prints the answer.
func (a *app) sendAndWait(cmd *cobra.Command, args api.SendArgs, typedLimit string) error {
	limit, err := parseWait("--wait", typedLimit)
	if err != nil {
		return err
	}
	args.Asks = true
	sent, err := client.Call(cmd.Context(), a.client, api.Send, args)
	if err != nil {
		return err
	}
	early := a.page
	if a.json {
		early.Out = a.stderr
	}
	early.Sent(sent)
	waited, settle, err := a.client.AwaitAnswer(cmd.Context(), sent, args.From, limit)
	if err == nil {
		err = show(a, api.Answered{MessageList: sent, Waited: waited}, func(api.Answered) { a.page.Waited(waited) })
	}
	return endWait(waited, settle, err)
}

func (a *app) completeWait(cmd *cobra.Command, words []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var kinds []cobra.Completion
	switch model.WaitKind(optional(words)) {
	case model.WaitTask:
		return a.completeTasks(cmd, words, typed)
	case model.WaitIdle, model.WaitLanded:
		return a.completeRefs(cmd, nil, typed)
	case model.WaitFree:
		return nil, cobra.ShellCompDirectiveDefault
	case "":
		for _, kind := range model.WaitKinds() {
			kinds = append(kinds, string(kind))
		}
	default:
	}
	return kinds, cobra.ShellCompDirectiveNoFileComp
}
