package bus

import (
	"context"
	"errors"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"agentsync/bus/protocol"
)

// write runs a write to the store. No caller can cancel it, since an abandoned
// write may still land. Once one has failed, all are refused for the same cause.
func (l *Local) write(attempt func(context.Context) error) error {
	if l.writable.Err() == nil {
		err := attempt(l.writable)
		if err == nil || errors.Is(err, nats.ErrMaxPayload) {
			return err
		}
		l.failWrites(err)
	}
	return context.Cause(l.writable)
}

func (l *Local) put(message *nats.Msg) error {
	return l.write(func(ctx context.Context) error {
		ack, err := l.js.PublishMsg(ctx, message)
		if kept, found := l.tails.Load(message.Subject); found && err == nil {
			kept.(*tail).add(protocol.Stored{Subject: message.Subject, Body: message.Data, Position: ack.Sequence})
		}
		return err
	})
}

// NeedsReopening reports whether a write has failed. After a full disk the
// server refuses the stream for good, and a write that timed out may have
// landed unseen; opening the store again mends both.
func (l *Local) NeedsReopening() bool { return l.writable.Err() != nil }

// publish writes to one of the hub's logs, and waits a while for one that the hub is rewriting.
func (h *hubLink) publish(
	ctx context.Context, message *nats.Msg, options ...jetstream.PublishOpt,
) (*jetstream.PubAck, error) {
	return protocol.WhenThere(ctx, func() (*jetstream.PubAck, error) {
		return h.js.PublishMsg(ctx, message, options...)
	})
}
