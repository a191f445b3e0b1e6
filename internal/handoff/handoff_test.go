package handoff_test

import (
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"agentsync/internal/api"
	"agentsync/internal/testkit/gittest"
	"agentsync/internal/testkit/servicetest"
)

func TestACallerWhoResumesTakesTheWorkOver(t *testing.T) {
	t.Parallel()
	h := servicetest.New(t, "ann")
	s, first, second := h.Handoff, h.Session(h.Dir, "Add VAT"), h.Session(h.Dir, "Go on")
	first.Edit("cart.go", "return sum", "return sum * 2")
	servicetest.Must(h.Tasks.Add(first.Call(), api.TaskArgs{Name: "VAT"}))
	result := servicetest.Must(s.Resume(second.Call(), api.ResumeArgs{}))
	servicetest.WantText(t, result.Text, "Cart.Total")
	servicetest.Want(t, h.Successors(h.Project), map[string]string{first.Ref: second.Ref})
	servicetest.Want(t, h.Tasks.All(h.Project)[0].Sessions, []string{first.Ref, second.Ref})
}

func TestATicketOutlastsAFailedHandoverAndServesOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := servicetest.New(t, "ann")
		s, first := h.Handoff, h.Session(h.Dir, "Add VAT")
		s.Start()
		brief := servicetest.Must(s.Resume(h.Call(), api.ResumeArgs{})).Text
		second, third := h.Session(h.Dir, "Go on"), h.Session(h.Dir, "Me too")
		h.Checkouts.InspectHere(h.Call(), true)

		h.Store.Fail(errors.New("disk full"))
		second.Inject(brief)
		servicetest.WantError(t, h.TakeReported(), "hand work over to "+second.Ref+": disk full")
		h.Store.Fail(nil)
		time.Sleep(time.Minute)
		servicetest.Want(t, h.Successors(h.Project), map[string]string{first.Ref: second.Ref})
		third.Inject(brief)
		servicetest.Want(t, h.Successors(h.Project), map[string]string{first.Ref: second.Ref})
	})
}

func TestABriefSaysWhenGitCouldNotListTheCommits(t *testing.T) {
	h := servicetest.New(t, "ann")
	s, call := h.Handoff, h.Call()
	h.Session(h.Dir, "Add VAT").Edit("cart.go", "return sum", "return sum * 2")
	h.Checkouts.InspectHere(h.Call(), true)
	gittest.Wrap(t).Fail("log")
	servicetest.Must(s.Resume(call, api.ResumeArgs{}))
	servicetest.WantText(t, strings.Join(call.Notices, "\n"), "the commits of", gittest.Failure)
}
