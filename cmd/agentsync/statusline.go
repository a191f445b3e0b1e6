package main

import (
	"cmp"
	"context"
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"agentsync/internal/api"
	"agentsync/internal/client"
	"agentsync/internal/text"
)

func init() { register(groupLook, newStatusLine) }

// statusInput is what an agent may give its status line's command.
type statusInput struct {
	Session string `json:"session_id"`
	Cwd     string `json:"cwd"`
}

func newStatusLine(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "statusline",
		Short: "Print peers, conflicts and unread messages in one line",
		Long: `Print peers, conflicts and unread messages in one line, for an agent's status
line, tmux or a shell prompt. With nothing to say, or on trouble, it prints nothing.`,
		Example: "  agentsync statusline",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, cancel := context.WithTimeout(cmd.Context(), 2*time.Second)
			defer cancel()
			input := a.readStatusInput(ctx)
			a.client.Cwd, a.client.Notice, a.client.Progress = cmp.Or(input.Cwd, a.client.Cwd), nil, nil
			counts, err := client.Call(ctx, a.client, api.Glance, api.RefArgs{Ref: input.Session})
			if err != nil && a.json {
				return err
			}
			return show(a, counts, a.printCounts)
		},
	}
}

// readStatusInput does not wait for an input that nobody writes to.
func (a *app) readStatusInput(ctx context.Context) statusInput {
	if isTerminal(a.stdin) {
		return statusInput{}
	}
	ctx, cancel := context.WithTimeout(ctx, 100*time.Millisecond)
	defer cancel()
	input, _ := untilInterrupted(ctx, func() (input statusInput, err error) {
		err = json.NewDecoder(a.stdin).Decode(&input)
		return input, err
	})
	return input
}

func (a *app) printCounts(counts api.Counts) {
	var parts []string
	if counts.Peers > 0 {
		parts = append(parts, text.Count(counts.Peers, "peer"))
	}
	if counts.Conflicts > 0 {
		parts = append(parts, text.Count(counts.Conflicts, "conflict"))
	}
	if counts.Unread > 0 {
		parts = append(parts, strconv.Itoa(counts.Unread)+" unread")
	}
	if counts.ForUser > 0 {
		parts = append(parts, strconv.Itoa(counts.ForUser)+" for you")
	}
	if len(parts) > 0 {
		a.page.Printf("%s", strings.Join(parts, " · "))
	}
}
