package team

import (
	"context"

	"agentsync/internal/index"
	"agentsync/internal/service"
	"agentsync/internal/sessions"
	"agentsync/internal/team/sharing"
)

// PeersDeps are what the service uses.
type PeersDeps struct {
	Sharing  *sharing.State
	Stores   *index.Stores
	Sessions *sessions.Service
	Gate     *Gate
}

// SnapshotHandler answers a question for a checkout's work, or refuses it.
type SnapshotHandler func(ctx context.Context, checkout, have string) ([]byte, error)

// Peers asks other hosts, and answers them.
type Peers struct {
	env       *service.Env
	deps      PeersDeps
	snapshot  SnapshotHandler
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
	return &Peers{env: env, deps: deps}
}

// AnswerSnapshotsWith registers who answers for this host's work. Call it before the relay starts.
func (s *Peers) AnswerSnapshotsWith(handler SnapshotHandler) { s.snapshot = handler }

func (s *Peers) publishAllRounds() {
	for _, share := range s.deps.Sharing.Shares() {
		s.PublishRounds(share)
	}
}

func (s *Peers) redact(words string) string { return s.deps.Gate.Redact(words) }
