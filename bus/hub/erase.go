package hub

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"agentsync/bus/natsserver"
	"agentsync/bus/protocol"
	"agentsync/internal/jobs"
	"agentsync/internal/model"
	"agentsync/internal/text"
)

// follow shows each record or note to the voids. It reads all again at each start, so a crash cannot skip one.
func (h *Hub) follow(lane model.Lane) {
	reading := protocol.Reading{Lane: lane, Subjects: protocol.ProjectSubjects(lane, "")}
	reading.CaughtUp = func() bool { return true }
	for {
		h.report("follow the "+string(lane), protocol.Consume(h.ctx, h.js, reading, func(message protocol.Stored) error {
			reading.From = message.Position + 1
			return errors.Join(h.keepRosterEntry(message), h.voids.learn(lane, message))
		}))
		if jobs.Sleep(h.ctx, time.Second) != nil {
			return
		}
	}
}

// eraseOnRequest returns once the request is on the disk. A member may erase what it has sent or written,
// and any note that it can read, since any member may remove one.
func (h *Hub) eraseOnRequest(who asker, request protocol.EraseRequest) (none struct{}, err error) {
	var names []string
	var due work
	for _, ref := range request.Messages {
		name, err := h.nameIfAllowed(who.Origin, ref)
		if err != nil {
			return none, err
		} else if name != "" {
			names, due.Lanes = append(names, name), model.Union(due.Lanes, ref.Lane)
		}
	}
	if request.Leftovers {
		due = due.with(work{[]model.Lane{model.LaneState, model.LaneEvents, model.LaneRecords}, []string{who.Origin}})
	}
	if err := h.voids.add(names, due); err != nil || !text.IsHash(request.EventsOf) || who.operator {
		return none, err
	}
	return none, h.purge(model.LaneEvents, protocol.HostSubjects(model.LaneEvents, request.EventsOf, who.Origin))
}

// nameIfAllowed returns the name of a message, if it is still there and an origin may erase it.
func (h *Hub) nameIfAllowed(origin string, ref protocol.MessageRef) (string, error) {
	stream, known := h.streams[ref.Lane]
	if !known {
		return "", fmt.Errorf("no lane is named %q", ref.Lane)
	}
	h.streamsMu.Lock()
	defer h.streamsMu.Unlock()
	message, err := protocol.Next(h.ctx, stream, protocol.ProjectSubjects(ref.Lane, ""), ref.Position)
	if err != nil || message.Position != ref.Position || isRosterEntry(message) {
		return "", err
	}
	// A tag is only its sender's word, and could be that of another's note. So it always takes the signature.
	allowed := noteTag(message) == protocol.NoteTag(ref.Signature)
	if sender, writer := protocol.WritersIn(ref.Lane, message.Subject); noteTag(message) == "" {
		allowed = origin == model.OriginOf(sender) || origin == model.OriginOf(writer)
	}
	if !allowed {
		return "", nil
	}
	return nameOf(message), nil
}

// purge drops the events or the state on some subjects, and has their bytes erased.
func (h *Hub) purge(lane model.Lane, subjects string) error {
	h.streamsMu.Lock()
	defer h.streamsMu.Unlock()
	scheduling := h.voids.add(nil, work{Lanes: []model.Lane{lane}})
	return errors.Join(scheduling, h.streams[lane].Purge(h.ctx, jetstream.WithPurgeSubject(subjects)))
}

// eraseWhenDue also rewrites the state at intervals, since a lower sharing level only replaces values.
func (h *Hub) eraseWhenDue() {
	for interval := time.Tick(cmp.Or(h.options.RewriteEvery, time.Hour)); ; {
		changed, retry := h.voids.changed.Next(), (<-chan time.Time)(nil)
		if err := h.voids.do(h.erase); err != nil {
			h.report("erase", err)
			changed, retry = nil, time.After(10*time.Second)
		}
		select {
		case <-h.ctx.Done():
			return
		case <-changed:
		case <-retry:
		case <-interval:
			h.report("erase replaced state", h.voids.add(nil, work{Lanes: []model.Lane{model.LaneState}}))
		}
	}
}

