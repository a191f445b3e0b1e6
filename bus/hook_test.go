package bus_test

import (
	"testing"
	"time"

	"agentsync/adapters"
	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/rpc"
	"agentsync/internal/service"
	"agentsync/internal/testkit/gittest"
	"agentsync/internal/testkit/servicetest"
	"agentsync/kv"
)

func TestAHookIsAnsweredWhileAnEraseIsUnderWay(t *testing.T) {
	t.Parallel()
	h := servicetest.NewOnNATS(t, "ann")
	local := h.Ground.Bus
	s := h.Session(h.Dir, "Add VAT")
	s.Observe(adapters.PhaseStop) // so that the next prompt has a new state to publish
	servicetest.Must(h.Mail.Send(h.Call(), api.SendArgs{To: s.Ref, Text: "Mind the rounding"}))

	var answer rpc.HookResult
	var erased error
	paused, resume := local.PauseInRewrite(model.LaneState)
	gittest.Together(t, func() { erased = local.Erase(h.Ctx, nil) }, func() {
		defer resume()
		<-paused
		args, payload := s.HookCall(adapters.HookEvent{Phase: adapters.PhasePrompt})
		c := &service.Call{Ctx: h.Ctx, Request: rpc.Request{Vars: h.Vars}}
		call := rpc.HookArgs{Agent: args[1], Event: args[2], Payload: payload, Deadline: time.Now().Add(time.Hour)}
		answer = servicetest.Must(h.Hooks.Answer(c, call))
		c.OnAck(true)
	})
	servicetest.Check(t, erased)
	servicetest.WantText(t, answer.Stdout, "Mind the rounding")
	servicetest.Want(t, len(h.View.Unread(h.Project, s.Ref)), 0)
	published, _ := kv.Sessions.Get(h.View, h.Project, s.Ref)
	servicetest.Want(t, published.Value.State, model.StateWorking)
}
