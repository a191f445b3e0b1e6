package mail_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"agentsync/adapters"
	"agentsync/internal/base/model"
	"agentsync/internal/core/api"
	"agentsync/internal/service/mail"
	st "agentsync/internal/testkit/servicetest"
)

func TestAMessageThatIsTakenBackIsQueuedEverywhereAndWakesNoMore(t *testing.T) {
	t.Parallel()
	ann := st.New(t, "ann")
	bob := ann.Teammate("bob", model.LevelEdits)
	s := ann.Session(ann.Dir, "Add VAT")
	id := st.Must(ann.Mail.Send(ann.Call(), api.SendArgs{Text: "main is frozen", Wake: true})).Messages[0].ID
	s.Inject(hear(ann, s, true))
	st.Check(t, bob.Mail.TakeBack(id)) // only the recipient's host can
	st.Want(t, states(ann), []model.Delivery{model.Seen})
	st.Check(t, ann.Mail.TakeBack(id))
	st.Want(t, states(bob), []model.Delivery{model.Queued})
	st.Want(t, ann.Mail.Announces(st.Must(ann.Mail.Find(id))), false)
	st.WantText(t, hear(ann, s, true), "main is frozen")
	st.Want(t, states(bob), []model.Delivery{model.Delivered})
}

func TestASenderWaitsForAHookThatSleptUnderTheLastNode(t *testing.T) {
	for want, returns := range map[api.Outlook]bool{api.OutlookWoken: true, api.OutlookIdle: false} {
		synctest.Test(t, func(t *testing.T) {
			h := st.New(t, "ann")
			s := h.Session(h.Dir, "Wait")
			s.Reply("Waiting.")
			stopped, stop := context.WithCancel(h.Ctx)
			stop()
			env := *h.Env
			env.Ctx = stopped
			last := mail.New(&env, h.Sessions, h.Team)
			defer last.Close()
			last.Sleep(env.Ctx, s.Call(), s.Ref, last.News)

			hooked(h, s, adapters.PhaseStop)
			h.Mail.Start(h.Mail.News)
			if returns {
				time.AfterFunc(time.Second, func() { h.Mail.Sleep(h.Ctx, s.Call(), s.Ref, h.Mail.News) })
			}
			sent := st.Must(h.Mail.Send(h.Call(), api.SendArgs{Text: "It has landed", Wake: true}))
			st.Want(t, sent.Messages[0].Outlook, want)
			synctest.Wait()
		})
	}
}
