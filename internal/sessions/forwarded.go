package sessions

import (
	"context"
	"slices"
	"strings"

	"agentsync/adapters"
	"agentsync/internal/model"
	"agentsync/internal/service"
)

// MayForward reports whether the result of a session's call may miss its own model, and go to a subagent or a script.
// A command's output may also go to a pipe, a file or a background job. It is trusted only where no hook or transcript could show what came of it.
func (s *Service) MayForward(c *service.Call, ref string) bool {
	session, _ := s.Get(ref)
	adapter := s.AgentOf(ref).Adapter
	if !c.ViaMCP() && (session.Informed || session.Indexed && adapter != nil && adapter.Info().Results) {
		return true
	}
	if _, dropsResults := adapter.(adapters.ContextReader); dropsResults && session.Informed {
		return true
	}
	if forwarder, ok := adapter.(adapters.Forwarder); ok && forwarder.MayForward(callerOf(c)) {
		return true
	}
	return slices.ContainsFunc(s.origins(c, ref), func(call toolCall) bool { return call.Subagent != "" || call.scripted })
}

// ReadTranscripts takes in what live sessions have just written.
func (s *Service) ReadTranscripts(ctx context.Context) error {
	return s.deps.Stores.Reader.SettleLive(ctx)
}

// RunsCommand reports whether hooks have announced a command of a session's own model that has not ended.
func (s *Service) RunsCommand(ref string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	kept := s.byRef[ref]
	return kept != nil && slices.ContainsFunc(kept.calls.announced, func(call toolCall) bool { return call.Command != "" && call.Subagent == "" })
}

// origins returns a session's open calls that name our program or, if none does, the commands that may run it unnamed.
func (s *Service) origins(c *service.Call, ref string) []toolCall {
	s.mu.Lock()
	defer s.mu.Unlock()
	kept := s.byRef[ref]
	if kept == nil {
		return nil
	}
	named := model.Filter(kept.calls.announced, func(call toolCall) bool { return strings.Contains(call.Tool+call.Command, adapters.ServerName) })
	if len(named) > 0 || c.ViaMCP() {
		return named
	}
	return model.Filter(kept.calls.announced, func(call toolCall) bool { return call.Command != "" })
}
