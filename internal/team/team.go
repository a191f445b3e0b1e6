package team

import (
	"context"
	"errors"
	"net"
	"slices"
	"sync"
	"time"

	"agentsync/bus"
	"agentsync/internal/checkouts"
	"agentsync/internal/git"
	"agentsync/internal/index"
	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/internal/sessions"
	"agentsync/internal/team/sharing"
	"agentsync/kv"
)

// HubTimeout is how long a command waits for the hub.
const HubTimeout = 3 * time.Second

// Deps are what the service uses.
type Deps struct {
	Bus       *bus.Local
	Fold      kv.Fold // for the relay, which tells it who has left
	Sharing   sharing.Writer
	Stores    *index.Stores
	Sessions  *sessions.Service
	Checkouts *checkouts.Service
	Gate      *Gate
	Peers     *Peers
	// Stop ends the run, so that the next takes this host's new name or identity.
	Stop context.CancelCauseFunc
}

// Service owns the membership and the relay.
type Service struct {
	env         *service.Env
	deps        Deps
	state       sharing.Writer
	subscribers subscribers
	workers     *service.Workers
	links       links
	carriers    chan net.Conn // at the far end of a link: connections that ssh brought

	// changeMu is held through a change of settings and the relay's restart. It comes first in the
	// lock order: its holder calls other services, and waits for jobs and for the relay's goroutines.
	changeMu sync.Mutex

	mu         sync.Mutex
	relay      *bus.Relay
	heartbeat  time.Time
	uncovered  string            // the checkouts without consent when the relay started
	heldShares map[string]string // and the shares that it holds back
	deciding   bool              // the person has asked what a share would send
}

// New makes the service, which connects to nothing until Start.
func New(env *service.Env, deps Deps) *Service {
	return &Service{
		env: env, deps: deps, state: deps.Sharing, workers: service.NewWorkers(env.Ctx), carriers: make(chan net.Conn),
	}
}

// Start starts the relay, if this host has joined a hub.
func (s *Service) Start() error {
	s.changeMu.Lock()
	defer s.changeMu.Unlock()
	if err := s.followCheckouts(); err != nil {
		return err
	}
	if s.Relay() == nil {
		if err := s.startRelay(); err != nil {
			return err
		}
	}
	s.workers.Every(service.Tick, s.maintain)
	s.workers.Every(service.Tick, func(int) { s.deps.Peers.publishAllRounds() })
	s.workers.Every(farewellPause, func(int) { s.env.Report(s.sayFarewells(s.workers.Ctx)) })
	return nil
}

// Close tells the hub that this host is going, and stops the relay and the links.
func (s *Service) Close() {
	s.workers.Close()
	s.sayGoodbye()
	if relay := s.Relay(); relay != nil {
		relay.Stop()
	}
	s.links.close()
}

func (s *Service) current() (sharing.Settings, *bus.Relay) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.state.Settings(), s.relay
}

func (s *Service) restart() { s.deps.Stop(service.ErrReload) }

// Relay returns the relay, or nil if this host has joined no hub.
func (s *Service) Relay() *bus.Relay {
	_, relay := s.current()
	return relay
}

// change saves a change, and restarts the relay under it. The caller holds changeMu.
func (s *Service) change(edit func(*sharing.Settings)) error {
	settings, relay := s.current()
	settings.Shares = slices.Clone(settings.Shares)
	edit(&settings)
	if relay != nil {
		relay.Stop()
	}
	if err := settings.Save(s.env.Run); err != nil {
		return errors.Join(err, s.startRelay()) // under the settings that still hold
	}
	s.mu.Lock()
	s.relay = nil
	s.state.Set(settings, nil)
	s.mu.Unlock()
	return s.startRelay()
}

func (s *Service) startRelay() error {
	settings := s.state.Settings()
	if settings.Membership == nil {
		return nil
	}
	membership, announced := *settings.Membership, s.announce(true)
	if membership.Grant != "" {
		if err := s.keyring().Accept(membership.Grant); err != nil {
			return err
		}
	}
	for _, share := range settings.Shares {
		if err := s.state.PinSeal(share); err != nil {
			return err
		}
	}
	uncovered, held := s.allUncovered(settings.Shares), s.state.Held(settings.Shares)
	if settings.IsLinked() {
		var err error
		if membership.Dial, err = s.startLinks(settings); err != nil {
			return err
		}
	}
	isKept := make(chan struct{})
	outbound := func(fact model.Fact, share model.Share) (model.Fact, bool) {
		<-isKept // the gate asks this very relay for the hub's seals
		return s.deps.Gate.Outbound(fact, share)
	}
	// The relay outlives the run's context, to say goodbye.
	relay := s.deps.Bus.StartRelay(context.WithoutCancel(s.env.Ctx), bus.RelayOptions{
		Membership: membership, Shares: settings.Shares, OwnHosts: s.env.Config.Team.OwnHosts, Outbound: outbound,
		Ordered: s.noteOrder, Answer: s.deps.Peers.Answer, Cloned: s.restart, Held: held,
		Departed: s.deps.Fold.SetDepartures,
	})
	s.mu.Lock()
	s.relay, s.uncovered, s.heldShares = relay, uncovered, held
	s.state.Set(settings, relay)
	s.mu.Unlock()
	close(isKept)
	for _, share := range s.state.Shares() {
		s.deps.Checkouts.Follow(share.Project)
	}
	return announced
}

func (s *Service) maintain(ticks int) {
	// The command that started the node may be a join or a share, whose flags come before the variable.
	const ticksForFlags = 3
	if s.state.Settings().ShareFirst != "" && ticks >= ticksForFlags && !s.isDeciding() {
		for _, live := range s.deps.Sessions.Where(func(m model.Session) bool { return m.Live() && m.Cwd != "" }) {
			s.shareFirst(&service.Call{Ctx: s.workers.Ctx, Place: git.Locate(live.Cwd)})
		}
	}
	if !s.changeMu.TryLock() {
		return
	}
	defer s.changeMu.Unlock()
	s.followOwners()
	settings, relay := s.current()
	if relay == nil {
		return
	}
	if s.heartbeatDue() {
		s.env.Report(s.announce(true))
		if relay.Status().Connected {
			s.env.Report(contacts(s.env).Set(settings.Membership.Address(), time.Now()))
		}
	}
	for _, share := range settings.Shares {
		s.env.Report(s.env.Bus.Publish(share.Project, s.env.View.Reopened(share.Project)...))
	}
	withdrawn := func(share model.Share) bool { return share.Withdrawn }
	if slices.ContainsFunc(settings.Shares, withdrawn) && relay.Status().Flushed {
		s.env.Report(s.change(func(next *sharing.Settings) { next.Shares = slices.DeleteFunc(next.Shares, withdrawn) }))
	}
	if ticks%2 == 0 { // it looks at every checkout; the gate itself does not wait for that
		s.env.Report(s.followCheckouts())
	}
	s.env.Report(s.followSeals(s.workers.Ctx))
}
