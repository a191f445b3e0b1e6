package checkouts_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"agentsync/adapters"
	"agentsync/internal/model"
	"agentsync/internal/testkit/servicetest"
	"agentsync/kv"
)

// credits lists each published change as "path by".
func credits(h *servicetest.Host) (all []string) {
	for _, change := range kv.Changes.Values(h.View, h.Project) {
		for _, part := range change.Parts() {
			all = model.Union(all, change.Path+" "+part.By)
		}
	}
	slices.Sort(all)
	return all
}

func TestEditsAndShellCallsArePublishedWithTheirAuthor(t *testing.T) {
	t.Parallel()
	h := servicetest.New(t, "ann")
	s := h.Session(h.Dir, "Add VAT")
	s.Edit("cart.go", "return sum", "return sum * 2") // before the checkout is followed
	h.Checkouts.InspectHere(h.Call(), false)
	s.Shell("echo 20 > vat.txt")
	h.Checkouts.InspectHere(h.Call(), false)
	servicetest.Want(t, credits(h), []string{"cart.go " + s.Ref, "vat.txt " + s.Ref})
}

func TestSiblingWorkTreesAreFollowedUntilTheyAreRemoved(t *testing.T) {
	t.Parallel()
	h := servicetest.New(t, "ann")
	side := h.Worktree("side")
	servicetest.Check(t, os.WriteFile(filepath.Join(side, "notes.txt"), []byte("by hand\n"), 0o644))
	h.Checkouts.InspectHere(h.Call(), true)
	servicetest.Want(t, credits(h), []string{"notes.txt checkout:" + h.CheckoutID(side)})
	h.Git(h.Dir, "worktree", "remove", "--force", side)
	h.Checkouts.InspectHere(h.Call(), true)
	servicetest.Want(t, credits(h), nil)
	servicetest.Want(t, len(kv.Checkouts.All(h.View, h.Project)), 1)
}

func TestAChangeThatCouldNotBePublishedGoesWithTheNext(t *testing.T) {
	t.Parallel()
	h := servicetest.New(t, "ann")
	c := h.Call()
	h.Checkouts.InspectHere(c, true)
	h.Store.Fail(errors.New("disk full"))
	servicetest.Check(t, os.WriteFile(filepath.Join(h.Dir, "notes.txt"), []byte("by hand\n"), 0o644))
	h.Checkouts.InspectHere(c, true)
	servicetest.WantError(t, h.TakeReported(), "disk full")
	servicetest.WantText(t, strings.Join(c.Notices, "\n"), "may be missed: disk full")
	h.Store.Fail(nil)
	h.Checkouts.InspectHere(c, false)
	servicetest.Want(t, len(credits(h)), 1)
}

func TestAChangeIsNotCreditedToACommandThatOnlyReads(t *testing.T) {
	t.Parallel()
	h := servicetest.New(t, "ann")
	session := h.Session(h.Dir, "Look")
	h.Checkouts.InspectHere(h.Call(), true)
	session.Shell("cat cart.go")
	byHand(t, h)
	h.Checkouts.InspectHere(h.Call(), true)
	servicetest.Want(t, credits(h), []string{"notes " + model.CheckoutPrefix + h.CheckoutID(h.Dir)})
}

func TestAChangeWhileACommandWaitsForPermissionIsTheCheckouts(t *testing.T) {
	t.Parallel()
	h := servicetest.New(t, "ann")
	session := h.Session(h.Dir, "Format")
	hook := func(phase adapters.Phase, command string) {
		session.Observe(phase)
		h.Checkouts.RecordHook(session.Local(), adapters.HookEvent{Phase: phase, CallID: "call", Command: command})
		h.Checkouts.InspectHere(h.Call(), true)
	}
	byCheckout := "notes " + model.CheckoutPrefix + h.CheckoutID(h.Dir)
	hook(adapters.PhaseBeforeTool, "make")
	hook(adapters.PhaseWaiting, "")
	byHand(t, h)
	h.Checkouts.InspectHere(h.Call(), true)
	servicetest.Want(t, credits(h), []string{byCheckout})

	built := filepath.Join(h.Dir, "built")
	servicetest.Check(t, errors.Join(os.WriteFile(built, []byte("by make\n"), 0o644), os.Chtimes(built, time.Now(), time.Now())))
	hook(adapters.PhaseAfterTool, "make")
	servicetest.Want(t, credits(h), []string{"built " + session.Ref, byCheckout})
}

func byHand(t *testing.T, h *servicetest.Host) {
	servicetest.Check(t, os.WriteFile(filepath.Join(h.Dir, "notes"), []byte("by hand\n"), 0o644))
}
