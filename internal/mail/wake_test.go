package mail_test

import (
	"testing"
	"testing/synctest"
	"time"

	"agentsync/adapters"
	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/testkit/servicetest"
)

func TestAMessageThatIsTakenBackIsQueuedEverywhereAndWakesNoMore(t *testing.T) {
	t.Parallel()
	ann := servicetest.New(t, "ann")
	bob := ann.Teammate("bob", model.LevelEdits)
	s := ann.Session(ann.Dir, "Add VAT")
	id := servicetest.Must(ann.Mail.Send(ann.Call(), api.SendArgs{Text: "main is frozen", Wake: true})).Messages[0].ID
	s.Inject(hear(ann, s, true))
	servicetest.Check(t, bob.Mail.TakeBack(id)) // only the recipient's host can
	servicetest.Want(t, states(ann), []model.Delivery{model.Seen})
	servicetest.Check(t, ann.Mail.TakeBack(id))
	servicetest.Want(t, states(bob), []model.Delivery{model.Queued})
	servicetest.Want(t, ann.Mail.Announces(servicetest.Must(ann.Mail.Find(id))), false)
	servicetest.WantText(t, hear(ann, s, true), "main is frozen")
	servicetest.Want(t, states(bob), []model.Delivery{model.Delivered})
}

func TestASenderWaitsForAHookThatSleptUnderTheLastNode(t *testing.T) {
	for want, returns := range map[api.Outlook]bool{api.OutlookWoken: true, api.OutlookIdle: false} {
		synctest.Test(t, func(t *testing.T) {
			h := servicetest.New(t, "ann")
			s := h.Session(h.Dir, "Wait")
			s.Reply("Waiting.")
			c := s.Call()
			h.Ground.Stop(nil)
			h.Mail.Sleep(h.Ctx, c, s.Ref)
			h.Restart()

			hooked(h, s, adapters.PhaseStop)
			h.Mail.Start()
			if returns {
				time.AfterFunc(time.Second, func() { h.Mail.Sleep(h.Ctx, s.Call(), s.Ref) })
			}
			sent := servicetest.Must(h.Mail.Send(h.Call(), api.SendArgs{Text: "It has landed", Wake: true}))
			servicetest.Want(t, sent.Messages[0].Outlook, want)
			synctest.Wait()
		})
	}
}
