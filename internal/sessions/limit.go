package sessions

import (
	"cmp"
	"context"
	"slices"
	"time"

	"agentsync/internal/index"
	"agentsync/internal/model"
)

// SuggestAgents names, for each session that a usage limit holds up, an agent in which to resume it.
func (s *Service) SuggestAgents(ctx context.Context, listed []model.Session) error {
	isLimited := func(m model.Session) bool { return m.Limited(time.Now()) }
	if !slices.ContainsFunc(listed, isLimited) {
		return nil
	}
	free, err := s.freeAgents(ctx, s.Where(isLimited))
	for i, session := range listed {
		other := slices.IndexFunc(free, func(agent string) bool { return agent != session.Agent })
		if !isLimited(session) {
			continue
		}
		// A new value, since the old one is shared, and another host may have put anything in it.
		listed[i].UsageLimit = &model.UsageLimit{Time: session.UsageLimit.Time, Resets: session.UsageLimit.Resets}
		if other >= 0 {
			listed[i].UsageLimit.ResumeIn = free[other]
		}
	}
	return err
}

// freeAgents lists the agents that can be started and have no limited session here, the most used first.
func (s *Service) freeAgents(ctx context.Context, limited []Local) (free []string, err error) {
	used := map[string]int{}
	for _, agent := range s.deps.Stores.Reader.Agents() {
		if agent.Launcher() == nil || slices.ContainsFunc(limited, func(m Local) bool { return m.Agent == agent.Name }) {
			continue
		}
		_, used[agent.Name], err = s.deps.Stores.Index.Sessions(ctx, index.Filter{Agent: agent.Name, Limit: 1})
		if err != nil {
			return nil, err
		}
		free = model.Union(free, agent.Name)
	}
	slices.SortStableFunc(free, func(a, b string) int { return cmp.Compare(used[b], used[a]) })
	return free, nil
}