// erase takes void messages off the disk. Notes are overwritten one by one. In the other lanes
// messages expire or are replaced, which puts their bytes beyond any call, so those streams are rewritten.
func (h *Hub) erase(due work) error {
	failures := h.eraseAnswers(due.Answers)
	for _, lane := range slices.Backward(protocol.Lanes()) { // what people wrote goes first
		if !slices.Contains(due.Lanes, lane) {
			continue
		}
		erase := h.rewrite
		if lane == model.LaneNotes {
			erase = h.overwrite
		}
		failures = errors.Join(failures, erase(lane))
	}
	return failures
}

// eraseAnswers empties some origins' buckets. A purge of a whole stream removes its files.
func (h *Hub) eraseAnswers(origins []string) (failures error) {
	names := h.js.StreamNames(h.ctx)
	for name := range names.Name() {
		origin, isBucket := strings.CutPrefix(name, protocol.ObjectStreams+protocol.AnswerBucket("").Bucket)
		if !isBucket || !model.Intersects(origins, []string{origin, everyOrigin}) {
			continue
		}
		stream, err := h.js.Stream(h.ctx, name)
		if err == nil {
			err = stream.Purge(h.ctx)
		}
		if !errors.Is(err, jetstream.ErrStreamNotFound) {
			failures = errors.Join(failures, err)
		}
	}
	return errors.Join(failures, names.Err())
}

func (h *Hub) overwrite(lane model.Lane) error {
	reading := protocol.Reading{Lane: lane, Subjects: protocol.ProjectSubjects(lane, "")}
	return protocol.Consume(h.ctx, h.js, reading, func(message protocol.Stored) error {
		if !h.voids.isVoid(lane, message) {
			return nil
		}
		return h.streams[lane].SecureDeleteMsg(h.ctx, message.Position)
	})
}

func (h *Hub) rewrite(lane model.Lane) error {
	h.streamsMu.Lock()
	defer h.streamsMu.Unlock()
	err := h.embedded().Rewrite(h.ctx, h.streamConfig(lane), func(message protocol.Stored) []protocol.Stored {
		if h.voids.isVoid(lane, message) {
			return nil
		}
		return natsserver.Keep(message)
	})
	if errors.Is(err, natsserver.ErrInterrupted) {
		h.writeFailed.Store(true)
	}
	return err
}

// restoreWithdrawals puts back those that have expired or were lost, for members that have yet to hear of them.
func (h *Hub) restoreWithdrawals() error {
	const lane, copier = model.LaneRecords, protocol.FromHub + "." + protocol.FromHub
	h.streamsMu.Lock()
	defer h.streamsMu.Unlock()
	for _, saved := range h.voids.withdrawals() {
		_, writer := protocol.WritersIn(lane, saved.Subject)
		copied := protocol.CopySubject(lane, protocol.ProjectIn(lane, saved.Subject), copier, writer)
		original, err := protocol.Next(h.ctx, h.streams[lane], saved.Subject, saved.Position)
		last, copyErr := protocol.Latest(h.ctx, h.streams[lane], copied)
		err = errors.Join(err, copyErr)
		if err == nil && !slices.Equal(original.Body, saved.Body) && !slices.Equal(last.Body, saved.Body) {
			header := nats.Header{}
			for _, name := range []string{protocol.HeaderKey, protocol.HeaderSignature, protocol.HeaderVoucher} {
				header.Set(name, saved.Header.Get(name))
			}
			_, err = h.js.PublishMsg(h.ctx, &nats.Msg{Subject: copied, Header: header, Data: saved.Body})
		}
		if err != nil {
			return err
		}
	}
	return nil
}
