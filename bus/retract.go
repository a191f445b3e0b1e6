package bus

import (
	"context"
	"errors"

	"github.com/nats-io/nats.go/jetstream"

	"agentsync/bus/protocol"
	"agentsync/internal/model"
)

// retraction takes a project's void facts off the hub: removed notes, whoever wrote them, and this host's
// forgotten sessions. A node has to find them, since the hub cannot read what is sealed. `agentsync hub`
// then erases them on request, and acts on withdrawals by itself. On a stock server the node deletes them all.
type retraction struct {
	*exchange
	share model.Share
}

// startRetraction retracts on connecting, and whenever more has become void.
func (e *exchange) startRetraction(share model.Share) {
	r, name := retraction{e, share}, "retract "+share.Project
	e.update(func() { e.retracted[name] = 0 })
	e.spawn(func() error {
		for {
			voided, revision := e.local.voided.Next(), e.local.voidRevision.Load()
			if err := e.retrying(name, r.run); err != nil {
				return err
			}
			e.update(func() { e.retracted[name] = revision + 1 })
			select {
			case <-voided:
			case <-e.ctx.Done():
				return nil
			}
		}
	})
}

func (r retraction) run() error {
	withdrawal, forgetting := r.local.voids.marks(r.share.Project, r.local.Writer())
	removals, withdrawn := r.local.voids.hasRemovals(r.share.Project), withdrawal > 0 && r.hub.isStock()
	if !removals && !withdrawn && forgetting == 0 {
		return nil
	}
	if err := r.awaitPushes(); err != nil {
		return err
	}
	var request protocol.EraseRequest
	for _, lane := range protocol.Lanes() {
		affected := forgetting > 0
		if lane == model.LaneNotes {
			affected = removals
		}
		if affected || withdrawn && lane != model.LaneState {
			if err := r.find(lane, &request); err != nil {
				return err
			}
		}
	}
	var done uint64
	memo := "retracted " + r.hubID() + r.local.Writer() + r.share.Project
	r.local.memo.Get(memo, &done)
	request.Leftovers = forgetting > done
	if err := r.send(request); err != nil {
		return err
	}
	if request.Leftovers {
		_ = r.local.memo.Set(memo, forgetting) // a failure only means that the hub is asked again
	}
	if request.EventsOf != "" && request.Leftovers {
		r.update(func() { r.rekeying = true })
		return errRekeyed // the next exchange's push finds the log empty, and sends it again
	}
	return nil
}

// awaitPushes lets a removal or forgetting reach the hub before the erase. Otherwise a member might refill the gap.
func (r retraction) awaitPushes() error {
	seq := r.local.lastWritten()
	return r.changed.Wait(r.ctx, func() bool {
		r.statusMu.Lock()
		defer r.statusMu.Unlock()
		for name, sent := range r.sent {
			if sent < seq && r.stalled[name] == "" {
				return false
			}
		}
		return true
	})
}

// find adds a lane's void messages to a request.
func (r retraction) find(lane model.Lane, request *protocol.EraseRequest) error {
	if !r.mayDelete(lane) {
		return nil
	}
	var all []protocol.MessageRef
	for _, c := range channelsOf(r.share, "") {
		reading := protocol.Reading{Lane: lane, Subjects: protocol.ProjectSubjects(lane, c.token(r.share.Project))}
		if !protocol.Lasting(lane) { // only the logs of what people wrote have copies
			reading.Subjects = protocol.HostSubjects(lane, c.token(r.share.Project), r.local.origin)
		}
		err := protocol.Consume(r.ctx, r.hub.js, reading, func(message protocol.Stored) error {
			ref := protocol.MessageRef{Lane: lane, Position: message.Position}
			all = append(all, ref)
			_, writer := protocol.WritersIn(lane, message.Subject)
			own := model.OriginOf(writer) == r.local.origin
			if own && lane != model.LaneState && r.isWithdrawn(writer, message) {
				request.Messages = append(request.Messages, ref)
				return nil
			} else if !own && lane != model.LaneNotes {
				return nil
			}
			return r.judge(c, ref, message, own, request)
		})
		if err != nil {
			return err
		}
	}
	if lane == model.LaneEvents && request.EventsOf != "" && r.hub.isStock() {
		request.Messages = append(request.Messages, all...)
	}
	return nil
}

