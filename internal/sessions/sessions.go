// Package sessions knows who is here: this host's recent sessions and their
// states, which it publishes, and how to find any session by what a user types.
//
// visits.go, reach*.go, quotes.go and walker.go find which other checkouts a session has seen.
package sessions

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"agentsync/adapters"
	"agentsync/internal/index"
	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/internal/team/sharing"
	"agentsync/kv"
)

// Service holds this host's recent sessions. Older ones stay in the index.
type Service struct {
	env     *service.Env
	deps    Deps
	workers *service.Workers
	// evidence outlasts a run, so that a restart does not change a session's state.
	evidence kv.MemoTable[string, evidence]
	rows     rowNumbers
	calls    announcements
	walker   walker
	removed  []func() // see OnRemoved
	// unfollowed is when a search was last made without a walk. Earlier walks say nothing of it.
	unfollowed atomic.Int64

	searchMu sync.Mutex
	searched kv.MemoTable[string, bool] // by sealed project: see FindEarlierQuotes

	// mu is held while a session is published, so it comes before the bus's locks and the view's.
	// Ingest and the ledgers take it under their locks, so nothing under it may take another service's.
	mu      sync.Mutex
	byRef   map[string]*session
	waiting map[string][]toolCall // what waitingFile holds
	orphans map[string]bool       // by fork: its parent is not known, nor where that worked
}

// Deps are what the service uses.
type Deps struct {
	Sharing *sharing.State
	Stores  *index.Stores
	// Installed is when the state folder began. What a session was shown before that is not on record.
	Installed time.Time
}

type session struct {
	index.Session
	evidence evidence
	// indexedUntil is how far the index had it when the node started.
	indexedUntil time.Time
	announced    map[string]time.Time // by hash: edits that are on the events stream
	vars         map[string]string    // of its last hook
	prompted     time.Time            // when the person last typed
	wroteAgain   time.Time            // of the first entry that it has gained since it was published

	calls openCalls // never published

	published   model.Session
	publishedTo []string // ids of projects
	publishedIn []string
}

// indexed reports whether the index has anything of it. Otherwise only hooks have told of it.
func (s *session) indexed() bool { return s.Entries > 0 || s.ForkedFrom != "" }

// Local is a copy of what the node knows of one of its recent sessions.
type Local struct {
	model.Session
	Roots    []string  // the checkouts that it has worked in, its own first
	Projects []string  // their ids
	Prompted time.Time // when the person last typed
	Indexed  bool      // the index has its transcript
	Hooked   bool      // its hooks reach this node
	// Replaces names the sessions that were cleared to begin this one. It gets their mail.
	Replaces []string
	// Informed is true if its hooks pass news on to its model, and have not ceased to.
	Informed bool
	// Interrupted is true if the person stopped its last turn.
	Interrupted bool
	// Wakeable is true if its agent has said that a background hook will wait once its turn has ended.
	Wakeable bool
	// AtPrompt is true if its own turn is over. It may still count as working, for a subagent in the background.
	AtPrompt bool
	// InDialog is true while the person has a menu open, behind which no turn starts.
	InDialog bool
}

// hooksRun is false if no hook has come, or none since before its last prompt.
func (s *session) hooksRun() bool {
	return !s.evidence.Hooked.IsZero() && s.prompted.Before(s.evidence.Hooked.Add(lateWrites))
}

func (s *session) local() Local {
	return Local{
		Session: s.published, Roots: s.Roots, Projects: s.publishedTo, Prompted: s.prompted, Indexed: s.indexed(),
		Hooked: !s.evidence.Hooked.IsZero(), Replaces: s.evidence.Replaces, Interrupted: s.evidence.Interrupted, Wakeable: s.evidence.Wakeable,
		Informed: s.evidence.Informs && s.hooksRun(), InDialog: s.evidence.probe.InDialog,
		AtPrompt: s.published.State == model.StateIdle || s.evidence.Stopped && s.evidence.probe.State == model.StateWorking,
	}
}

// New makes the service, which knows no session until Start.
func New(env *service.Env, deps Deps) *Service {
	s := &Service{
		env: env, deps: deps, workers: service.NewWorkers(env.Ctx), byRef: map[string]*session{},
		evidence: kv.NewMemoTable[string, evidence](env.Memo, "evidence", model.RecordsKept),
		searched: kv.NewMemoTable[string, bool](env.Memo, "searched", model.RecordsKept),
		orphans:  map[string]bool{},
		waiting:  map[string][]toolCall{},
		rows:     newRowNumbers(env.Memo),
		walker:   newWalker(env.Vars["HOME"]),
	}
	deps.Stores.OnUpdate(index.Normal, s.Update)
	deps.Stores.OnUpdate(index.Late, s.AnnounceEdits)
	return s
}

// OnRemoved subscribes to a published session's transcript having gone. The subscriber
// runs under the service's lock, and may take no other. Call it before Start.
func (s *Service) OnRemoved(subscriber func()) { s.removed = append(s.removed, subscriber) }

