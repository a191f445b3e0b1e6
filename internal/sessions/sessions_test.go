package sessions_test

import (
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"agentsync/adapters"
	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/testkit/servicetest"
)

func TestASessionsStateFollowsItsTurnsAndTheClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := servicetest.New(t, "ann")
		s := h.Session(h.Dir, "Add VAT")
		s.Reply("Done.")
		time.Sleep(model.Quiet + time.Second)
		h.Sessions.Review()
		s.Observe(adapters.PhasePrompt)
		var states []model.State
		for _, event := range servicetest.Events[model.StatusEvent](h.Store) {
			states = append(states, event.State)
		}
		servicetest.Want(t, states, []model.State{model.StateWorking, model.StateIdle, model.StateEnded, model.StateWorking})
		servicetest.Want(t, s.Local().Resumed, time.Now().UTC())
	})
}

func TestFindTakesEachFormOfRef(t *testing.T) {
	t.Parallel()
	h := servicetest.New(t, "ann")
	older, newer := h.Session(h.Dir, "Add VAT"), h.Session(h.Dir, "Fix shipping")
	older.Observe(adapters.PhaseEnd)
	servicetest.Must(h.Sessions.List(h.Call(), api.ListArgs{}))
	for typed, want := range map[string]string{older.Ref: older.Ref, older.ID: older.Ref, newer.ID[:8]: newer.Ref, "1": newer.Ref, "#2": older.Ref} {
		servicetest.Want(t, servicetest.Must(h.Sessions.Find(h.Call(), typed)).Ref, want)
	}
	servicetest.Want(t, servicetest.Must(h.Sessions.Find(newer.Call(), "")).Ref, older.Ref)
	for typed, want := range map[string]string{"": "which session?", "3": "no row 3", "claude:": "is ambiguous", "zzz": "no session matches", "clod:1": "unknown agent"} {
		_, err := h.Sessions.Find(h.Call(), typed)
		servicetest.WantError(t, err, want)
	}
}

func TestAHostCannotSpeakForAnothersSession(t *testing.T) {
	t.Parallel()
	ann := servicetest.New(t, "ann")
	bob := ann.Teammate("bob", model.LevelEdits)
	theirs := bob.Session(bob.Dir, "Add VAT")
	servicetest.Want(t, servicetest.Must(ann.Sessions.Acting(ann.Call(), theirs.Ref)), theirs.Ref)
	_, err := ann.Sessions.Speaking(ann.Call(), theirs.Ref)
	servicetest.WantError(t, err, "this host cannot speak for it")
}

func TestAnEditIsAnnouncedOnceThoughItsTranscriptIsRewritten(t *testing.T) {
	t.Parallel()
	h := servicetest.New(t, "ann")
	s := h.Session(h.Dir, "Add VAT")
	s.Edit("cart.go", "return sum", "return sum * 2")
	moved := filepath.Join(filepath.Dir(filepath.Dir(s.Transcript)), "moved", filepath.Base(s.Transcript))
	servicetest.Check(t, os.MkdirAll(filepath.Dir(moved), 0o700))
	servicetest.Check(t, os.WriteFile(moved, servicetest.Must(os.ReadFile(s.Transcript)), 0o600))
	h.Call()
	edits := servicetest.Events[model.EditEvent](h.Store)
	servicetest.Want(t, len(edits), 1)
	servicetest.Want(t, edits[0].Symbols, []string{"Cart.Total"})
}

func TestABranchOrAnOwnerNamesItsOneLikelySession(t *testing.T) {
	t.Parallel()
	ann := servicetest.New(t, "ann")
	bob := ann.Teammate("bob", model.LevelEdits)
	tax := ann.Worktree("fix-tax")
	earlier, current, own, theirs := ann.Session(tax, "Try"), ann.Session(tax, "Fix tax"), ann.Session(ann.Dir, "Read"), bob.Session(bob.Dir, "Round")
	earlier.Observe(adapters.PhaseEnd)
	bob.Checkouts.InspectHere(bob.Call(), false)
	for typed, want := range map[string]string{"fix-tax": current.Ref, "branch:fix-tax": current.Ref, "bob": theirs.Ref, "main": theirs.Ref, "ann": current.Ref} {
		servicetest.Want(t, servicetest.Must(ann.Sessions.Find(own.Call(), typed)).Ref, want)
	}
	for typed, want := range map[string]string{"main": "is ambiguous", "ann": "is ambiguous", "branch:": "no session matches", "cy": "no session matches"} {
		_, err := ann.Sessions.Find(ann.Call(), typed)
		servicetest.WantError(t, err, want)
	}
}

func TestAWokenTurnIsWorkUntilItEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := servicetest.New(t, "ann")
		s := h.Session(h.Dir, "Add VAT")
		s.Reply("Done.")
		time.Sleep(time.Second)
		s.Observe(adapters.PhasePrompt)
		time.Sleep(time.Second)
		s.Inject(model.Marker + " The tax has changed.")
		servicetest.Want(t, s.Local().State, model.StateWorking)
		s.Reply("Noted.")
		servicetest.Want(t, s.Local().State, model.StateIdle)
	})
}

func TestAWaitEndsWhenTheTranscriptGoesOnUnlessASubagentMayHaveWritten(t *testing.T) {
	for subagent, stillWaits := range map[string]bool{"": false, "a": true} {
		synctest.Test(t, func(t *testing.T) {
			h := servicetest.New(t, "ann")
			s := h.Session(h.Dir, "Add VAT")
			asks := adapters.HookEvent{Phase: adapters.PhaseWaiting, Thread: model.ThreadID{Session: s.ID, Subagent: subagent}, Command: "make"}
			servicetest.Want(t, h.Sessions.ObserveHook(s.Agent, asks, s.Cwd, nil).Waiting, true)
			time.Sleep(10 * time.Second)
			s.Write("new.go", "package shop")
			servicetest.Want(t, s.Local().Waiting, stillWaits)
		})
	}
}