// isWithdrawn reports whether a stock server has kept a message of a log after its withdrawal.
// State is overwritten instead, so that hosts which missed the withdrawal drop it too.
func (r retraction) isWithdrawn(writer string, message protocol.Stored) bool {
	before, _ := r.local.voids.marks(r.share.Project, writer)
	facts, err := protocol.Decode(message.Body) // an envelope has a Seq too
	return r.hub.isStock() && err == nil && protocol.Last(facts).Seq < before
}

// judge adds a message to a request if it has a void fact, and can go without loss of the others.
func (r retraction) judge(
	c channel, ref protocol.MessageRef, message protocol.Stored, own bool, request *protocol.EraseRequest,
) error {
	read, err := r.decode(c, ref.Lane, message)
	if err != nil {
		return nil // it is for others, or for no one
	}
	kept, changed := r.local.unvoided(r.share.Project, read.facts...)
	ref.Signature = read.Header.Get(protocol.HeaderSignature)
	switch {
	case !changed, ref.Lane == model.LaneState && r.hub.isStock(): // the push overwrites that
		return nil
	case ref.Lane == model.LaneEvents:
		request.EventsOf = r.share.Project // others take a log's events only in order, so all are sent again
		return nil
	case protocol.IsOneNote(read.facts):
	case !own || !c.audience(r.view).Writable():
		return nil // only their writer can sign the others anew
	default:
		if err := r.resend(c, ref.Lane, kept); err != nil {
			return err
		}
	}
	request.Messages = append(request.Messages, ref)
	return nil
}

// resend puts facts on the hub as a copy, which leaves the last message of their log as its push's cursor.
func (r retraction) resend(c channel, lane model.Lane, facts []model.Fact) error {
	for len(facts) > 0 {
		subject := protocol.CopySubject(lane, facts[0].Project, r.local.Writer(), facts[0].Writer())
		message, count, err := r.encode(c, subject, facts)
		if err == nil {
			_, err = r.hub.publish(r.ctx, message)
		}
		if err != nil {
			return err
		}
		facts = facts[count:]
	}
	return nil
}

func (r retraction) send(request protocol.EraseRequest) error {
	if r.hub.isStock() {
		return r.delete(request.Messages)
	}
	const perRequest = 2000
	for len(request.Messages) > 0 || request.Leftovers || request.EventsOf != "" {
		part, count := request, min(perRequest, len(request.Messages))
		part.Messages, request = request.Messages[:count], protocol.EraseRequest{Messages: request.Messages[count:]}
		if _, err := protocol.Erase.Call(r.ctx, r.hub.conn, r.local.origin, part); err != nil {
			return err
		}
	}
	return nil
}

// messageDelete is the subject by which a client deletes a message.
const messageDelete = ".API.STREAM.MSG.DELETE."

func (r retraction) mayDelete(lane model.Lane) bool {
	return r.hub.mayDelete.Err() == nil && !r.hub.deniesDelete[lane]
}

// delete removes messages from a stock server. Overwriting costs the server a whole block each time,
// which is too much for events.
func (r retraction) delete(messages []protocol.MessageRef) error {
	ctx, cancel := context.WithCancel(r.ctx)
	defer cancel()
	defer context.AfterFunc(r.hub.mayDelete, cancel)() // a request that was refused would only time out
	for _, message := range messages {
		remove := r.hub.streams[message.Lane].SecureDeleteMsg
		if message.Lane == model.LaneEvents {
			remove = r.hub.streams[message.Lane].DeleteMsg
		}
		switch err := remove(ctx, message.Position); {
		case r.hub.mayDelete.Err() != nil:
			r.local.options.Log.Warn("the server does not let this user delete messages, so it keeps what was removed")
			return nil
		case err != nil && !errors.Is(err, jetstream.ErrMsgDeleteUnsuccessful): // another member deleted it first
			return err
		}
	}
	return nil
}
