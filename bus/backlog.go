package bus

import (
	"errors"

	"github.com/nats-io/nats.go"

	"agentsync/bus/protocol"
	"agentsync/internal/model"
)

// backlog holds this node's state and events while their streams are being erased.
// They are in the view already, and reach the streams afterwards, in order.
type backlog struct {
	paused   bool
	messages []*nats.Msg
}

// putOwn stores one of this node's messages, or leaves it in the backlog. The caller holds writeMu.
func (l *Local) putOwn(lane model.Lane, message *nats.Msg) error {
	if protocol.Lasting(lane) || l.NeedsReopening() {
		return l.put(message)
	}
	l.backlog.messages = append(l.backlog.messages, message)
	if l.backlog.paused {
		return nil
	}
	// Each writer stores one message for the one that it adds, so a busy writer cannot keep the backlog from draining.
	return l.putOldest()
}

// putOldest stores the backlog's first message. The caller holds writeMu.
func (l *Local) putOldest() error {
	oldest := l.backlog.messages[0]
	l.backlog.messages[0], l.backlog.messages = nil, l.backlog.messages[1:]
	return l.put(oldest)
}

// withStreams gives slow work the streams of state and events to itself, without holding up Publish.
// The caller holds eraseMu.
func (l *Local) withStreams(work func() error) error {
	l.writeMu.Lock()
	l.backlog.paused = true
	l.writeMu.Unlock()
	return errors.Join(work(), l.drainBacklog())
}

// drainBacklog locks for one message at a time, so that other writers get their turn.
func (l *Local) drainBacklog() (err error) {
	for more := true; more; {
		l.writeMu.Lock()
		l.backlog.paused = false
		if more = len(l.backlog.messages) > 0; more {
			err = l.putOldest() // after a failure every write fails alike
		}
		l.writeMu.Unlock()
	}
	return err
}

// awaitBacklog returns once the streams have all that was published before the call.
func (l *Local) awaitBacklog() {
	l.eraseMu.Lock()
	defer l.eraseMu.Unlock()
}
