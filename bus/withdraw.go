package bus

import (
	"context"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"agentsync/bus/protocol"
	"agentsync/internal/model"
)

// Withdraw voids all that this host has shared of a project, also from a store
// that it had before this one.
func (l *Local) Withdraw(ctx context.Context, project string) error {
	l.eraseMu.Lock()
	defer l.eraseMu.Unlock()
	newest := map[string]model.Fact{}
	for lane, stream := range l.streams {
		subjects := protocol.WriterSubjects(lane, project, l.origin+".*")
		info, err := stream.Info(ctx, jetstream.WithSubjectFilter(subjects))
		if err != nil {
			return err
		}
		for subject := range info.State.Subjects {
			if strings.Contains(subject, l.Writer()) {
				continue
			}
			message, err := protocol.Latest(ctx, stream, subject)
			if err != nil {
				return err
			}
			if facts, err := protocol.Decode(message.Body); err == nil && protocol.Last(facts).Seq > newest[facts[0].Epoch].Seq {
				last := protocol.Last(facts)
				last.Received = receivedAt(message)
				newest[last.Epoch] = last
			}
		}
	}
	withdrawal := model.Withdrawal{Epochs: map[string]uint64{}}
	for epoch, fact := range newest {
		// An epoch that has written since this one began belongs to a clone. The margin is for the network's delay.
		if fact.Received.Before(l.info.Began.Add(time.Second)) {
			withdrawal.Epochs[epoch] = fact.Seq + 1
		}
	}
	return l.Publish(project, model.Draft{Kind: model.KindWithdrawal, Data: withdrawal})
}

// forgetWithdrawn drops from memory what others had shared before they withdrew. The caller holds writeMu.
func (l *Local) forgetWithdrawn(facts []model.Fact) {
	for _, withdrawal := range facts {
		for writer, before := range withdrawal.Voids() {
			if writer == l.Writer() {
				continue
			}
			l.forgetState(func(fact model.Fact) bool {
				return fact.Project == withdrawal.Project && fact.Writer() == writer && fact.Seq < before
			})
			for lane := range l.held {
				subject := protocol.WriterSubjects(lane, withdrawal.Project, writer)
				l.forgetHeld(lane, subject, func(seq uint64, _ int64) bool { return seq < before })
			}
		}
	}
}

// DropOthers erases other hosts' state of a project, once it is no longer shared.
func (l *Local) DropOthers(ctx context.Context, project string) error {
	if err := l.dropOthers(ctx, project); err != nil {
		return err
	}
	return l.eraseNow(ctx, model.LaneState)
}

func (l *Local) dropOthers(ctx context.Context, project string) error {
	l.eraseMu.Lock()
	defer l.eraseMu.Unlock()
	if err := l.withStreams(func() error { return l.purgeOthers(ctx, project) }); err != nil {
		return err
	}
	l.writeMu.Lock()
	defer l.writeMu.Unlock()
	own := l.Writer()
	dropped := l.forgetState(func(fact model.Fact) bool { return fact.Project == project && fact.Writer() != own })
	for i := range dropped {
		dropped[i].Gone = true
	}
	l.apply(dropped)
	return nil
}

// purgeOthers asks the stream what it has, since state that came late outlasts its entry in memory.
func (l *Local) purgeOthers(ctx context.Context, project string) error {
	stream := l.streams[model.LaneState]
	info, err := stream.Info(ctx, jetstream.WithSubjectFilter(protocol.ProjectSubjects(model.LaneState, project)))
	if err != nil {
		return err
	}
	own := protocol.StateSubjects(project, l.Writer(), "")
	for subject := range info.State.Subjects {
		if strings.HasPrefix(subject, own) {
			continue
		}
		if err := stream.Purge(ctx, jetstream.WithPurgeSubject(subject)); err != nil {
			return err
		}
	}
	return nil
}
