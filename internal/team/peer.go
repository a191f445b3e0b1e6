package team

import (
	"context"

	"agentsync/internal/index"
	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/internal/sessions"
	"agentsync/internal/team/privacy"
)

// PeersDeps are what the service uses.
type PeersDeps struct {
	Stores   *index.Stores
	Sessions peerSessions
	Team     peerTeam
	// Snapshot answers a question for a checkout's work, or refuses it.
	Snapshot func(ctx context.Context, checkout, have string) ([]byte, error)
}

// peerSessions reads this host's sessions.
type peerSessions interface {
	Get(ref string) (sessions.Local, bool)
	Where(func(model.Session) bool) []sessions.Local
	Rounds(ctx context.Context, session model.Session) ([]model.Round, error)
	Outline(ctx context.Context, session model.Session, latest int) (rounds []model.Round, unread int, err error)
}

// peerTeam says what leaves this machine, and reaches other hosts.
type peerTeam interface {
	Shares() []model.Share
	// SharesFor lists the shares as the host whose question is being answered may see them.
	SharesFor(ctx context.Context) []model.Share
	Gate() privacy.Gate
	Ask(ctx context.Context, project, writer string, question []byte) ([]byte, error)
}

// Peers asks other hosts, and answers them.
type Peers struct {
	env       *service.Env
	deps      PeersDeps
	workers   *service.Workers
	summarise Summariser
}

// question asks another host for something of one of its sessions.
type question struct {
	Want     string `json:"want"`
	Session  string `json:"session"`
	Image    string `json:"image,omitempty"` // a hash
	Checkout string `json:"checkout,omitempty"`
	Have     string `json:"have,omitempty"` // the base and the commit of a snapshot that need not be sent again
}

const (
	wantRounds   = "rounds"
	wantImage    = "image"
	wantSnapshot = "snapshot"
	wantSummary  = "summary"
)

// NewPeers makes the service.
func NewPeers(env *service.Env, deps PeersDeps) *Peers {
	return &Peers{env: env, deps: deps, workers: service.NewWorkers(env.Ctx)}
}

// Start publishes the ends of sessions as their turns end.
func (s *Peers) Start() {
	s.workers.Every(service.Tick, func(int) {
		for _, share := range s.deps.Team.Shares() {
			s.PublishRounds(share)
		}
	})
}

// Close stops the service.
func (s *Peers) Close() { s.workers.Close() }

func (s *Peers) redact(words string) string { return s.deps.Team.Gate().Redact(words) }
