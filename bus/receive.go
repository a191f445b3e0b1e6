package bus

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"

	"agentsync/bus/protocol"
	"agentsync/internal/model"
)

// receive stores a verified message from the hub, under this node's id for
// the project, without what is void or a repeat. What is held is known from the
// streams themselves, so pulling anything twice is harmless.
func (l *Local) receive(ctx context.Context, lane model.Lane, project string, message protocol.Stored, facts []model.Fact) error {
	ctx = context.WithoutCancel(ctx)
	l.eraseMu.Lock()
	defer l.eraseMu.Unlock()
	l.writeMu.Lock()
	defer l.writeMu.Unlock()
	first := facts[0]
	first.Project = project
	message.Subject = protocol.Subject(lane, first)
	rest, void := l.remainder(lane, message)
	if !void {
		return l.storeNews(ctx, lane, message, facts)
	}
	if lane == model.LaneNotes {
		l.noteVoided() // the hub is to erase it too
	}
	for _, message := range rest {
		facts, _ := protocol.Decode(message.Body) // they were just encoded
		if err := l.storeNews(ctx, lane, message, facts); err != nil {
			return err
		}
	}
	return nil
}

// storeNews stores a message unless all of it is a repeat. The caller holds writeMu.
func (l *Local) storeNews(ctx context.Context, lane model.Lane, message protocol.Stored, facts []model.Fact) error {
	first := facts[0]
	isRepeat, err := l.repeatTest(ctx, lane, message.Subject, formOf(message, first))
	if err != nil {
		return err
	}
	repeats := 0
	for repeats < len(facts) && isRepeat(facts[repeats]) {
		repeats++
	}
	if repeats == len(facts) {
		return nil
	} else if repeats > 0 {
		message.Header.Set(headerRepeats, strconv.Itoa(repeats))
	}
	news := localise(lane, message, facts)
	if err := errors.Join(l.scheduleFor(news), l.scheduleIfLate(message.Subject, first)); err != nil {
		return err
	}
	if err := l.put(&nats.Msg{Subject: message.Subject, Header: message.Header, Data: message.Body}); err != nil {
		return err
	}
	if lane == model.LaneState {
		delete(l.forms, message.Subject)
		if came := formOf(message, first); came != teamForm {
			l.forms[message.Subject] = came
		}
	}
	if lane == model.LaneEvents {
		l.newestEvent[message.Subject] = protocol.Last(facts).Seq
	}
	l.accept(news, time.Now())
	l.forgetWithdrawn(news)
	return nil
}

// scheduleIfLate has the state erased again if a fact replaces a value and is older than its writer's
// latest forgetting. A forgetting travels in another stream, so it can arrive before the state that it voids.
func (l *Local) scheduleIfLate(subject string, fact model.Fact) error {
	former, replaces := l.state[subject]
	if _, forgetting := l.voids.marks(former.Project, fact.Writer()); replaces && fact.Seq < forgetting {
		return l.schedule(model.LaneState)
	}
	return nil
}

// form ranks the versions in which one state fact can come, the fullest highest.
type form int

const (
	noOwnForm form = iota - 1 // a tombstone: the owner's hosts now get the team's version of this fact
	teamForm
	ownForm
)

func formOf(message protocol.Stored, fact model.Fact) form {
	switch {
	case message.Header.Get(headerOwn) == "":
		return teamForm
	case fact.Gone:
		return noOwnForm
	}
	return ownForm
}

func (l *Local) repeatTest(ctx context.Context, lane model.Lane, subject string, came form) (func(model.Fact) bool, error) {
	switch lane {
	case model.LaneState:
		// One fact has several forms, by the sharing level.
		held := l.state[subject]
		return func(fact model.Fact) bool {
			order := cmp.Or(cmp.Compare(fact.Seq, held.Seq), cmp.Compare(came, l.forms[subject]))
			return order < 0 || order == 0 && bytes.Equal(fact.Data, held.Data)
		}, nil
	case model.LaneEvents:
		if _, known := l.newestEvent[subject]; !known {
			last, err := protocol.Latest(ctx, l.streams[lane], subject)
			if err != nil {
				return nil, err
			} else if facts, err := protocol.Decode(last.Body); err == nil {
				l.newestEvent[subject] = protocol.Last(facts).Seq
			}
		}
		return func(fact model.Fact) bool { return fact.Seq <= l.newestEvent[subject] }, nil
	}
	// Not by the highest number: any member may copy a record to the hub, and
	// could hide the earlier ones by copying a later one first.
	return func(fact model.Fact) bool { return l.holds(lane, subject, fact.Seq) }, nil
}
