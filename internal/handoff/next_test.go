package handoff_test

import (
	"testing"

	"agentsync/adapters"
	"agentsync/internal/api"
	"agentsync/internal/handoff"
	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/internal/testkit/servicetest"
)

func next(s *handoff.Service, c *service.Call) api.Assignment {
	taken := servicetest.Must(s.Next(c, api.NextTaskArgs{}))
	if taken.Task != nil {
		c.OnAck(true)
	}
	return taken
}

func decide(h *servicetest.Host, c *service.Call, words string) {
	servicetest.Must(h.Tasks.AddNotes(c, api.NoteArgs{Notes: []model.Note{{Kind: model.NoteDecision, Text: words}}}))
}

func TestATasksBriefHasWhatCameBeforeAndWhereThatWorkIs(t *testing.T) {
	t.Parallel()
	h := servicetest.New(t, "ann")
	s, first, second := h.Handoff, h.Session(h.Worktree("vat"), "Work"), h.Session(h.Worktree("invoice"), "Work too")
	decide(h, h.Call(), "Prices are in cents")
	servicetest.Must(h.Tasks.Add(h.Call(), api.TaskArgs{Name: "VAT", Queue: true}))
	servicetest.Must(h.Tasks.Add(h.Call(), api.TaskArgs{Name: "Invoice", After: []string{"VAT"}, Goal: "Print the VAT"}))
	next(s, first.Call())
	servicetest.WantText(t, next(s, second.Call()).Reason, `"VAT" is held by`, `"Invoice" waits on "VAT"`)
	first.Edit("cart.go", "return sum", "return sum * 2")
	decide(h, first.Call(), "Round half up")
	servicetest.Must(h.Tasks.Finish(first.Call(), api.TaskArgs{}))
	servicetest.WantText(t, next(s, second.Call()).Brief,
		"Print the VAT", "Prices are in cents", "Round half up", "Changed: cart.go", "has not landed: get it with take_changes ref=")

	h.Git(first.Cwd, "commit", "-qam", "Add VAT")
	h.Git(h.Dir, "merge", "-q", "vat")
	servicetest.WantText(t, servicetest.Must(s.Brief(second.Call(), api.BriefArgs{Ref: "Invoice"})).Text, "has landed on main")
}

func TestTheNextTakerGetsTheWorkSoFar(t *testing.T) {
	t.Parallel()
	h := servicetest.New(t, "ann")
	s, first, second := h.Handoff, h.Session(h.Dir, "Work"), h.Session(h.Dir, "Work too")
	servicetest.Must(h.Tasks.Add(h.Call(), api.TaskArgs{Name: "VAT", Queue: true}))
	next(s, first.Call())
	first.Edit("cart.go", "return sum", "return sum * 2")
	decide(h, first.Call(), "Round half up")
	first.Observe(adapters.PhaseEnd)
	servicetest.WantText(t, next(s, second.Call()).Brief, "Another began it", "is in your checkout", "Round half up", "Cart.Total")
	servicetest.Want(t, h.Successors(h.Project), map[string]string{first.Ref: second.Ref})
	servicetest.Want(t, h.Tasks.Standing(h.Project)[0].Holder, second.Ref)
}

func TestAPersonsTaskPassesToTheSessionThatIsGivenItsBrief(t *testing.T) {
	t.Parallel()
	h := servicetest.New(t, "ann")
	s := h.Handoff
	servicetest.Must(h.Tasks.Add(h.Call(), api.TaskArgs{Name: "VAT", Queue: true}))
	brief := next(s, h.Call()).Brief
	started := h.Session(h.Dir, "Go")
	started.Inject(brief)
	servicetest.Want(t, h.Tasks.Standing(h.Project)[0].Holder, started.Ref)
}
