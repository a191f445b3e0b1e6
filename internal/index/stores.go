package index

import (
	"errors"
	"os"
	"sync/atomic"
	"time"

	"agentsync/adapters/registry"
	"agentsync/internal/model"
	"agentsync/internal/safewrite"
	"agentsync/internal/service"
	"agentsync/kv"
)

// Files in the state folder.
const (
	IndexFile     = "index.db"
	forgottenFile = "forgotten.json"
	watchFolder   = "watch"
)

// Stores owns the index and the reading of the stores.
type Stores struct {
	Index     *Index
	Reader    *Reader
	Retention *Retention

	env          *service.Env
	workers      *service.Workers
	subscribers  [Late + 1][]func(Update)
	swept        []func()
	indexChanged atomic.Bool // since the index was last maintained
	nextSweep    time.Time   // only maintain touches it
	environments environments
}

// indexRules are the user's policy, and the tasks, whose sessions stay after their transcripts have gone.
type indexRules struct {
	*Retention
	kv.Board
}

// Stage is when a subscriber is told of an update. Within a stage, they are told in the order in which they subscribed.
type Stage int

// The stages.
const (
	Early  Stage = iota // before anything of the update is published
	Normal              // features are made from the bottom up, so each follows those that it uses
	Late                // once every feature knows of it
)

// OpenStores opens the index, and reads nothing yet.
func OpenStores(env *service.Env) (*Stores, error) {
	policy, err := OpenRetention(env.Home.File(forgottenFile), env.Guard, env.Config.Index, registry.EnvOf(env.Vars))
	if err != nil {
		return nil, err
	}
	if err := env.Guard.MkdirAll(env.Home.File(watchFolder)); err != nil {
		return nil, err
	}
	opened, rebuilt, err := Open(env.Ctx, env.Home.File(IndexFile), indexRules{policy, kv.NewBoard(env.View)})
	if err != nil {
		return nil, err
	}
	if rebuilt != "" {
		env.Log.Warn("rebuilding the index", "reason", rebuilt)
	}
	s := &Stores{Index: opened, Retention: policy, env: env, workers: service.NewWorkers(env.Ctx)}
	if err := opened.Readmit(env.Ctx, s.indexLimit()); err != nil {
		return nil, errors.Join(err, opened.Close())
	}
	return s, nil
}

// OnUpdate subscribes to the changes to the index, which come one at a time and in order. Call it before Prepare.
func (s *Stores) OnUpdate(stage Stage, subscriber func(Update)) {
	s.subscribers[stage] = append(s.subscribers[stage], subscriber)
}

// OnSwept subscribes to removed text having been erased from the index. Call it before Start.
func (s *Stores) OnSwept(subscriber func()) { s.swept = append(s.swept, subscriber) }

// Prepare makes the reader, once nothing writes to the index behind its back.
func (s *Stores) Prepare() (err error) {
	s.Reader, err = NewReader(s.env.Ctx, ReaderOptions{
		Index: s.Index, Guard: s.env.Guard, Log: s.env.Log, Poll: s.env.Config.Node.Poll, GOOS: os.Getenv("AGENTSYNC_WATCH_AS"),
		Scratch: s.env.Home.File(watchFolder), Own: safewrite.Resolve(s.env.Home.State), Updated: s.updated,
	})
	if err == nil {
		s.recallEnvironments()
	}
	return err
}

// Start begins to read.
func (s *Stores) Start() {
	s.workers.Go(func() { s.Reader.Run(s.workers.Ctx, s.env.Report) })
	s.workers.Every(service.Tick, func(count int) {
		// The end of a task, or time, also makes work.
		if s.indexChanged.Swap(false) || count%10 == 1 {
			s.maintain()
		}
	})
}

// Stop ends the reading. The index stays open for the services that are still closing.
func (s *Stores) Stop() { s.workers.Close() }

// Close closes the index.
func (s *Stores) Close() {
	s.Stop()
	s.env.Report(s.Index.Close())
}

func (s *Stores) updated(update Update) {
	s.indexChanged.Store(true)
	for _, stage := range s.subscribers {
		for _, subscriber := range stage {
			subscriber(update)
		}
	}
}

// maintain does the index's slow work behind the reading.
func (s *Stores) maintain() {
	ctx := s.workers.Ctx
	s.env.Report(s.Reader.Write(func() (Update, error) { return s.Index.DropOrphans(ctx) }))
	s.env.Report(s.trim())
	s.env.Report(s.Index.Checkpoint(ctx))
	if began := time.Now(); began.After(s.nextSweep) {
		s.env.Report(s.Index.Sweep(ctx))
		for _, subscriber := range s.swept {
			subscriber()
		}
		s.nextSweep = time.Now().Add(100 * time.Since(began)) // it rewrites the whole search index
	}
	done, err := false, error(nil)
	for began := time.Now(); !done && err == nil && s.Reader.Progress() == "" && time.Since(began) < service.Tick; {
		done, err = s.Index.IndexWords(ctx)
	}
	s.env.Report(err)
	if !done {
		s.indexChanged.Store(true)
	}
}

// indexLimit is in bytes; 0 for none.
func (s *Stores) indexLimit() int64 { return int64(min(s.env.Config.Index.MaxMegabytes, 1<<31)) << 20 }

func (s *Stores) trim() error {
	if s.indexLimit() == 0 {
		return nil
	}
	return s.Index.Trim(s.env.Ctx, s.indexLimit(), time.Now().Add(-model.Quiet))
}
