package hooks

import (
	"context"
	"encoding/json"
	"time"

	"agentsync/adapters"
	"agentsync/internal/jobs"
	"agentsync/internal/rpc"
)

// sleepPoll bounds how long a background hook holds up an agent that waits for it to end.
const sleepPoll = 200 * time.Millisecond

// sleep holds a background hook until its session is to be woken.
func (s *Service) sleep(h *hook) rpc.HookResult {
	waiting, _ := json.Marshal(rpc.HookResult{Wait: true}) // a struct of plain fields
	h.Send(rpc.Response{Result: waiting}, false)
	ctx, cancel := context.WithCancel(h.Ctx)
	defer cancel()
	if h.MaySleep != nil {
		if !h.MaySleep() {
			s.deps.Mail.Dismiss(h.session.Ref) // a hook from the session's start may still hope for what has not come
			return rpc.HookResult{}
		}
		s.workers.Go(func() {
			defer cancel()
			for h.MaySleep() && jobs.Sleep(ctx, sleepPoll) == nil {
				continue
			}
		})
	}
	if words := s.deps.Mail.Sleep(ctx, h.Call, h.session.Ref); words != "" {
		return h.word(adapters.HookAnswer{Context: words})
	}
	if s.env.IsRestarting() {
		h.Send(rpc.Response{Restart: true}, true)
	}
	return rpc.HookResult{Stopped: s.env.Ctx.Err() != nil}
}
