package bus

import (
	"context"
	"sync"

	"agentsync/bus/protocol"
)

// tail holds what this node has recently written to one log, for its push. A read
// of the stream waits for each write's sync, and so could never gain on a busy writer.
// Without it, BenchmarkMessages carried about 15% fewer messages a second.
type tail struct {
	mu       sync.Mutex
	from     uint64 // it has every message from this position on; 0 before the first
	messages []protocol.Stored
	size     int
}

const maxTail = 4 << 20

// keepTail keeps a subject's tail until the context ends.
func (l *Local) keepTail(ctx context.Context, subject string) *tail {
	kept := &tail{}
	l.tails.Store(subject, kept)
	context.AfterFunc(ctx, func() { l.tails.CompareAndDelete(subject, kept) })
	return kept
}

func (t *tail) add(message protocol.Stored) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.from == 0 || t.size > maxTail {
		t.from, t.messages, t.size = message.Position, nil, 0
	}
	t.messages, t.size = append(t.messages, message), t.size+len(message.Body)
}

// next is protocol.Next, if the tail reaches back that far. It lets go of what lies before.
func (t *tail) next(position uint64) (message protocol.Stored, known bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.from == 0 || position < t.from {
		return message, false
	}
	for t.from = position; len(t.messages) > 0; t.messages = t.messages[1:] {
		if t.messages[0].Position >= position {
			return t.messages[0], true
		}
		t.size, t.messages[0] = t.size-len(t.messages[0].Body), protocol.Stored{}
	}
	return message, true
}
