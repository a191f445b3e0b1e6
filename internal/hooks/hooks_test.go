package hooks_test

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"agentsync/adapters"
	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/rpc"
	"agentsync/internal/service"
	"agentsync/internal/testkit/servicetest"
	"agentsync/internal/text"
)

type fixture struct{ *servicetest.Host }

func serve(t *testing.T) fixture {
	t.Parallel()
	return fixture{servicetest.New(t, "ann")}
}

// run returns what a hook tells the model, and acknowledges it.
func (f fixture) run(s *servicetest.Session, event adapters.HookEvent) string {
	args, payload := s.HookCall(event)
	c := &service.Call{Ctx: f.Ctx, Request: rpc.Request{Vars: f.Vars}}
	result := servicetest.Must(f.Hooks.Answer(c, rpc.HookArgs{Agent: args[1], Event: args[2], Payload: payload, Deadline: time.Now().Add(time.Hour)}))
	if c.OnAck != nil {
		c.OnAck(true)
	}
	output := gjson.Get(result.Stdout, "hookSpecificOutput")
	return output.Get("additionalContext").Str + output.Get("permissionDecisionReason").Str
}

func (f fixture) prompt(s *servicetest.Session) string {
	return f.run(s, adapters.HookEvent{Phase: adapters.PhasePrompt})
}

func (f fixture) propose(s *servicetest.Session, old, replacement string) string {
	edit := model.Edit{Path: filepath.Join(s.Cwd, "cart.go"), Op: model.OpModify, Patches: []model.Patch{{Old: old, New: replacement}}}
	return f.run(s, adapters.HookEvent{Phase: adapters.PhaseBeforeTool, CallID: text.NewID(), Edits: []model.Edit{edit}})
}

func TestAConflictThatEndsAndReturnsIsToldAgainToAnIdleSide(t *testing.T) {
	f := serve(t)
	idle, busy := f.Session(f.Worktree("idle"), "Add VAT"), f.Session(f.Worktree("busy"), "Round")
	idle.Edit("cart.go", "return sum", "return sum * 2")
	busy.Edit("cart.go", "return sum", "return sum / 10")
	servicetest.WantText(t, f.prompt(idle), "will not merge")
	servicetest.Want(t, f.prompt(idle), "")

	busy.Edit("cart.go", "return sum / 10", "return sum")
	f.prompt(busy)
	busy.Edit("cart.go", "return sum", "return sum / 10")
	servicetest.WantText(t, f.prompt(idle), "will not merge")
}

func TestAWarningBeforeAnEditStandsInForItsAlert(t *testing.T) {
	f := serve(t)
	first, second := f.Session(f.Worktree("first"), "Add VAT"), f.Session(f.Worktree("second"), "Round")
	first.Edit("cart.go", "return sum", "return sum * 2")
	servicetest.WantText(t, f.propose(second, "return sum", "return sum / 10"), "will not merge")
	second.Edit("cart.go", "return sum", "return sum / 10")
	servicetest.Want(t, f.prompt(second), "")
}

func TestAClaimPausesAnEditOnce(t *testing.T) {
	f := serve(t)
	holder, other := f.Session(f.Dir, "Add VAT"), f.Session(f.Dir, "Round")
	servicetest.Must(f.Claims.Claim(holder.Call(), api.ClaimArgs{Patterns: []string{"cart.go"}}))
	servicetest.WantText(t, f.propose(other, "return sum", "return 0"), "This edit was not made", "claimed")
	servicetest.Want(t, f.propose(other, "return sum", "return 0"), "")
}

func TestAPausedCommandGoesThroughOnceThoughEachCallRunsTwoSetsOfHooks(t *testing.T) {
	f := serve(t)
	author, other := f.Session(f.Dir, "Add VAT"), f.Session(f.Dir, "Round")
	author.Edit("cart.go", "return sum", "return sum * 2")
	isPaused := func() bool {
		call := adapters.HookEvent{Phase: adapters.PhaseBeforeTool, CallID: text.NewID(), Command: "git add -A"}
		return f.run(other, call)+f.run(other, call) != ""
	}
	servicetest.Want(t, []bool{isPaused(), isPaused(), isPaused()}, []bool{true, false, true})
}

func TestRemovingAnotherSessionsWorkTreeIsPaused(t *testing.T) {
	f := serve(t)
	author, other := f.Session(f.Worktree("vat"), "Add VAT"), f.Session(f.Dir, "Tidy up")
	author.Edit("cart.go", "return sum", "return sum * 2")
	f.prompt(author)
	call := adapters.HookEvent{Phase: adapters.PhaseBeforeTool, CallID: text.NewID(), Command: "git worktree remove --force " + author.Cwd}
	servicetest.WantText(t, f.run(other, call), "would also delete the uncommitted work in", "cart.go")
}

func TestAbortingAMergeIsPausedForWhatAnotherSessionHasStaged(t *testing.T) {
	f := serve(t)
	side, author, other := f.Session(f.Worktree("side"), "Document"), f.Session(f.Dir, "Add VAT"), f.Session(f.Dir, "Merge")
	side.Shell("echo side > README.md && git add . && git commit -m Side")
	other.Shell("echo main > README.md && git add . && git commit -m Main && ! git merge side")
	f.prompt(other)
	author.Edit("cart.go", "return sum", "return sum * 2")
	abort := func() string {
		return f.run(other, adapters.HookEvent{Phase: adapters.PhaseBeforeTool, CallID: text.NewID(), Command: "git merge --abort"})
	}
	servicetest.Want(t, abort(), "")
	author.Shell("git add cart.go")
	servicetest.WantText(t, abort(), "would also discard the uncommitted work in", "cart.go", "git restore --staged")
}

func TestAnEditDoesNotUndoALineThatIsAlreadyGone(t *testing.T) {
	f := serve(t)
	author, other := f.Session(f.Dir, "Add VAT"), f.Session(f.Dir, "Round")
	author.Edit("cart.go", "return sum", "// FIRST TRY\n\treturn sum")
	f.Git(f.Dir, "checkout", ".")
	f.prompt(author)
	servicetest.Want(t, f.propose(other, "sum := 0", "sum := 1"), "")
}

func TestAPayloadThatMakesNoSenseGetsAnEmptyAnswer(t *testing.T) {
	f := serve(t)
	for _, args := range []rpc.HookArgs{{Agent: "claude", Event: "Stop", Payload: []byte("{")}, {Agent: "nobody"}} {
		servicetest.Want(t, servicetest.Must(f.Hooks.Answer(f.Call(), args)), rpc.HookResult{})
	}
}
