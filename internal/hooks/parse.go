package hooks

import (
	"cmp"
	"slices"
	"sync"

	"agentsync/adapters"
	"agentsync/adapters/registry"
	"agentsync/internal/model"
	"agentsync/internal/rpc"
	"agentsync/internal/safewrite"
	"agentsync/internal/service"
)

// parse reads a hook's call in its agent's dialect, and reports whether it is of any interest.
func (s *Service) parse(c *service.Call, args rpc.HookArgs) (*hook, bool) {
	vars := c.Request.Vars
	h := &hook{Call: c, deadline: args.Deadline}
	h.raw = adapters.HookCall{Event: args.Event, Payload: args.Payload, Vars: vars}
	h.hazards = sync.OnceValue(h.parseHazards)
	if len(c.Request.Ancestors) > 0 {
		h.raw.Parent = c.Request.Ancestors[0]
	}
	known := s.deps.Stores.AgentsOf(vars)
	h.agent, _ = s.deps.Stores.AgentNamed(vars, args.Agent) // an unknown one has no dialect
	if i := slices.IndexFunc(known, h.isOwnedBy); i >= 0 {
		h.agent = known[i]
	}
	dialect, ok := h.agent.Adapter.(adapters.Hooker)
	if !ok {
		return nil, false
	}
	event, err := dialect.ParseHook(h.raw)
	if err != nil {
		s.env.Log.Warn("a hook's payload was not understood", "agent", h.agent.Name, "event", args.Event, "reason", err)
		return nil, false
	}
	h.dialect, h.HookEvent = dialect, event
	// The same format in another place is an agent under a name of its own.
	for _, agent := range known {
		if agent.Name != h.agent.Name && agent.Info().Name == h.agent.Info().Name && holds(agent, h.Transcript) {
			h.agent = agent
		}
	}
	return h, h.Phase != adapters.PhaseOther && h.Thread.Session != "" && model.ValidRef(model.Ref(h.agent.Name, h.Thread.Session))
}

// isOwnedBy reports whether the call comes from an agent that runs the hooks installed for another.
func (h *hook) isOwnedBy(agent registry.Agent) bool {
	owner, ok := agent.Adapter.(adapters.HookOwner)
	return ok && owner.OwnsHook(h.raw)
}

func holds(agent registry.Agent, path string) bool {
	return slices.ContainsFunc(agent.Roots(), func(root adapters.Root) bool { return safewrite.Within(root.Path, path) })
}

// isRefused reports whether a hook comes from a session that must not be kept.
func (s *Service) isRefused(h *hook) bool {
	settings := s.env.Config
	if len(settings.Index.ExcludeAgents) > 0 && slices.ContainsFunc(registry.Excluded(registry.EnvOf(h.Request.Vars), settings), h.isOwnedBy) {
		return true
	}
	ref := model.Ref(h.agent.Name, h.Thread.Session)
	known, _ := s.deps.Sessions.Get(ref)
	return s.deps.Stores.Retention.Refuses(ref, cmp.Or(known.Cwd, h.cwd()))
}
