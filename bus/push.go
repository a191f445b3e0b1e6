package bus

import (
	"context"
	"slices"
	"strconv"

	"github.com/nats-io/nats.go/jetstream"

	"agentsync/bus/protocol"
	"agentsync/bus/seal"
	"agentsync/internal/model"
)

// pushAtOnce bounds the facts that one round of a push holds in memory.
const pushAtOnce = 2000

func (e *exchange) startPushes(c channel) {
	for _, lane := range c.lanes() {
		if lane != model.LaneState {
			e.startPush(c, lane, e.newLogPush(c, lane).send)
		} else if !c.share.Withdrawn || c.own || e.hub.isStock() {
			// Our own hub purges the team's state when it is withdrawn; any other must be overwritten.
			e.startPush(c, lane, (&statePush{exchange: e, channel: c}).send)
		}
	}
}

// startPush calls send whenever this node has written something.
func (e *exchange) startPush(c channel, lane model.Lane, send func() error) {
	share, name := c.share, c.token(c.share.Project)+string(lane)
	e.update(func() { e.sent[name] = 0 })
	e.spawn(func() error {
		for first, handled := true, uint64(0); ; first = false {
			written, seq := e.local.written.Next(), e.local.lastWritten()
			if latest := e.local.lastWrittenIn(lane, share.Project); first || latest > handled {
				if err := e.retrying(name, send); err != nil {
					return err
				}
				handled = latest
			}
			e.update(func() { e.sent[name] = seq })
			select {
			case <-written:
			case <-e.ctx.Done():
				return nil
			}
		}
	})
}

// pushCursor is how far one of this node's logs has been sent.
type pushCursor struct {
	Seq      uint64 // the last fact that the hub has
	Position uint64 // where to read on in the node's stream
}

// logPush copies one of this node's logs to the hub. The hub's last message
// says where to go on, and each write names the message that it expects to
// follow, so nothing is lost or doubled however a connection ends.
type logPush struct {
	*exchange
	channel
	lane    model.Lane
	subject string // on the hub
	tail    *tail

	located bool
	hubLast uint64 // the position of the hub's last message on the subject
	cursor  pushCursor
}

func (e *exchange) newLogPush(c channel, lane model.Lane) *logPush {
	push := &logPush{exchange: e, channel: c, lane: lane, tail: &tail{}}
	push.subject = protocol.WriterSubjects(lane, c.token(c.share.Project), e.local.Writer())
	if !c.own { // a tail serves one reader
		push.tail = e.local.keepTail(e.ctx, push.subject)
	}
	return push
}

func (p *logPush) locate() error {
	p.located, p.cursor = true, pushCursor{Seq: p.share.After}
	last, err := protocol.Latest(p.ctx, p.hub.streams[p.lane], p.subject)
	if err != nil {
		return err
	}
	p.hubLast = last.Position
	read, err := p.decode(p.channel, p.lane, last)
	facts := read.facts
	if err != nil || facts[0].Writer() != p.local.Writer() {
		return nil // nothing, or nothing that the others can read: send everything, and let them drop repeats
	}
	if err := p.local.checkOwn(facts); err != nil {
		return err
	}
	seq := protocol.Last(facts).Seq
	p.cursor.Seq = max(p.cursor.Seq, seq)
	// The cursor is not signed, so it counts only if that fact is where it says.
	claimed, _ := strconv.ParseUint(last.Header.Get(protocol.HeaderCursor), 10, 64)
	there, err := protocol.Next(p.ctx, p.local.streams[p.lane], protocol.Subject(p.lane, facts[0]), claimed)
	if own, _ := protocol.Decode(there.Body); slices.ContainsFunc(own, func(fact model.Fact) bool { return fact.Seq == seq }) {
		p.cursor.Position = there.Position
	}
	return err
}

func (p *logPush) send() error {
	if !protocol.Lasting(p.lane) {
		p.local.awaitBacklog()
	}
	if !p.located {
		if err := p.locate(); err != nil {
			return err
		}
	}
	for {
		facts, positions, err := p.gather(p.ctx, p.channel, p.view, p.lane, p.tail, &p.cursor)
		if err != nil {
			return err
		} else if len(facts) == 0 {
			return p.local.memo.Set("push "+p.subject, p.cursor) // only for Waiting
		}
		for len(facts) > 0 {
			count, err := p.write(facts, positions)
			if err != nil {
				return p.resend(err)
			}
			facts, positions = facts[count:], positions[count:]
			if len(facts) > 0 { // the hub may have no room for the rest
				_ = p.local.memo.Set("push "+p.subject, pushCursor{Seq: facts[0].Seq - 1, Position: positions[0]})
			}
		}
	}
}

// resend goes on after a write that failed because the hub has since erased the message that it was to follow.
func (p *logPush) resend(failure error) error {
	if expected := p.hubLast; hasCode(failure, jetstream.JSErrCodeStreamWrongLastSequence) {
		if err := p.locate(); err != nil {
			return err
		} else if p.hubLast != expected {
			return p.send()
		}
	}
	p.located = false // the cursor is ahead of the hub
	return failure
}

// gather reads on from a cursor, and returns the facts that may leave with the position of each.
func (r *Relay) gather(
	ctx context.Context, c channel, view *seal.View, lane model.Lane, recent *tail, cursor *pushCursor,
) (facts []model.Fact, positions []uint64, err error) {
	share := c.share
	for subject := protocol.WriterSubjects(lane, share.Project, r.local.Writer()); len(facts) < pushAtOnce; {
		message, known := recent.next(cursor.Position)
		if !known {
			message, err = protocol.Next(ctx, r.local.streams[lane], subject, cursor.Position)
		}
		if err != nil || message.Position == 0 {
			return facts, positions, err
		}
		cursor.Position = message.Position + 1
		own, _ := protocol.Decode(message.Body) // what a script wrote through the listener is skipped
		own, _ = r.local.unvoided(share.Project, own...)
		for _, fact := range own {
			if fact.Seq <= max(cursor.Seq, share.Floor(lane)) {
				continue
			}
			if fact, leaves := r.outbound(fact, c, view); leaves {
				facts, positions, cursor.Seq = append(facts, fact), append(positions, message.Position), fact.Seq
			}
		}
	}
	return facts, positions, nil
}

func (p *logPush) write(facts []model.Fact, positions []uint64) (count int, err error) {
	message, count, err := p.encode(p.channel, p.subject, facts)
	if err != nil {
		return 0, err
	}
	message.Header.Set(protocol.HeaderCursor, strconv.FormatUint(positions[count-1], 10))
	ack, err := p.hub.publish(p.ctx, message, jetstream.WithExpectLastSequencePerSubject(p.hubLast))
	if err != nil {
		return 0, err
	}
	p.hubLast = ack.Sequence
	return count, nil
}

// Waiting counts the events, records and notes that the hub has not confirmed.
func (r *Relay) Waiting(ctx context.Context) (waiting int, err error) {
	ceiling := r.Status().Ceiling
	for _, share := range r.options.Shares {
		for _, lane := range protocol.Logs() {
			var cursor pushCursor
			r.local.memo.Get("push "+protocol.WriterSubjects(lane, share.Project, r.local.Writer()), &cursor)
			for more := true; more; {
				facts, _, err := r.gather(ctx, channel{share: share.Capped(ceiling)}, r.Rosters(), lane, &tail{}, &cursor)
				if err != nil {
					return 0, err
				}
				waiting, more = waiting+len(facts), len(facts) > 0
			}
		}
	}
	return waiting, nil
}
