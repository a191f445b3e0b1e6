package bus_test

import (
	"path/filepath"
	"testing"
	"time"

	"agentsync/adapters"
	"agentsync/bus"
	"agentsync/internal/api"
	"agentsync/internal/hooks"
	"agentsync/internal/model"
	"agentsync/internal/rpc"
	"agentsync/internal/service"
	"agentsync/internal/testkit/gittest"
	"agentsync/internal/testkit/servicetest"
	"agentsync/kv"
)

func TestAHookIsAnsweredWhileAnEraseIsUnderWay(t *testing.T) {
	t.Parallel()
	var local *bus.Local
	dir := t.TempDir()
	h := servicetest.New(t, "ann", func(env *service.Env) {
		local = servicetest.Must(bus.Open(env.Ctx, bus.Options{
			Dir: dir, KeyFile: filepath.Join(dir, "key"), Host: "ann", Owner: "ann", Guard: env.Guard, Log: env.Log,
		}))
		t.Cleanup(local.Close)
		env.Bus, env.Memo, env.Writer, env.View = local, local.Memo(), local.Writer(), kv.NewView(local.Writer())
		servicetest.Check(t, local.Load(env.Ctx, env.View.Apply))
	})
	answering := hooks.New(h.Env, hooks.Deps{
		Stores: h.Stores, Sessions: h.Sessions, Checkouts: h.Checkouts, Analysis: h.Analysis, Claims: h.Claims,
		Mail: h.Mail, BlindSpots: func(string) []api.BlindSpot { return nil },
		OfferTask: func(model.Session) string { return "" },
	})
	t.Cleanup(answering.Close)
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
		answer = servicetest.Must(answering.Answer(c, call))
		c.OnAck(true)
	})
	servicetest.Check(t, erased)
	servicetest.WantText(t, answer.Stdout, "Mind the rounding")
	servicetest.Want(t, len(h.View.Unread(h.Project, s.Ref)), 0)
	published, _ := kv.Sessions.Get(h.View, h.Project, s.Ref)
	servicetest.Want(t, published.Value.State, model.StateWorking)
}
