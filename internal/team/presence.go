package team

import (
	"context"
	"errors"
	"time"

	"agentsync/bus"
	"agentsync/internal/model"
	"agentsync/internal/self"
	"agentsync/kv"
)

// announce writes this host's presence in each shared project.
func (s *Service) announce(online bool) (failures error) {
	s.mu.Lock()
	s.heartbeat = time.Now()
	s.mu.Unlock()
	for _, share := range s.standing() {
		failures = errors.Join(failures, s.env.Bus.Publish(share.Project, presence(share, online)...))
	}
	return failures
}

func (s *Service) heartbeatDue() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return time.Since(s.heartbeat) >= kv.Heartbeat
}

func presence(share model.Share, online bool) []model.Draft {
	host := model.Host{Version: self.Version, Online: online, Level: share.Level, Code: share.Code}
	return []model.Draft{kv.ProjectKeys.Put(share.Keys), kv.Hosts.Put(host)}
}

func (s *Service) sayGoodbye() {
	relay := s.Relay()
	if relay == nil {
		return
	}
	_ = s.announce(false) // if it fails, the host turns offline by its silence
	relay.Await(context.Background(), HubTimeout, func(status bus.RelayStatus) bool { return isSent(status) || !status.Connected })
}

// flush waits a moment until the hub has all that this node has written.
func (s *Service) flush(ctx context.Context) bool {
	relay := s.Relay()
	over := func(status bus.RelayStatus) bool { return isSent(status) && status.Current || status.Failure != "" }
	return relay != nil && relay.Await(ctx, HubTimeout, over) && relay.Status().Connected
}

// Connected reports whether the hub can be reached just now.
func (s *Service) Connected() bool {
	relay := s.Relay()
	return relay != nil && relay.Status().Connected
}

// ConnectedFor is how long the hub has been there without a break, or 0.
func (s *Service) ConnectedFor() time.Duration {
	relay := s.Relay()
	if relay == nil || !relay.Status().Connected {
		return 0
	}
	return time.Since(relay.Status().Since)
}

// Sending reports whether facts are on their way to the hub.
func (s *Service) Sending() bool {
	relay := s.Relay()
	return relay != nil && relay.Status().Connected && !isSent(relay.Status())
}

// isSent reports whether there is nothing to wait for: the hub has all, or has no room for the rest.
func isSent(status bus.RelayStatus) bool { return status.Flushed || len(status.Stalled) > 0 }

// Ask puts a question about a project to another node that is online.
func (s *Service) Ask(ctx context.Context, project, writer string, question []byte) ([]byte, error) {
	relay := s.Relay()
	if relay == nil {
		return nil, errNoHub
	}
	return relay.AskIn(ctx, project, writer, question)
}
