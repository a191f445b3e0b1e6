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
	subscribers  []func(Update)
	indexChanged atomic.Bool // since the index was last maintained
	nextSweep    time.Time   // only maintain touches it
	environments environments
}

// indexRules are the user's policy, and which sessions must be kept for other reasons.
type indexRules struct {
	*Retention
	needs func(ref string) bool
}

func (r indexRules) Needs(ref string) bool { return r.needs(ref) }

// OpenStores opens the index, and reads nothing yet. Needs says which sessions stay
// in it after their transcripts have gone.
func OpenStores(env *service.Env, needs func(ref string) bool) (*Stores, error) {
	policy, err := OpenRetention(env.Home.File(forgottenFile), env.Guard, env.Config.Index, registry.EnvOf(env.Vars))
	if err != nil {
		return nil, err
	}
	if err := env.Guard.MkdirAll(env.Home.File(watchFolder)); err != nil {
		return nil, err
	}
	opened, rebuilt, err := Open(env.Ctx, env.Home.File(IndexFile), indexRules{policy, needs})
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

// Prepare makes the reader, once nothing writes to the index behind its back.
// The subscribers are told of each change to the index, one at a time and in order.
func (s *Stores) Prepare(subscribers ...func(Update)) (err error) {
	s.subscribers = subscribers
	s.Reader, err = NewReader(s.env.Ctx, ReaderOptions{
		Index: s.Index, Guard: s.env.Guard, Log: s.env.Log, Poll: s.env.Config.Node.Poll, GOOS: os.Getenv("AGENTSYNC_WATCH_AS"),
		Scratch: s.env.Home.File(watchFolder), Own: safewrite.Resolve(s.env.Home.State), Updated: s.updated,
	})
	if err == nil {
		s.recallEnvironments()
	}
	return err
}

// Start begins to read. Swept is called each time that removed text has been erased from the index.
func (s *Stores) Start(swept func()) {
	s.workers.Go(func() { s.Reader.Run(s.workers.Ctx, s.env.Report) })
	s.workers.Every(service.Tick, func(count int) {
		// The end of a task, or time, also makes work.
		if s.indexChanged.Swap(false) || count%10 == 1 {
			s.maintain(swept)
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
	for _, subscriber := range s.subscribers {
		subscriber(update)
	}
}

// maintain does the index's slow work behind the reading.
func (s *Stores) maintain(swept func()) {
	ctx := s.workers.Ctx
	s.env.Report(s.Reader.Write(func() (Update, error) { return s.Index.DropOrphans(ctx) }))
	s.env.Report(s.trim())
	s.env.Report(s.Index.Checkpoint(ctx))
	if began := time.Now(); began.After(s.nextSweep) {
		s.env.Report(s.Index.Sweep(ctx))
		swept()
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
