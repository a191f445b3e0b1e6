package bus

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"agentsync/bus/protocol"
	"agentsync/bus/seal"
	"agentsync/internal/model"
)

// statePush makes the hub's copy of this node's state equal to what may
// leave. It needs no cursor: on connecting it compares the two.
type statePush struct {
	*exchange
	channel

	onHub   map[string]model.Fact // by subject
	sentSeq uint64
}

func (p *statePush) send() error {
	_, err := protocol.WhenThere(p.ctx, func() (none struct{}, err error) {
		if err = p.sendChanges(); err != nil {
			p.onHub, p.sentSeq = nil, 0 // the next try compares afresh
		}
		return none, err
	})
	return err
}

func (p *statePush) sendChanges() error {
	var unmatched map[string]model.Fact
	if p.onHub == nil {
		var err error
		if unmatched, err = p.readHub(); err != nil {
			return err
		}
	}
	if !p.audience(p.view).Writable() {
		return nil
	}
	var writes []model.Fact
	for _, fact := range p.local.OwnState(p.share.Project, p.sentSeq) {
		fact, leaves := p.outbound(fact, p.channel, p.view)
		subject := p.subjectOf(p.channel, model.LaneState, fact)
		former, onHub := p.onHub[subject]
		switch {
		case leaves && (former.Seq != fact.Seq || former.Owner != fact.Owner || !bytes.Equal(former.Data, fact.Data)):
			writes = append(writes, fact)
		case !leaves && onHub && !former.Gone:
			writes = append(writes, p.takeBack(former, fact)...)
		}
		p.sentSeq = fact.Seq
		delete(unmatched, subject)
	}
	for _, fact := range unmatched {
		writes = append(writes, p.takeBack(fact, fact)...)
	}
	return p.write(writes)
}

// takeBack returns the write, if any, that ends the hub's former version of a fact.
// That write holds the key, such as a file's name. So if a withdrawal voids the former version, it must void the
// write too.
func (p *statePush) takeBack(former, latest model.Fact) []model.Fact {
	switch withdrawal, _ := p.local.voids.marks(p.share.Project, p.local.Writer()); {
	case former.Seq >= withdrawal:
		return []model.Fact{gone(latest)}
	case p.hub.isStock():
		return []model.Fact{gone(former)}
	}
	return nil // our own hub erases it
}

func gone(fact model.Fact) model.Fact {
	fact.Gone, fact.Data, fact.In = true, nil, nil
	return fact
}

// readHub reads this node's state on the hub, and returns the facts that are not withdrawn.
// It blanks what no reader would take, since even a fact that is gone has its key in it.
func (p *statePush) readHub() (standing map[string]model.Fact, err error) {
	p.onHub, standing = map[string]model.Fact{}, map[string]model.Fact{}
	var blanks []*nats.Msg
	reading := protocol.Reading{Lane: model.LaneState}
	reading.Subjects = protocol.WriterSubjects(model.LaneState, p.token(p.share.Project), p.local.Writer())
	err = protocol.Consume(p.ctx, p.hub.js, reading, func(message protocol.Stored) error {
		read, err := p.decode(p.channel, model.LaneState, message)
		if errors.Is(err, errPlain) || p.share.Withdrawn && seal.IsEnvelope(message.Body) {
			blanks = append(blanks, &nats.Msg{Subject: message.Subject, Header: nats.Header{"KV-Operation": {"DEL"}}})
			return nil
		} else if err != nil {
			return nil // it is overwritten if this node has that key
		}
		fact := read.facts[0]
		p.onHub[message.Subject] = fact
		if !fact.Gone {
			standing[message.Subject] = fact
		}
		return p.local.checkOwn(read.facts)
	})
	for chunk := range slices.Chunk(blanks, writesAtOnce) {
		err = cmp.Or(err, p.publish(chunk))
	}
	return standing, err
}

const writesAtOnce = 256

// write sends facts. One that the server could never take does not hold up the others.
func (p *statePush) write(facts []model.Fact) error {
	for chunk := range slices.Chunk(facts, writesAtOnce) {
		var messages []*nats.Msg
		for _, fact := range chunk {
			subject := p.subjectOf(p.channel, model.LaneState, fact)
			message, _, err := p.encode(p.channel, subject, []model.Fact{fact})
			switch {
			case errors.Is(err, nats.ErrMaxPayload):
				p.update(func() { p.stalled[subject] = p.hub.explainLimit(err).Error() })
			case err != nil:
				return err
			default:
				p.update(func() { delete(p.stalled, subject) })
				p.onHub[subject], messages = fact, append(messages, message)
			}
		}
		if err := p.publish(messages); err != nil {
			return err
		}
	}
	return nil
}

func (p *statePush) publish(messages []*nats.Msg) error {
	var pending []jetstream.PubAckFuture
	for _, message := range messages {
		message.Subject = p.hub.stateSubject(message.Subject)
		future, err := p.hub.js.PublishMsgAsync(message)
		if err != nil {
			return err
		}
		pending = append(pending, future)
	}
	for _, future := range pending {
		select {
		case <-future.Ok():
		case err := <-future.Err():
			return err
		case <-time.After(5 * time.Second):
			return errors.New("the hub did not confirm a write")
		case <-p.ctx.Done():
			return p.ctx.Err()
		}
	}
	return nil
}
