package hooks_test

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"agentsync/adapters"
	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/rpc"
	"agentsync/internal/service"
	"agentsync/internal/testkit/servicetest"
)

func TestAmongManyCheckoutsEachSideIsToldByItsOwnHooks(t *testing.T) {
	f := serve(t)
	for i := range 9 {
		f.Worktree(fmt.Sprint("idle", i))
	}
	first, second := f.Session(f.Worktree("first"), "Add VAT"), f.Session(f.Worktree("second"), "Round")
	first.Edit("cart.go", "return sum", "return sum * 2")
	servicetest.Want(t, f.prompt(first), "")
	second.Edit("cart.go", "return sum", "return sum / 10")
	servicetest.WantText(t, f.prompt(second), "will not merge")
	servicetest.WantText(t, f.prompt(first), "will not merge")

	servicetest.Want(t, len(servicetest.Must(f.Alerts.Conflicts(f.Call(), f.Project))), 1)
	servicetest.Want(t, len(servicetest.Events[model.ConflictEvent](f.Store)), 1)
	servicetest.Want(t, f.prompt(first)+f.prompt(second), "")
}

func TestAnEditThatWentUncheckedIsToldOfTheClaimItCrossed(t *testing.T) {
	for name, deadline := range map[string]time.Duration{"late": -time.Second, "never printed": time.Hour} {
		t.Run(name, func(t *testing.T) {
			f := serve(t)
			holder, other := f.Session(f.Worktree("holder"), "Add VAT"), f.Session(f.Worktree("other"), "Round")
			holder.Edit("cart.go", "return sum", "return sum * 2")
			servicetest.Must(f.Claims.Claim(holder.Call(), api.ClaimArgs{Patterns: []string{"cart.go"}}))

			edit := model.Edit{Path: filepath.Join(other.Cwd, "cart.go"), Op: model.OpModify, Patches: []model.Patch{{Old: "return sum", New: "return 0"}}}
			args, payload := other.HookCall(adapters.HookEvent{Phase: adapters.PhaseBeforeTool, CallID: "edit", Edits: []model.Edit{edit}})
			c := &service.Call{Ctx: f.Ctx, Request: rpc.Request{Vars: f.Vars}}
			servicetest.Must(f.Hooks.Answer(c, rpc.HookArgs{Agent: args[1], Event: args[2], Payload: payload, Deadline: time.Now().Add(deadline)}))
			c.OnAck(false)
			other.Edit("cart.go", "return sum", "return 0")

			servicetest.WantText(t, f.prompt(other), "Your edit of cart.go went ahead unchecked", "claimed", "will not merge")
			servicetest.Want(t, f.prompt(other), "")
		})
	}
}
