// Package sharing knows what this host shares and which projects are sealed, and
// where each fact comes from. It lies below every feature, and package team alone changes it.
//
// quotes*.go find the text of sealed checkouts in other texts.
package sharing

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"agentsync/bus"
	"agentsync/bus/seal"
	"agentsync/internal/model"
	"agentsync/internal/service"
)

// ErrNoHub refuses what needs a hub.
var ErrNoHub = errors.New("this host has joined no hub; `agentsync join` does that")

// Relay is what readers may ask of the connection to the hub. *bus.Relay is one.
type Relay interface {
	Status() bus.RelayStatus
	Rosters() *seal.View
	AskIn(ctx context.Context, project, writer string, question []byte) ([]byte, error)
}

// State is the settings that hold, and the relay that runs under them.
type State struct {
	run        *service.Run
	keyring    *seal.Keyring
	gitRosters sync.Map                      // of gitRoster, by root
	contents   *lru.Cache[string, *contents] // by root
	masked     maskedPhrases
	current    atomic.Pointer[current]
}

type current struct {
	settings Settings
	relay    Relay
}

// Writer is a State in the hands of its owner.
type Writer struct{ *State }

// New makes the state of a host whose relay has not started.
func New(run *service.Run, settings Settings, keyring *seal.Keyring) Writer {
	s := Writer{&State{run: run, keyring: keyring}}
	s.contents, _ = lru.New[string, *contents](256)
	s.Set(settings, nil)
	return s
}

// Set replaces the settings and the relay, which may be nil.
func (s Writer) Set(settings Settings, relay Relay) { s.current.Store(&current{settings, relay}) }

// Current returns Settings and Relay as they were at one moment.
func (s *State) Current() (Settings, Relay) {
	now := s.current.Load()
	return now.settings, now.relay
}

// Settings returns those that hold. Their lists must not be changed in place.
func (s *State) Settings() Settings { return s.current.Load().settings }

// Relay returns the relay, or nil if none runs.
func (s *State) Relay() Relay { return s.current.Load().relay }

// Standing lists the shares as the person made them.
func (s *State) Standing() []model.Share {
	return model.Filter(s.Settings().Shares, func(share model.Share) bool { return !share.Withdrawn })
}

// Ceiling is the most that the hub lets this host share, or "".
func (s *State) Ceiling() model.Level {
	if relay := s.Relay(); relay != nil {
		return relay.Status().Ceiling
	}
	return ""
}

// Shares lists the projects that leave this machine, each with the most that any host gets of it.
func (s *State) Shares() []model.Share {
	shares, ceiling := s.Standing(), s.Ceiling()
	for i, share := range shares {
		shares[i] = share.Capped(ceiling).Widest()
	}
	return shares
}

// SharesAnything reports whether some project leaves this machine.
func (s *State) SharesAnything() bool { return len(s.Standing()) > 0 }

// ShareOf returns a project's item of Shares, if it has one.
func (s *State) ShareOf(project string) (model.Share, bool) {
	return model.ShareIn(s.Shares(), project)
}

// IsShared reports whether a project leaves this machine.
func (s *State) IsShared(project string) bool {
	_, shared := model.ShareIn(s.Standing(), project)
	return shared
}

// SharesFor lists the shares as the host that asks a question may see them: a
// sealed project only if it has proved to be a member, and more if it is the person's own.
func (s *State) SharesFor(ctx context.Context) (shares []model.Share) {
	asker, standing := bus.AskerOf(ctx), s.Standing()
	held := s.Held(standing)
	for _, share := range standing {
		if held[share.Project] != "" || s.IsSealed(share.Project) && !slices.Contains(asker.Projects, share.Project) {
			continue
		}
		if share = share.Capped(s.Ceiling()); asker.Own {
			share = share.Widest()
		}
		shares = append(shares, share)
	}
	return shares
}

// IsSealed reports whether this host knows a project to be sealed.
func (s *State) IsSealed(project string) bool {
	share, _ := model.ShareIn(s.Settings().Shares, project)
	return share.Sealed || s.keyring.Sealed(project)
}

// Connected reports whether the hub can be reached just now.
func (s *State) Connected() bool {
	relay := s.Relay()
	return relay != nil && relay.Status().Connected
}

// ConnectedFor is how long the hub has been there without a break, or 0.
func (s *State) ConnectedFor() time.Duration {
	relay := s.Relay()
	if relay == nil || !relay.Status().Connected {
		return 0
	}
	return time.Since(relay.Status().Since)
}

// Ask puts a question about a project to another node that is online.
func (s *State) Ask(ctx context.Context, project, writer string, question []byte) ([]byte, error) {
	relay := s.Relay()
	if relay == nil {
		return nil, ErrNoHub
	}
	return relay.AskIn(ctx, project, writer, question)
}
