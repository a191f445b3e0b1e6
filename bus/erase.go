package bus

import (
	"context"
	"errors"
	"maps"
	"path/filepath"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"agentsync/bus/natsserver"
	"agentsync/bus/protocol"
	"agentsync/internal/model"
	"agentsync/internal/readonly"
)

// This file takes void facts off the node's disk. Records and notes are overwritten one by one, so their
// streams stay open for hooks. State and events are many, and replaced state is beyond the
// reach of any call, so their streams are rewritten.

// dueFile exists from before state or events become void until they are erased, so that a kill only delays that.
// Records and notes need none, since each start looks through them.
func (l *Local) dueFile() string { return filepath.Join(l.options.Dir, "erase.due") }

// expiredFile exists while void records may be among those that have expired. Only a rewrite reaches
// their bytes, and hooks write records, so it waits until the node stops.
func (l *Local) expiredFile() string { return filepath.Join(l.options.Dir, "erase-expired.due") }

func (l *Local) eraseExpired(ctx context.Context) error {
	if !readonly.Exists(l.expiredFile()) {
		return nil
	}
	if err := l.rewrite(ctx, model.LaneRecords); err != nil {
		return err
	}
	return l.options.Guard.Remove(l.expiredFile())
}

// schedule has some lanes erased in the background. The caller holds writeMu.
func (l *Local) schedule(lanes ...model.Lane) error {
	if len(lanes) > 0 { // otherwise each pass would trigger another
		defer l.scheduled.Raise()
	}
	for _, lane := range lanes {
		if !protocol.Lasting(lane) && !l.dueOnDisk {
			if err := l.options.Guard.WriteFile(l.dueFile(), nil, 0o600); err != nil {
				return err
			}
			l.dueOnDisk = true
		}
		l.due[lane] = true
	}
	return nil
}

// scheduleFor comes before facts are stored, and schedules the lanes in which they make others void.
// The caller holds writeMu, and keeps it until they are accepted.
func (l *Local) scheduleFor(facts []model.Fact) error {
	for _, fact := range facts {
		others := fact.Voids()
		delete(others, l.Writer())
		if len(others) > 0 || fact.Kind == model.KindForgetting {
			return errors.Join(l.schedule(protocol.Lanes()...), l.options.Guard.WriteFile(l.expiredFile(), nil, 0o600))
		}
	}
	return nil
}

// startErasing resumes what the last run left, and erases what becomes due until stopErasing is called.
// The caller holds writeMu.
func (l *Local) startErasing() {
	if readonly.Exists(l.dueFile()) {
		l.dueOnDisk, l.due[model.LaneState], l.due[model.LaneEvents] = true, true, true
	}
	const retryAfter, atClose = time.Minute, 5 * time.Second
	ctx, cancel := context.WithCancel(context.Background())
	closing, done := make(chan struct{}), make(chan struct{})
	l.stopErasing = func() {
		defer time.AfterFunc(atClose, cancel).Stop() // the next start does the rest
		close(closing)
		<-done
	}
	go func() {
		defer close(done)
		defer cancel()
		for last := false; ; {
			scheduled, retry := l.scheduled.Next(), (<-chan time.Time)(nil)
			err := l.eraseNow(ctx)
			if err == nil && last {
				err = l.eraseExpired(ctx)
			}
			if err != nil {
				l.options.Log.Error("what was removed is still on the disk", "error", err)
				scheduled, retry = nil, time.After(retryAfter)
			}
			if last {
				return
			}
			select {
			case <-scheduled:
			case <-retry:
			case <-closing:
				last = true
			}
		}
	}()
}

// eraseNow erases the lanes that are due, and those that it is given.
func (l *Local) eraseNow(ctx context.Context, more ...model.Lane) (failures error) {
	l.passMu.Lock()
	defer l.passMu.Unlock()
	l.writeMu.Lock()
	failures = l.schedule(more...)
	due := l.due
	l.due = map[model.Lane]bool{}
	l.writeMu.Unlock()
	for _, lane := range protocol.Lanes() {
		erase := l.rewrite
		if protocol.Lasting(lane) {
			erase = l.overwrite
		}
		if due[lane] {
			err := erase(ctx, lane)
			due[lane], failures = err != nil, errors.Join(failures, err)
		}
	}
	l.writeMu.Lock()
	defer l.writeMu.Unlock()
	maps.DeleteFunc(due, func(_ model.Lane, failed bool) bool { return !failed })
	maps.Copy(l.due, due)
	if l.dueOnDisk && !l.due[model.LaneState] && !l.due[model.LaneEvents] {
		l.dueOnDisk, failures = false, errors.Join(failures, l.options.Guard.Remove(l.dueFile()))
	}
	return failures
}

