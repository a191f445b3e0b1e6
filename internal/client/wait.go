package client

import (
	"context"
	"errors"
	"strings"
	"time"

	"agentsync/internal/api"
	"agentsync/internal/model"
)

// lostNode marks a failure by which the node stopped or died, so that a call which only reads can be made again.
type lostNode struct{ error }

func (l lostNode) Unwrap() error { return l.error }

// Wait is Fetch for api.Wait, and outlasts a restart of the node.
func (c Client) Wait(ctx context.Context, args api.WaitArgs) (api.Waited, func(passedOn bool), error) {
	if !args.Until.IsZero() { // the node ends the wait, unless it is stuck
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, args.Until.Add(silence))
		defer cancel()
	}
	for {
		waited, settle, err := Fetch(ctx, c, api.Wait, args)
		if _, lost := errors.AsType[lostNode](err); !lost || ctx.Err() != nil {
			return waited, settle, err
		}
		c.Notice = nil
		time.Sleep(100 * time.Millisecond) // a node that keeps dying must not make this spin
	}
}

// AwaitAnswer waits for the first reply to the messages that were just sent.
func (c Client) AwaitAnswer(
	ctx context.Context, sent api.MessageList, from string, limit time.Duration,
) (api.Waited, func(bool), error) {
	ids := model.Map(sent.Messages, func(m api.Mail) string { return m.ID })
	if len(ids) == 0 {
		return api.Waited{Reason: "no recipient is known until the hub is back"}, func(bool) {}, nil
	}
	c.Notice = nil // the sending has given them
	return c.Wait(ctx, api.WaitArgs{What: model.WaitReply, Name: strings.Join(ids, ","), Session: from, Until: time.Now().Add(limit)})
}
