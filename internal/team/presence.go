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
	for _, share := range s.state.Standing() {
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

// Sending reports whether facts are on their way to the hub.
func (s *Service) Sending() bool {
	relay := s.Relay()
	return relay != nil && relay.Status().Connected && !isSent(relay.Status())
}

// isSent reports whether there is nothing to wait for: the hub has all, or has no room for the rest.
func isSent(status bus.RelayStatus) bool { return status.Flushed || len(status.Stalled) > 0 }
