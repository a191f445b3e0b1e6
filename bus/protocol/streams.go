package protocol

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"agentsync/internal/model"
)

// errNoConsumers is how a stream that is not yet whole refuses a consumer: by a limit that none meets.
var errNoConsumers = &jetstream.APIError{ErrorCode: 10153}

// isAway reports whether a call failed as calls do while their stream is rewritten.
func isAway(err error) bool {
	return errors.Is(err, jetstream.ErrStreamNotFound) || errors.Is(err, jetstream.ErrNoStreamResponse) ||
		errors.Is(err, nats.ErrNoResponders) || errors.Is(err, errNoConsumers)
}

// WhenThere makes a call, and repeats it for a few seconds while its stream is being rewritten.
func WhenThere[T any](ctx context.Context, call func() (T, error)) (T, error) {
	const timeout, pause = 5 * time.Second, 20 * time.Millisecond
	for deadline := time.Now().Add(timeout); ; time.Sleep(pause) {
		if result, err := call(); !isAway(err) || ctx.Err() != nil || time.Now().After(deadline) {
			return result, err
		}
	}
}

func fetch(ctx context.Context, get func() (*jetstream.RawStreamMsg, error)) (Stored, error) {
	message, err := WhenThere(ctx, get)
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return Stored{}, nil
	} else if err != nil {
		return Stored{}, err
	}
	return Stored{Subject: message.Subject, Header: message.Header, Body: message.Data, Position: message.Sequence, Time: message.Time}, nil
}

// Next returns the first message on some subjects from a position on. Its
// Position is 0 if there is none.
func Next(ctx context.Context, stream jetstream.Stream, subjects string, from uint64) (Stored, error) {
	return fetch(ctx, func() (*jetstream.RawStreamMsg, error) {
		return stream.GetMsg(ctx, max(from, 1), jetstream.WithGetMsgSubject(subjects))
	})
}

// Latest is Next for the last message.
func Latest(ctx context.Context, stream jetstream.Stream, subjects string) (Stored, error) {
	return fetch(ctx, func() (*jetstream.RawStreamMsg, error) { return stream.GetLastMsgForSubject(ctx, subjects) })
}

// Walk visits the messages on some subjects from a position on, skipping those that hold no facts.
func Walk(ctx context.Context, stream jetstream.Stream, subjects string, from uint64, visit func(Stored, []model.Fact) error) error {
	for {
		message, err := Next(ctx, stream, subjects, from)
		if err != nil || message.Position == 0 {
			return err
		}
		if facts, err := Decode(message.Body); err == nil {
			if err := visit(message, facts); err != nil {
				return err
			}
		}
		from = message.Position + 1
	}
}

// Reading says what Consume reads.
type Reading struct {
	Lane     model.Lane
	Stream   string // a stream that is no lane's
	Subjects string
	From     uint64    // a position; or
	Since    time.Time // a time; with neither, all that is kept
	// CaughtUp is called whenever nothing more is stored, and says whether to
	// wait for more. Without it the reading ends there.
	CaughtUp func() (goOn bool)
}

func (r Reading) config() jetstream.OrderedConsumerConfig {
	config := jetstream.OrderedConsumerConfig{
		FilterSubjects:    []string{r.Subjects},
		InactiveThreshold: 30 * time.Second,
		MaxResetAttempts:  2,
	}
	if r.From > 0 {
		config.DeliverPolicy, config.OptStartSeq = jetstream.DeliverByStartSequencePolicy, r.From
	} else if !r.Since.IsZero() {
		config.DeliverPolicy, config.OptStartTime = jetstream.DeliverByStartTimePolicy, &r.Since
	}
	return config
}

// errStalled means that messages are due, and do not come.
var errStalled = errors.New("the consumer has stalled")

// Consume passes a stream's messages to each, in order.
func Consume(ctx context.Context, js jetstream.JetStream, reading Reading, each func(Stored) error) error {
	// A cluster drops a new consumer's first pull, or its answer, until every server knows the routes.
	// The client would notice only when the pull expires, so reading goes on with another consumer.
	for maxWaits := 3; ; maxWaits *= 2 {
		err := consume(ctx, js, reading, maxWaits, func(message Stored) error {
			reading.From = message.Position + 1
			return each(message)
		})
		if !errors.Is(err, errStalled) {
			return err
		}
	}
}

// consume gives up once a message that is due has been waited for so many times in a row.
func consume(ctx context.Context, js jetstream.JetStream, reading Reading, maxWaits int, each func(Stored) error) error {
	goOn := func() bool { return reading.CaughtUp != nil && reading.CaughtUp() }
	stream := cmp.Or(reading.Stream, StreamName(reading.Lane))
	consumer, err := WhenThere(ctx, func() (jetstream.Consumer, error) {
		return js.OrderedConsumer(ctx, stream, reading.config())
	})
	if err != nil {
		return err
	}
	name := consumer.CachedInfo().Name
	defer func() {
		// The server would remove it too, but a busy node makes many.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 200*time.Millisecond)
		defer cancel()
		if js.Conn().IsConnected() {
			_ = js.DeleteConsumer(ctx, stream, name)
		}
	}()
	if consumer.CachedInfo().NumPending == 0 && !goOn() {
		return nil
	}
	// The heartbeat is how a reader learns that the server with its consumer has died.
	// With a limit on bytes alone, the client would make room for a million messages: 8 MB.
	messages, err := consumer.Messages(jetstream.PullMaxMessagesWithBytesLimit(500, 4<<20), jetstream.PullHeartbeat(3*time.Second))
	if err != nil {
		return err
	}
	defer messages.Stop()
	for behind, taken, waits := consumer.CachedInfo().NumPending > 0, uint64(0), 0; ; {
		message, err := nextMessage(ctx, messages, behind)
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case behind && errors.Is(err, context.DeadlineExceeded):
			// What was due may have been purged or have expired, and then no message says that it was the last.
			info, err := consumer.Info(ctx)
			drained := err == nil && info.NumPending == 0 && slices.Contains([]uint64{0, taken}, info.Delivered.Consumer)
			behind, waits = !drained, waits+1
			if drained && !goOn() {
				return nil
			} else if behind && waits >= maxWaits {
				return errStalled
			}
			continue
		case isAway(err):
			return errStalled // another consumer waits for the stream
		case err != nil:
			return err
		}
		meta, err := message.Metadata()
		if err != nil {
			return err
		}
		behind, taken, waits = meta.NumPending > 0, meta.Sequence.Consumer, 0
		stored := Stored{
			Subject:  message.Subject(),
			Header:   message.Headers(),
			Body:     message.Data(),
			Position: meta.Sequence.Stream,
			Time:     meta.Timestamp,
		}
		if err := each(stored); err != nil || !behind && !goOn() {
			return err
		}
	}
}

// nextMessage waits only a moment for a message that is due.
func nextMessage(ctx context.Context, messages jetstream.MessagesContext, due bool) (jetstream.Msg, error) {
	if due {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, 250*time.Millisecond)
		defer cancel()
	}
	return messages.Next(jetstream.NextContext(ctx))
}
