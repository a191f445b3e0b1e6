package bus

import (
	"slices"

	"github.com/nats-io/nats.go"

	"agentsync/bus/protocol"
	"agentsync/internal/model"
)

// refill puts other hosts' signed records back on a hub that has lost them,
// since their writers may have gone for good. They go under this node's own
// subjects, so that no member needs the right to write under another's.
//
// In a sealed project it also puts under the current key the records of hosts
// that were expelled or never admitted, which is how a newcomer gets those.
func (e *exchange) refill(c channel) error {
	if !c.audience(e.view).Writable() {
		return nil
	}
	// A record that the hub lacks may have been erased on purpose, so pull its removal first.
	if err := e.changed.Wait(e.ctx, e.pulled); err != nil {
		return err
	}
	return e.retrying("refill "+c.share.Project, func() error {
		for _, lane := range []model.Lane{model.LaneNotes, model.LaneRecords} {
			for _, subject := range e.local.othersLogs(lane, c.share.Project) {
				if err := e.refillLog(c, lane, subject); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

func (e *exchange) refillLog(c channel, lane model.Lane, subject string) error {
	stream := e.local.streams[lane]
	last, err := protocol.Latest(e.ctx, stream, subject)
	held, malformed := protocol.Decode(last.Body)
	if err != nil || malformed != nil {
		return err
	}
	project, writer := held[0].Project, held[0].Writer()
	sent, copied, err := e.onHub(c, lane, project, writer, e.local.lastHeld(lane, subject))
	if err != nil || copied == nil {
		return err
	}
	isLost := func(fact model.Fact) bool { return fact.Seq > sent && !copied[fact.Seq] }
	return protocol.Walk(e.ctx, stream, subject, 1, func(message protocol.Stored, facts []model.Fact) error {
		// What one team's hub was given never goes to another's, nor to the team what was for own hosts.
		if !slices.ContainsFunc(facts, isLost) || message.Header.Get(headerHub) != e.hubID() || message.Header.Get(headerOwn) != "" {
			return nil
		}
		// A signed record cannot be changed, so the gate can only pass it whole or keep it.
		whole := model.Share{Project: c.share.Project, Level: model.LevelTranscripts, Consents: c.share.Consents}.Capped(e.Status().Ceiling)
		if slices.ContainsFunc(facts, func(fact model.Fact) bool { _, leaves := e.options.Outbound(fact, whole); return !leaves }) {
			return nil
		}
		_, void := e.local.unvoided(c.share.Project, facts...)
		if _, err := protocol.Signer(message.Header, message.Body); void || err != nil {
			return nil // something is erased from it, or is about to be
		}
		duplicate := &nats.Msg{
			Subject: protocol.CopySubject(lane, project, e.local.Writer(), writer),
			Header:  nats.Header{},
			Data:    message.Body,
		}
		copyProof(duplicate.Header, message.Header)
		setAge(duplicate, receivedAt(message))
		if err := e.enclose(c.audience(e.view), duplicate, facts); err != nil {
			return err
		}
		_, err := e.hub.publish(e.ctx, duplicate)
		return err
	})
}

// onHub returns how far a writer has itself sent a log. Unless that is as far as wanted, it also lists
// the facts that others have put back: each may have had to leave some out.
func (e *exchange) onHub(c channel, lane model.Lane, project, writer string, wanted uint64) (sent uint64, copied map[uint64]bool, _ error) {
	last, err := protocol.Latest(e.ctx, e.hub.streams[lane], protocol.WriterSubjects(lane, project, writer))
	if read, bad := e.decode(c, lane, last); bad == nil {
		sent = protocol.Last(read.facts).Seq
	}
	if err != nil || sent >= wanted {
		return sent, nil, err
	}
	copied = map[uint64]bool{}
	reading := protocol.Reading{Lane: lane, Subjects: protocol.CopySubject(lane, project, protocol.AnyWriter, writer)}
	return sent, copied, protocol.Consume(e.ctx, e.hub.js, reading, func(message protocol.Stored) error {
		if read, bad := e.decode(c, lane, message); bad == nil {
			for _, fact := range read.facts {
				copied[fact.Seq] = true
			}
		}
		return nil
	})
}

// othersLogs lists the subjects on which this node holds other writers' records.
func (l *Local) othersLogs(lane model.Lane, project string) (subjects []string) {
	l.writeMu.Lock()
	defer l.writeMu.Unlock()
	for subject := range l.held[lane] {
		if protocol.ProjectIn(lane, subject) == project && subject != protocol.WriterSubjects(lane, project, l.Writer()) {
			subjects = append(subjects, subject)
		}
	}
	return subjects
}
