package team

import (
	"context"
	"errors"
	"net"
	"slices"
	"sync"
	"time"

	"agentsync/bus"
	"agentsync/internal/api"
	"agentsync/internal/checkouts"
	"agentsync/internal/git"
	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/internal/sessions"
)

// HubTimeout is how long a command waits for the hub.
const HubTimeout = 3 * time.Second

// Deps are what the service uses.
type Deps struct {
	Bus       *bus.Local
	Sessions  Sessions
	Checkouts Checkouts
	// WaitForIngest returns once the projects of recent sessions are known.
	WaitForIngest func(*service.Call) error
	// Excludes reports whether a path lies in a folder that the person has excluded.
	Excludes func(path string) bool
	// Restart ends the run, so that the next takes this host's new name or identity.
	Restart func()
}

// Sessions tells which sessions are here.
type Sessions interface {
	Where(func(model.Session) bool) []sessions.Local
	Reached(search string) []string
}

// Checkouts keeps the records of shared projects up to date.
type Checkouts interface {
	Follow(project string, asked ...string) []*checkouts.Checkout
	InspectHere(c *service.Call, sweep bool)
}

// Callbacks reach the services above this one.
type Callbacks struct {
	// Prepare publishes what a share's level adds to the state that every project has.
	Prepare func(model.Share)
	// Changed is told once a project's share has changed or ended.
	Changed func(ctx context.Context, project string) error
	// Code lists the files that a share of the caller's project would send, if it covered code.
	Code func(*service.Call, model.Share) ([]api.OutgoingCode, error)
	// OwnClaims calls use with this host's claims that hold, none of which is released meanwhile.
	OwnClaims func(project string, use func([]model.Draft) error) error
	// Ordered is told the place that the hub gave a claim.
	Ordered func(claim model.Fact, order uint64)
	// Answer answers another host's question.
	Answer func(ctx context.Context, question []byte) ([]byte, error)
}

// Service owns the membership and the relay.
type Service struct {
	env       *service.Env
	deps      Deps
	callbacks Callbacks
	workers   *service.Workers
	links     links
	carriers  chan net.Conn // at the far end of a link: connections that ssh brought

	gitRosters sync.Map // of gitRoster, by root

	// changeMu is held through a change of settings and the relay's restart. It comes first in the
	// lock order: its holder calls other services, and waits for jobs and for the relay's goroutines.
	changeMu sync.Mutex

	mu         sync.Mutex
	settings   Settings
	relay      *bus.Relay
	heartbeat  time.Time
	uncovered  string            // the checkouts without consent when the relay started
	heldShares map[string]string // and the shares that it holds back
	deciding   bool              // the person has asked what a share would send
}

// New makes the service, which connects to nothing until Start.
func New(env *service.Env, settings Settings, deps Deps) *Service {
	return &Service{env: env, deps: deps, settings: settings, workers: service.NewWorkers(env.Ctx), carriers: make(chan net.Conn)}
}

// Start starts the relay, if this host has joined a hub.
func (s *Service) Start(callbacks Callbacks) error {
	s.callbacks = callbacks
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

func (s *Service) current() (Settings, *bus.Relay) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.settings, s.relay
}

func (s *Service) saved() Settings {
	settings, _ := s.current()
	return settings
}

// Relay returns the relay, or nil if this host has joined no hub.
func (s *Service) Relay() *bus.Relay {
	_, relay := s.current()
	return relay
}

// standing lists the shares as the person made them.
func (s *Service) standing() []model.Share {
	return model.Filter(s.saved().Shares, func(share model.Share) bool { return !share.Withdrawn })
}

// ceiling is the most that the hub lets this host share, or "".
func (s *Service) ceiling() model.Level {
	if relay := s.Relay(); relay != nil {
		return relay.Status().Ceiling
	}
	return ""
}

// Shares lists the projects that leave this machine, each with the most that any host gets of it.
func (s *Service) Shares() []model.Share {
	shares, ceiling := s.standing(), s.ceiling()
	for i, share := range shares {
		shares[i] = share.Capped(ceiling).Widest()
	}
	return shares
}

// ShareOf returns a project's item of Shares, if it has one.
func (s *Service) ShareOf(project string) (model.Share, bool) {
	return model.ShareIn(s.Shares(), project)
}

// IsShared reports whether a project leaves this machine.
func (s *Service) IsShared(project string) bool {
	_, shared := model.ShareIn(s.standing(), project)
	return shared
}

// change saves a change, and restarts the relay under it. The caller holds changeMu.
func (s *Service) change(edit func(*Settings)) error {
	settings, relay := s.current()
	settings.Shares = slices.Clone(settings.Shares)
	edit(&settings)
	if relay != nil {
		relay.Stop()
	}
	if err := settings.save(s.env); err != nil {
		return errors.Join(err, s.startRelay()) // under the settings that still hold
	}
	s.mu.Lock()
	s.settings, s.relay = settings, nil
	s.mu.Unlock()
	return s.startRelay()
}

func (s *Service) startRelay() error {
	settings := s.saved()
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
		if err := s.pinSeal(share); err != nil {
			return err
		}
	}
	uncovered, held := s.allUncovered(settings.Shares), s.held(settings.Shares)
	if settings.isLinked() {
		var err error
		if membership.Dial, err = s.startLinks(settings); err != nil {
			return err
		}
	}
	gate, isKept := s.Gate(), make(chan struct{})
	outbound := func(fact model.Fact, share model.Share) (model.Fact, bool) {
		<-isKept // the gate asks this very relay for the hub's seals
		return gate.Outbound(fact, share)
	}
	// The relay outlives the run's context, to say goodbye.
	relay := s.deps.Bus.StartRelay(context.WithoutCancel(s.env.Ctx), bus.RelayOptions{
		Membership: membership, Shares: settings.Shares, OwnHosts: s.env.Config.Team.OwnHosts, Outbound: outbound,
		Ordered: s.callbacks.Ordered, Answer: s.callbacks.Answer, Cloned: s.deps.Restart, Held: held,
		Departed: s.env.View.SetDepartures,
	})
	s.mu.Lock()
	s.relay, s.uncovered, s.heldShares = relay, uncovered, held
	s.mu.Unlock()
	close(isKept)
	for _, share := range s.Shares() {
		s.deps.Checkouts.Follow(share.Project)
	}
	return announced
}

func (s *Service) maintain(ticks int) {
	// The command that started the node may be a join or a share, whose flags come before the variable.
	const ticksForFlags = 3
	if s.saved().ShareFirst != "" && ticks >= ticksForFlags && !s.isDeciding() {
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
		s.env.Report(s.change(func(next *Settings) { next.Shares = slices.DeleteFunc(next.Shares, withdrawn) }))
	}
	if ticks%2 == 0 { // it looks at every checkout; the gate itself does not wait for that
		s.env.Report(s.followCheckouts())
	}
	s.env.Report(s.followSeals(s.workers.Ctx))
}
