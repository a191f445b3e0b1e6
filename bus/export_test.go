package bus

import (
	"context"
	"sync"

	"github.com/nats-io/nats.go/jetstream"

	"agentsync/bus/protocol"
	"agentsync/internal/model"
)

// pausingJetStream calls pause after it has deleted one stream.
type pausingJetStream struct {
	jetstream.JetStream
	stream string
	pause  func()
}

func (js pausingJetStream) DeleteStream(ctx context.Context, name string) error {
	if name == js.stream {
		defer js.pause()
	}
	return js.JetStream.DeleteStream(ctx, name)
}

// PauseInRewrite makes a lane's next rewrite stop while the stream is missing, and closes paused then.
// Nothing else may be using the bus during the call.
func (l *Local) PauseInRewrite(lane model.Lane) (paused <-chan struct{}, resume func()) {
	reached, resumed := make(chan struct{}), make(chan struct{})
	l.passMu.Lock()
	defer l.passMu.Unlock()
	l.js = pausingJetStream{l.js, protocol.StreamName(lane), sync.OnceFunc(func() {
		close(reached)
		<-resumed
	})}
	return reached, sync.OnceFunc(func() { close(resumed) })
}
