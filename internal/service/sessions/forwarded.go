package sessions

import (
	"slices"
	"strings"

	"agentsync/adapters"
	"agentsync/internal/base/model"
	"agentsync/internal/service"
)

// MayForward reports whether the result of a session's call may miss its own model, and go to a subagent or a script.
// A command's output may also go to a pipe, a file or a background job. It is trusted only where no hook could pass the news on instead.
func (s *Service) MayForward(c *service.Call, ref string) bool {
	if session, _ := s.Get(ref); session.Informed && !c.ViaMCP() {
		return true
	}
	if forwarder, ok := s.AgentOf(ref).Adapter.(adapters.Forwarder); ok && forwarder.MayForward(callerOf(c)) {
		return true
	}
	return slices.ContainsFunc(s.origins(c, ref), func(call toolCall) bool { return call.Subagent != "" || call.scripted })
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
