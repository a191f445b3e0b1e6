package sessions

import (
	"strings"
	"time"

	"agentsync/adapters"
	"agentsync/internal/index"
	"agentsync/internal/jobs"
	"agentsync/internal/service"
)

// longestBuffered is several times what an agent takes to write a record. A call from a background job waits it out.
const longestBuffered = 500 * time.Millisecond

// ReadUpToCall takes in the caller's transcript as far as this very call, where a seal makes it matter what the caller has seen.
func (s *Service) ReadUpToCall(c *service.Call) error {
	if c.Caller == "" || !s.deps.Sharing.KnowsSeal() {
		return nil
	}
	agent, buffers := s.AgentOf(c.Caller).Adapter.(adapters.Bufferer)
	if !buffers {
		return nil
	}
	_, id, _ := strings.Cut(c.Caller, ":")
	for began := time.Now(); !agent.ShowsOpenCall(id) && time.Since(began) < longestBuffered; {
		if err := jobs.Sleep(c.Ctx, 10*time.Millisecond); err != nil {
			return err
		}
	}
	return s.deps.Stores.Reader.Settle(s.env.Ctx, index.DepthRecent)
}
