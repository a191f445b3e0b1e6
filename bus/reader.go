package bus

import (
	"context"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"agentsync/internal/model"
)

// Reader reads a node's bus from another process.
type Reader struct{ js jetstream.JetStream }

// NewReader reads through a connection to a node's embedded server.
func NewReader(conn *nats.Conn) (Reader, error) {
	js, err := jetstream.New(conn)
	return Reader{js}, err
}

// Query selects facts.
type Query struct {
	Project string    // an id; empty for all
	Since   time.Time // when they reached the node; zero for all that is kept
	Follow  bool      // go on with new facts until the context ends
}

// Read passes on the facts of a lane, in the order in which the node got them.
func (r Reader) Read(ctx context.Context, lane model.Lane, query Query, each func([]model.Fact) error) error {
	config := jetstream.OrderedConsumerConfig{FilterSubjects: []string{projectSubjects(lane, query.Project)}}
	if !query.Since.IsZero() {
		config.DeliverPolicy, config.OptStartTime = jetstream.DeliverByStartTimePolicy, &query.Since
	}
	return consume(ctx, r.js, lane, config, func() bool { return query.Follow }, func(message jetstream.Msg, meta *jetstream.MsgMetadata) error {
		facts, err := decode(message.Data())
		if err != nil {
			return nil // not ours: a script may write through the listener
		}
		received, err := time.Parse(time.RFC3339Nano, message.Headers().Get(headerReceived))
		if err != nil {
			received = meta.Timestamp
		}
		return each(localise(facts, projectIn(lane, message.Subject()), received))
	})
}

// localise gives facts this node's id for their project and its time of
// receipt, and leaves out those of a later format.
func localise(facts []model.Fact, project string, received time.Time) []model.Fact {
	var known []model.Fact
	for _, fact := range facts {
		if fact.V == model.FactVersion {
			fact.Project, fact.Received = project, received
			known = append(known, fact)
		}
	}
	return known
}

// consume passes a stream's messages to each. Whenever it has caught up it
// asks goOn whether to wait for more.
func consume(ctx context.Context, js jetstream.JetStream, lane model.Lane, config jetstream.OrderedConsumerConfig,
	goOn func() bool, each func(jetstream.Msg, *jetstream.MsgMetadata) error,
) error {
	config.InactiveThreshold, config.MaxResetAttempts = 30*time.Second, 2
	consumer, err := js.OrderedConsumer(ctx, streamName(lane), config)
	if err != nil {
		return err
	}
	defer func() {
		// The server would remove it too, but a busy node makes many.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 200*time.Millisecond)
		defer cancel()
		if info := consumer.CachedInfo(); info != nil && js.Conn().IsConnected() {
			_ = js.DeleteConsumer(ctx, streamName(lane), info.Name)
		}
	}()
	if consumer.CachedInfo().NumPending == 0 && !goOn() {
		return nil
	}
	messages, err := consumer.Messages(jetstream.PullMaxBytes(4 << 20))
	if err != nil {
		return err
	}
	defer messages.Stop()
	defer context.AfterFunc(ctx, messages.Stop)()
	for {
		message, err := messages.Next()
		if ctx.Err() != nil {
			return context.Cause(ctx)
		} else if err != nil {
			return err
		}
		meta, err := message.Metadata()
		if err != nil {
			return err
		}
		if err := each(message, meta); err != nil || meta.NumPending == 0 && !goOn() {
			return err
		}
	}
}
