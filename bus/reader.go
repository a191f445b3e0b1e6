package bus

import (
	"context"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"agentsync/bus/protocol"
	"agentsync/internal/model"
)

// Headers that a node adds to what it pulls. The body stays as it was signed.
const (
	headerReceived  = "Agentsync-Received"  // when the last fact was new, by this machine's clock
	headerRepeats   = "Agentsync-Repeats"   // how many leading facts the node already had
	headerUnvouched = "Agentsync-Unvouched" // the hub does not vouch for the owner that the facts name
	headerOwn       = "Agentsync-Own"       // it was for its person's own hosts alone
	headerHub       = "Agentsync-Hub"       // a hash of the address that it came from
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
	Skim    bool      // read the node's own facts fast and unchecked, for display
}

// Read passes on the facts of a lane, in the order in which the node got them.
func (r Reader) Read(ctx context.Context, lane model.Lane, query Query, each func([]model.Fact) error) error {
	reading := protocol.Reading{
		Lane: lane, Subjects: protocol.ProjectSubjects(lane, query.Project), Since: query.Since, CaughtUp: func() bool { return query.Follow },
	}
	return protocol.Consume(ctx, r.js, reading, func(message protocol.Stored) error {
		if query.Skim && message.Header.Get(headerReceived) == "" && len(message.Body) > 0 {
			return each(localise(lane, message, protocol.Skim(message.Body)))
		}
		facts, err := protocol.Decode(message.Body)
		if err != nil {
			return nil // not ours: a script may write through the listener
		}
		return each(localise(lane, message, facts))
	})
}

func receivedAt(message protocol.Stored) time.Time {
	if received, err := time.Parse(time.RFC3339Nano, message.Header.Get(headerReceived)); err == nil {
		return received
	}
	return message.Time
}

// localise reads a stored message's facts as this node means them: under its
// id for the project, with its time of receipt, and without repeats or those
// of a later format.
func localise(lane model.Lane, message protocol.Stored, facts []model.Fact) []model.Fact {
	known := make([]model.Fact, 0, len(facts))
	repeats, _ := strconv.Atoi(message.Header.Get(headerRepeats))
	project, received, newest := protocol.ProjectIn(lane, message.Subject), receivedAt(message), protocol.Last(facts).Time
	for i, fact := range facts {
		if i < repeats || fact.V != model.FactVersion {
			continue
		}
		fact.Project, fact.Received = project, received.Add(-max(newest.Sub(fact.Time), 0))
		if message.Header.Get(headerUnvouched) != "" {
			fact.Owner += " (unverified)"
		} else {
			fact.Vouched = message.Header.Get(protocol.HeaderVoucher) != ""
		}
		known = append(known, fact)
	}
	return known
}