func (l *Local) embedded() natsserver.Streams {
	return natsserver.Streams{Store: l.options.Dir, Account: l.server.GlobalAccount(), JS: l.js}
}

func streamConfig(lane model.Lane) jetstream.StreamConfig {
	config := protocol.EmbeddedConfig(lane)
	config.MaxAge = lifetime(lane)
	return config
}

// rewrite stores a lane afresh, without what is void. Only state and events can be published meanwhile.
func (l *Local) rewrite(ctx context.Context, lane model.Lane) error {
	l.eraseMu.Lock()
	defer l.eraseMu.Unlock()
	return l.withStreams(func() error {
		err := l.embedded().Rewrite(ctx, streamConfig(lane), func(message protocol.Stored) []protocol.Stored {
			if lane == model.LaneState && expired(lifetime(lane), receivedAt(message), time.Now()) {
				return nil
			}
			rest, _ := l.remainder(lane, message)
			return rest
		})
		if errors.Is(err, natsserver.ErrInterrupted) {
			l.failWrites(err)
		}
		return err
	})
}

// overwrite erases each message that has a void record or note. What stays of it is stored first,
// so a kill leaves a repeat at worst.
func (l *Local) overwrite(ctx context.Context, lane model.Lane) error {
	reading := protocol.Reading{Lane: lane, Subjects: protocol.ProjectSubjects(lane, "")}
	return protocol.Consume(ctx, l.js, reading, func(message protocol.Stored) error {
		rest, changed := l.remainder(lane, message)
		if !changed {
			return nil
		}
		for _, kept := range rest {
			if err := l.putRemainder(kept, receivedAt(message)); err != nil {
				return err
			}
		}
		return l.streams[lane].SecureDeleteMsg(ctx, message.Position)
	})
}

func (l *Local) putRemainder(message protocol.Stored, received time.Time) error {
	message.Header.Set(headerReceived, received.Format(time.RFC3339Nano))
	l.writeMu.Lock()
	defer l.writeMu.Unlock()
	return l.put(&nats.Msg{Subject: message.Subject, Header: message.Header, Data: message.Body})
}

// remainder returns what may be kept of a message, and whether that is less than all. It then has no signature.
func (l *Local) remainder(lane model.Lane, message protocol.Stored) (rest []protocol.Stored, changed bool) {
	facts, _ := protocol.Decode(message.Body) // what a script wrote through the listener has none, and stays
	project := protocol.ProjectIn(lane, message.Subject)
	if _, changed = l.unvoided(project, facts...); !changed {
		return natsserver.Keep(message), false
	}
	repeats, _ := strconv.Atoi(message.Header.Get(headerRepeats))
	kept, _ := l.unvoided(project, facts[min(max(repeats, 0), len(facts)):]...)
	header := nats.Header{}
	maps.Copy(header, message.Header)
	header.Del(headerRepeats)
	header.Del(protocol.HeaderSignature)
	message.Header = header
	return repack(message, kept), true
}

// repack packs stored facts into new messages, modelled on the one that held them.
func repack(like protocol.Stored, facts []model.Fact) (messages []protocol.Stored) {
	for len(facts) > 0 {
		body, count, err := protocol.Pack(facts)
		if like.Body = body; err == nil {
			messages = append(messages, like)
		}
		facts = facts[max(count, 1):]
	}
	return messages
}

// separate is the upgrade of a stream in which this node's erasable facts share messages with others.
// Those others could not be stored again after an erase: a push reads its log in order.
func separate(message protocol.Stored) []protocol.Stored {
	if facts, err := protocol.Decode(message.Body); err == nil && message.Header.Get(headerHub) == "" {
		return repack(message, facts)
	}
	return natsserver.Keep(message)
}
