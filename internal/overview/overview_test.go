package overview_test

import (
	"testing"
	"testing/synctest"

	"agentsync/adapters"
	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/testkit/servicetest"
	"agentsync/kv"
)

func TestAGlanceCountsForOneSessionOrForAll(t *testing.T) {
	t.Parallel()
	h := servicetest.New(t, "ann")
	first, second, bystander := h.Session(h.Dir, "Add VAT"), h.Session(h.Dir, "Discount"), h.Session(h.Dir, "Read")
	first.Edit("cart.go", "return sum", "return sum * 2")
	second.Edit("cart.go", "/100", "/1000")
	servicetest.Must(h.Mail.Send(h.Call(), api.SendArgs{Text: "Hello", To: first.Ref}))
	servicetest.Want(t, servicetest.Must(h.Overview.Glance(h.Call(), api.RefArgs{})), api.Counts{Peers: 3, Conflicts: 1, Unread: 1})
	servicetest.Want(t, servicetest.Must(h.Overview.Glance(h.Call(), api.RefArgs{Ref: bystander.ID})), api.Counts{Peers: 2})
}

func TestAWatchReturnsOnlyOnceTheProjectChanges(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := servicetest.New(t, "ann")
		s, c, returned := h.Overview, h.Call(), make(chan api.Revision, 1)
		known := servicetest.Must(s.Watch(c, ""))
		go func() { returned <- servicetest.Must(s.Watch(c, known)) }()
		servicetest.Check(t, h.Bus.Publish("another project", kv.Mutes.Put(model.Mute{Target: "main"})))
		synctest.Wait()
		servicetest.Want(t, len(returned), 0)
		h.Publish(kv.Mutes.Put(model.Mute{Target: "main"}))
		servicetest.Want(t, <-returned != known, true)
	})
}

func TestThePersonIsNeededOnlyByTheirOwn(t *testing.T) {
	t.Parallel()
	ann := servicetest.New(t, "ann")
	bob := ann.Teammate("bob", model.LevelSummaries)
	ann.Config.Messages.HoldOthers = true
	ours, theirs := ann.Session(ann.Dir, "Add VAT"), bob.Session(bob.Dir, "Discount")
	announce := adapters.HookEvent{Phase: adapters.PhaseBeforeTool, Thread: model.ThreadID{Session: ours.ID}, Command: "npm publish"}
	ann.Sessions.ObserveHook("claude", announce, ann.Dir, nil)
	ours.Observe(adapters.PhaseWaiting)
	theirs.Observe(adapters.PhaseWaiting)
	servicetest.Must(bob.Mail.Send(bob.Call(), api.SendArgs{Text: "Wait", To: ours.Ref}))
	servicetest.Must(ann.Mail.Send(ours.Call(), api.SendArgs{Text: "Which rate?", To: api.ToUser}))
	needs := func(h *servicetest.Host) (found []string) {
		for _, need := range servicetest.Must(h.Overview.Attention(h.Call(), api.None{})).Needs {
			found = append(found, string(need.Kind))
			if need.Request != nil {
				found = append(found, need.Request.Command+need.Request.Question)
			}
		}
		return found
	}
	servicetest.Must(ann.Mail.Inbox(ann.Call(), api.InboxArgs{Peek: true}))
	servicetest.Want(t, needs(ann), []string{"permission", "npm publish", "message", "held"})
	servicetest.Want(t, needs(bob), []string{"permission"})

	ours.Observe(adapters.PhaseAfterTool)
	ours.Observe(adapters.PhaseWaiting) // for something that no hook announces
	servicetest.Must(ann.Mail.Inbox(ann.Call(), api.InboxArgs{}))
	servicetest.Want(t, needs(ann), []string{"permission", "held"})

	ours.Observe(adapters.PhasePrompt)
	asks := adapters.HookEvent{Phase: adapters.PhaseWaiting, Thread: announce.Thread, Question: "Gross or net?"}
	ann.Sessions.ObserveHook("claude", asks, ann.Dir, nil)
	servicetest.Want(t, needs(ann), []string{"question", "Gross or net?", "held"})
}
