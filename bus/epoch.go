package bus

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"

	"agentsync/bus/natsserver"
	"agentsync/bus/protocol"
	"agentsync/internal/model"
	"agentsync/internal/text"
)

const (
	storeFormat = 1
	// factsPerRun spaces the sequence numbers of a node's runs, so that none is
	// used twice without each having to be saved.
	factsPerRun    = 1_000_000_000
	runsRemembered = 200
)

// storeInfo lives and dies with the streams: a wiped store is a new epoch.
type storeInfo struct {
	Format int               `json:"format"`
	Epoch  string            `json:"epoch"`
	Began  time.Time         `json:"began,omitzero"` // when the epoch did
	Runs   uint64            `json:"runs"`
	RunIDs map[uint64]string `json:"run_ids"`
	// Former is an epoch that was found in use elsewhere, until its records have moved to this one.
	Former string `json:"former,omitempty"`
	// Nameless is set from finding this file lost until the streams have told the former epoch.
	Nameless bool `json:"nameless,omitempty"`
}

func (i storeInfo) nextEpoch() storeInfo {
	i.Former, i.Epoch, i.Began = i.Epoch, text.NewID(), time.Now().UTC()
	return i
}

func (l *Local) infoFile() string { return filepath.Join(l.options.Dir, "store.json") }

func (l *Local) saveInfo(info storeInfo) error {
	return l.options.Guard.WriteJSON(l.infoFile(), info)
}

// beginRun counts this run in the store's file, which it makes if need be.
func (l *Local) beginRun() error {
	content, err := os.ReadFile(l.infoFile())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	info := storeInfo{RunIDs: map[uint64]string{}}
	// The format is read even if a newer one has changed the shape of the rest.
	unreadable := json.Unmarshal(content, &info) != nil
	if info.Format > storeFormat {
		const tooNew = "%s has format %d, and this version of agentsync reads up to %d: upgrade agentsync"
		return fmt.Errorf(tooNew, l.infoFile(), info.Format, storeFormat)
	}
	if unreadable || !text.IsHash(info.Epoch) || info.RunIDs == nil {
		if content != nil {
			if err := l.options.Guard.WriteFile(filepath.Join(l.aside, "store.json"), content, 0o600); err != nil {
				return err
			}
		}
		_, noStreams := os.Stat(filepath.Join(l.options.Dir, server.JetStreamStoreDir))
		info = storeInfo{Epoch: text.NewID(), Began: time.Now().UTC(), RunIDs: map[uint64]string{}, Nameless: noStreams == nil}
	}
	info.Format, info.Runs = storeFormat, max(info.Runs, l.options.After/factsPerRun)
	l.info = info
	return l.countRun()
}

func (l *Local) countRun() error {
	l.info.Runs++
	l.info.RunIDs[l.info.Runs] = text.NewID()[:8]
	delete(l.info.RunIDs, l.info.Runs-runsRemembered)
	l.seq = l.info.Runs * factsPerRun
	return l.saveInfo(l.info)
}

var errCloned = errors.New(
	"the hub has facts under this host's name that it never wrote, so its disk was cloned or restored; starting a new epoch",
)

// checkOwn makes sure that facts which the hub has under this writer's name
// came from this store. If not, the next run has a new epoch.
func (l *Local) checkOwn(facts []model.Fact) error {
	l.writeMu.Lock()
	defer l.writeMu.Unlock()
	for _, fact := range facts {
		run := fact.Seq / factsPerRun
		id, remembered := l.info.RunIDs[run]
		// Notes never expire, so a missing one was written after this copy was made.
		lane := fact.Kind.Lane()
		missing := lane == model.LaneNotes && !l.holds(lane, protocol.Subject(lane, fact), fact.Seq)
		if run > l.info.Runs || remembered && id != fact.Run || missing {
			return errors.Join(errCloned, l.saveInfo(l.info.nextEpoch()))
		}
	}
	return nil
}

// leaveFormerEpoch moves this store's records to its new epoch, so that those
// still unsent are not lost, and leaves the old epoch to the clone that uses it.
func (l *Local) leaveFormerEpoch(ctx context.Context) error {
	if l.info.Former == "" {
		return nil
	}
	for lane, stream := range l.streams {
		subjects := protocol.WriterSubjects(lane, "*", l.Origin()+"."+l.info.Former)
		err := protocol.Walk(ctx, stream, subjects, 1, func(_ protocol.Stored, facts []model.Fact) error {
			if !protocol.Lasting(lane) {
				return nil
			}
			for i := range facts {
				facts[i].Epoch = l.info.Epoch
			}
			return l.store(lane, facts)
		})
		if err == nil {
			err = stream.Purge(ctx, jetstream.WithPurgeSubject(subjects))
		}
		if err == nil { // or else the purged facts would stay on the disk, where no later erase finds them
			err = l.embedded().Rewrite(ctx, streamConfig(lane), natsserver.Keep)
		}
		if err != nil {
			return fmt.Errorf("start a new epoch: %w", err)
		}
	}
	l.info.Former = ""
	return l.saveInfo(l.info)
}

// AdoptNotes writes under this host's key the notes and tasks that it wrote under one that it has
// lost. Unlike others' records they were never signed here, so no refill can carry them.
// They keep their clocks, and so replace nothing that was written later.
func (l *Local) AdoptNotes(ctx context.Context, project string) error {
	l.writeMu.Lock()
	defer l.writeMu.Unlock()
	defer l.written.Raise()
	var adopted []model.Fact
	subjects := protocol.ProjectSubjects(model.LaneNotes, project)
	err := protocol.Walk(ctx, l.streams[model.LaneNotes], subjects, 1, func(message protocol.Stored, facts []model.Fact) error {
		for _, former := range facts {
			if former.Origin != l.origin && message.Header.Get(headerHub) == "" {
				fact, _ := l.stamp(project, model.Draft{Kind: former.Kind, Key: former.Key, Data: former.Data}) // it is JSON already
				fact.Clock = former.Clock
				adopted = append(adopted, fact)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return l.store(model.LaneNotes, adopted)
}
