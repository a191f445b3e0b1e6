package bus

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"agentsync/internal/model"
)

// pushAtOnce bounds the facts that one round of a push holds in memory.
const pushAtOnce = 2000

func (e *exchange) startPushes(share model.Share) {
	e.startPush(share, model.LaneState, (&statePush{exchange: e, share: share}).send)
	for _, lane := range streamLanes {
		subject := logSubject(lane, share.Project, e.local.Writer())
		e.startPush(share, lane, (&logPush{exchange: e, share: share, lane: lane, subject: subject}).send)
	}
}

// startPush calls send whenever this node has written something.
func (e *exchange) startPush(share model.Share, lane model.Lane, send func() error) {
	name := share.Project + string(lane)
	e.update(func() { e.sent[name] = 0 })
	e.spawn(func() error {
		for first, handled := true, uint64(0); ; first = false {
			written, seq := e.local.written.Next(), e.local.lastWritten()
			if latest := e.local.lastWrittenIn(lane, share.Project); first || latest > handled {
				if err := send(); err != nil {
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

// logPush copies one of this node's logs to the hub. The hub's last message
// says where to go on, and each write names the message that it expects to
// follow, so nothing is lost or doubled however a connection ends.
type logPush struct {
	*exchange
	share   model.Share
	lane    model.Lane
	subject string

	located  bool
	hubLast  uint64 // the position of the hub's last message on the subject
	sentSeq  uint64 // the last fact that the hub has
	position uint64 // where to read on in the node's stream
}

func (p *logPush) locate() error {
	p.located, p.position, p.sentSeq = true, 1, p.share.After
	last, err := p.hub.streams[p.lane].GetLastMsgForSubject(p.ctx, p.subject)
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	p.hubLast = last.Sequence
	facts, err := verify(p.lane, p.subject, last.Header, last.Data)
	if err != nil {
		return nil // someone else's writing: send everything, and let receivers drop repeats
	}
	seq := facts[len(facts)-1].Seq
	p.sentSeq = max(p.sentSeq, seq)
	// The cursor is not signed, so it counts only if that fact is where it says.
	cursor, _ := strconv.ParseUint(last.Header.Get(headerCursor), 10, 64)
	own, position, err := p.local.next(p.ctx, p.lane, p.subject, max(cursor, 1))
	if slices.ContainsFunc(own, func(fact model.Fact) bool { return fact.Seq == seq }) {
		p.position = position
	}
	return err
}

func (p *logPush) send() error {
	if !p.located {
		if err := p.locate(); err != nil {
			return err
		}
	}
	for {
		facts, positions, err := p.gather()
		if err != nil || len(facts) == 0 {
			return err
		}
		for len(facts) > 0 {
			count, err := p.write(facts, positions)
			if err != nil {
				return err
			}
			facts, positions = facts[count:], positions[count:]
		}
	}
}

// gather reads on, and returns the facts that may leave with the position of each.
func (p *logPush) gather() (facts []model.Fact, positions []uint64, err error) {
	for len(facts) < pushAtOnce {
		own, position, err := p.local.next(p.ctx, p.lane, p.subject, p.position)
		if err != nil || position == 0 {
			return facts, positions, err
		}
		p.position = position + 1
		for _, fact := range own {
			if fact.Seq <= p.sentSeq {
				continue
			}
			if fact, leaves := p.outbound(fact, p.share); leaves {
				facts, positions = append(facts, fact), append(positions, position)
			}
		}
	}
	return facts, positions, nil
}

func (e *exchange) outbound(fact model.Fact, share model.Share) (model.Fact, bool) {
	if share.Withdrawn {
		return fact, fact.Kind == model.KindWithdrawal
	}
	fact, leaves := e.options.Outbound(fact, share)
	_, err := encode(fact) // redaction can lengthen a fact beyond the limit
	return fact, leaves && err == nil
}

func (p *logPush) write(facts []model.Fact, positions []uint64) (count int, err error) {
	body, count, err := pack(facts)
	if err != nil {
		return 0, err
	}
	message, err := p.local.key.sign(p.subject, body)
	if err != nil {
		return 0, err
	}
	message.Header.Set(headerCursor, strconv.FormatUint(positions[count-1], 10))
	ack, err := p.hub.js.PublishMsg(p.ctx, message, jetstream.WithExpectLastSequencePerSubject(p.hubLast))
	if err != nil {
		return 0, err
	}
	p.hubLast, p.sentSeq = ack.Sequence, facts[count-1].Seq
	return count, nil
}

// statePush makes the hub's copy of this node's state equal to what may
// leave. It needs no cursor: on connecting it compares the two.
type statePush struct {
	*exchange
	share model.Share

	onHub   map[string]model.Fact // by subject
	sentSeq uint64
}

func (p *statePush) send() error {
	facts := p.local.ownState(p.share.Project, p.sentSeq)
	if p.onHub == nil {
		leftovers, err := p.readHub(facts)
		if err != nil {
			return err
		}
		facts = append(facts, leftovers...)
	}
	slices.SortFunc(facts, func(a, b model.Fact) int { return cmp.Compare(a.Seq, b.Seq) })
	for chunk := range slices.Chunk(facts, 256) {
		if err := p.write(chunk); err != nil {
			return err
		}
	}
	return nil
}

// readHub learns what the hub has, and returns withdrawals for what the node has not.
func (p *statePush) readHub(own []model.Fact) (leftovers []model.Fact, err error) {
	p.onHub = map[string]model.Fact{}
	config := jetstream.OrderedConsumerConfig{FilterSubjects: []string{logSubject(model.LaneState, p.share.Project, p.local.Writer()) + ".>"}}
	err = consume(p.ctx, p.hub.js, model.LaneState, config, func() bool { return false }, func(message jetstream.Msg, _ *jetstream.MsgMetadata) error {
		if facts, err := verify(model.LaneState, message.Subject(), message.Headers(), message.Data()); err == nil {
			p.onHub[message.Subject()] = facts[0]
		}
		return nil
	})
	known := map[string]bool{}
	for _, fact := range own {
		known[subjectOf(fact)] = true
	}
	for subject, fact := range p.onHub {
		if !known[subject] && fact.Kind.Lane() == model.LaneState {
			fact.Gone, fact.Data = true, nil
			leftovers = append(leftovers, fact)
		}
	}
	return leftovers, err
}

func (p *statePush) write(facts []model.Fact) error {
	var pending []jetstream.PubAckFuture
	for _, fact := range facts {
		p.sentSeq = max(p.sentSeq, fact.Seq)
		fact, needed := p.needed(fact)
		if !needed {
			continue
		}
		body, _ := encode(fact) // outbound has tried it
		message, err := p.local.key.sign(subjectOf(fact), body)
		if err != nil {
			return err
		}
		future, err := p.hub.js.PublishMsgAsync(message)
		if err != nil {
			return err
		}
		p.onHub[message.Subject], pending = fact, append(pending, future)
	}
	for _, future := range pending {
		select {
		case <-future.Ok():
		case err := <-future.Err():
			return err
		case <-time.After(10 * time.Second):
			return errors.New("the hub did not confirm a write")
		case <-p.ctx.Done():
			return p.ctx.Err()
		}
	}
	return nil
}

// needed returns what the hub should hold for a fact, and whether it lacks that.
func (p *statePush) needed(fact model.Fact) (model.Fact, bool) {
	former, onHub := p.onHub[subjectOf(fact)]
	if !fact.Gone {
		if outbound, leaves := p.outbound(fact, p.share); leaves {
			return outbound, former.Seq != outbound.Seq || !bytes.Equal(former.Data, outbound.Data)
		}
	}
	fact.Gone, fact.Data = true, nil
	return fact, onHub && !former.Gone
}