// Start loads the recent sessions, and keeps their states up to date.
func (s *Service) Start() error {
	if err := s.load(); err != nil {
		return err
	}
	s.Review()
	s.workers.Every(service.Tick, func(count int) {
		s.Review()
		if count%60 == 10 {
			s.expire()
		}
	})
	s.workers.Every(service.Tick, func(int) { s.env.Report(s.FindEarlierQuotes(s.workers.Ctx)) })
	return nil
}

// Close stops the service.
func (s *Service) Close() { s.workers.Close() }

func (s *Service) load() error {
	roots, err := s.deps.Stores.Index.Roots(s.env.Ctx)
	if err != nil {
		return err
	}
	s.identifyRoots(roots)
	recent, _, err := s.deps.Stores.Index.Sessions(s.env.Ctx, index.Filter{Since: time.Now().Add(-model.Recent)})
	if err != nil {
		return err
	}
	for i, stored := range recent {
		recent[i] = s.placed(stored)
		s.inherit(recent[i])
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.loadWaiting()
	for _, stored := range recent {
		s.keep(stored).indexedUntil = stored.Updated
	}
	for ref := range s.waiting {
		if s.byRef[ref] == nil {
			s.saveWaiting(ref, nil)
		}
	}
	for _, project := range s.env.View.Projects() {
		for _, item := range kv.Sessions.All(s.env.View, project) {
			switch kept := s.byRef[item.Value.Ref]; {
			case !item.Own:
			case kept == nil:
				s.withdraw(project, item.Value.Ref)
			default:
				kept.published = item.Value
				kept.publishedTo = append(kept.publishedTo, project)
			}
		}
	}
	return nil
}

// identifyRoots asks git about the roots that are new or have changed, which must not happen under the lock.
func (s *Service) identifyRoots(roots []string) {
	for _, root := range roots {
		s.env.ProjectOf(root)
		s.env.Projects.Refresh(s.env.Ctx, root)
	}
}

// identify is identifyRoots for a session, which it places.
func (s *Service) identify(stored index.Session) index.Session {
	stored = s.placed(stored)
	s.identifyRoots(stored.Roots)
	return stored
}

// keep holds a session in memory. The caller holds mu.
func (s *Service) keep(stored index.Session) *session {
	kept := s.byRef[stored.Ref]
	if kept == nil {
		kept = &session{announced: map[string]time.Time{}}
		kept.evidence = s.evidenceOf(stored.Ref)
		kept.calls.waiting = slices.Clone(s.waiting[stored.Ref])
		s.byRef[stored.Ref] = kept
	}
	if len(stored.Roots) == 0 { // a hook may have said where it is
		stored.Cwd, stored.Roots = kept.Cwd, kept.Roots
	}
	kept.Session = stored
	return kept
}

// Get returns a recent session of this host.
func (s *Service) Get(ref string) (Local, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if kept := s.byRef[ref]; kept != nil {
		return kept.local(), true
	}
	return Local{}, false
}

// Where returns the recent sessions of this host that pass a test.
// The test runs under the service's lock, and must look at nothing but its argument.
func (s *Service) Where(test func(model.Session) bool) []Local {
	s.mu.Lock()
	defer s.mu.Unlock()
	var all []Local
	for _, kept := range s.byRef {
		if test(kept.published) {
			all = append(all, kept.local())
		}
	}
	return all
}

// All returns the recent sessions of this host.
func (s *Service) All() []Local { return s.Where(func(model.Session) bool { return true }) }

// AnyLive reports whether a session is live.
func (s *Service) AnyLive() bool { return len(s.Where(model.Session.Live)) > 0 }

// Review looks at the agents' processes and the clock, and publishes what that changes.
func (s *Service) Review() {
	s.endAllowedWaits()
	found := s.probe()
	now := time.Now()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.followTerminals(found, now)
	for ref, kept := range s.byRef {
		seen, listed := found[ref]
		if !listed {
			seen.Alive = kept.evidence.Runs()
		}
		kept.evidence.Probe(seen, listed, now)
		if seen.State != "" && !seen.Waiting { // a hook may come before the process says that it waits
			kept.calls.endWaits(now.Add(-lateWrites))
		}
		if seen.Alive || kept.published.State != model.StateEnded {
			s.publish(kept)
		}
	}
}

func (s *Service) probe() map[string]adapters.Liveness {
	found := map[string]adapters.Liveness{}
	for _, agent := range s.deps.Stores.Reader.Agents() {
		prober, ok := agent.Adapter.(adapters.Prober)
		if !ok {
			continue
		}
		for id, seen := range prober.Probe() {
			if ref := model.Ref(agent.Name, id); !found[ref].Alive {
				found[ref] = seen
			}
		}
	}
	return found
}

// Remove takes a session out of memory and off the bus.
func (s *Service) Remove(ref string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.byRef, ref)
	s.saveWaiting(ref, nil)
	s.withdrawEverywhere(ref)
}

func (s *Service) expire() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, kept := range s.byRef {
		maps.DeleteFunc(kept.announced, func(_ string, at time.Time) bool {
			return !at.IsZero() && time.Since(at) > announceAge
		})
		if !kept.published.Live() && (time.Since(kept.Updated) > model.Recent || !kept.indexed()) {
			s.drop(kept)
		}
	}
}
