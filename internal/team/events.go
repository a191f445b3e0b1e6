package team

import (
	"context"
	"errors"

	"agentsync/internal/model"
)

// subscribers are the features above that follow what is shared. They subscribe before Start.
type subscribers struct {
	prepare []func(model.Share)
	restate []func(project string) error
	changed []func(ctx context.Context, project string) error
	ordered []func(fact model.Fact, order uint64)
}

// OnPrepare subscribes to a share that is about to begin or be previewed, to publish what its level adds.
func (s *Service) OnPrepare(publish func(model.Share)) {
	s.subscribers.prepare = append(s.subscribers.prepare, publish)
}

// OnRestate subscribes to a share that covers no earlier facts, to publish again those that still hold.
func (s *Service) OnRestate(publish func(project string) error) {
	s.subscribers.restate = append(s.subscribers.restate, publish)
}

// OnShareChanged subscribes to a project's share having changed or ended.
func (s *Service) OnShareChanged(follow func(ctx context.Context, project string) error) {
	s.subscribers.changed = append(s.subscribers.changed, follow)
}

// OnOrdered subscribes to the place that the hub gives each claim and hold.
func (s *Service) OnOrdered(note func(fact model.Fact, order uint64)) {
	s.subscribers.ordered = append(s.subscribers.ordered, note)
}

// Prepare publishes what a share's level adds to the state that every project has.
func (s *Service) Prepare(share model.Share) {
	for _, publish := range s.subscribers.prepare {
		publish(share)
	}
	s.deps.Peers.PublishRounds(share)
}

// restateRecords publishes again those of this host's records that still hold.
func (s *Service) restateRecords(project string) error {
	failures := s.env.Bus.Publish(project, s.ownRecords(project)...)
	for _, publish := range s.subscribers.restate {
		failures = errors.Join(failures, publish(project))
	}
	return failures
}

func (s *Service) shareChanged(ctx context.Context, project string) error {
	failures := s.deps.Sessions.FindEarlierQuotes(ctx)
	for _, follow := range s.subscribers.changed {
		failures = errors.Join(failures, follow(ctx, project))
	}
	return failures
}

func (s *Service) noteOrder(fact model.Fact, order uint64) {
	for _, note := range s.subscribers.ordered {
		note(fact, order)
	}
}
