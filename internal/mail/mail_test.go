package mail_test

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"agentsync/internal/api"
	"agentsync/internal/mail"
	"agentsync/internal/model"
	"agentsync/internal/testkit/servicetest"
	"agentsync/kv"
)

func states(h *servicetest.Host) (all []model.Delivery) {
	for _, m := range servicetest.Must(h.Mail.Inbox(h.Call(), api.InboxArgs{})).Messages {
		all = append(all, m.State)
	}
	return all
}

// hear delivers a session's mail as a hook would, whose client passes it on or not.
func hear(h *servicetest.Host, s *servicetest.Session, passedOn bool) string {
	c := s.Call()
	words := h.Mail.News(s.Local(), h.Mail.Deliver(c, s.Ref, mail.HookTurn))
	c.OnAck(passedOn)
	return words
}

func TestAMessageIsDeliveredOnlyOnceItWasPassedOn(t *testing.T) {
	t.Parallel()
	h := servicetest.New(t, "ann")
	s := h.Session(h.Dir, "Add VAT")
	servicetest.Must(h.Mail.Send(h.Call(), api.SendArgs{Text: "main is frozen"}))
	hear(h, s, false)
	servicetest.Want(t, states(h), []model.Delivery{model.Queued})
	words := hear(h, s, true)
	servicetest.Want(t, states(h), []model.Delivery{model.Delivered})
	servicetest.Want(t, hear(h, s, true), "")
	s.Inject(words)
	servicetest.Want(t, states(h), []model.Delivery{model.Seen})
}

func TestAnothersMessageIsHeldUntilAPersonApprovesIt(t *testing.T) {
	t.Parallel()
	ann := servicetest.New(t, "ann")
	ann.Config.Messages.HoldOthers = true
	bob := ann.Teammate("bob", model.LevelEdits)
	s := ann.Session(ann.Dir, "Add VAT")
	id := servicetest.Must(bob.Mail.Send(bob.Call(), api.SendArgs{Text: "Stop", To: s.Ref})).Messages[0].ID
	servicetest.Want(t, hear(ann, s, true), "")
	servicetest.Want(t, states(bob), []model.Delivery{model.Held})
	_, err := ann.Mail.Approve(s.Call(), api.ApproveArgs{ID: id})
	servicetest.WantError(t, err, "only a person")
	servicetest.Must(ann.Mail.Approve(ann.Call(), api.ApproveArgs{ID: id}))
	servicetest.Want(t, strings.Contains(hear(ann, s, true), "Stop"), true)
}

func TestAMessageThatWaitedTooLongIsExpiredAndNeverDelivered(t *testing.T) {
	t.Parallel()
	h := servicetest.New(t, "ann")
	s := h.Session(h.Dir, "Add VAT")
	h.Store.Backdate(model.RecordsKept + time.Hour)
	h.Publish(kv.Messages.Put(model.Message{ID: "late", From: h.Person(), To: s.Ref, Text: "Too late"}))
	h.Store.Backdate(0)
	h.Store.Expire(time.Now())
	servicetest.Want(t, hear(h, s, true), "")
	servicetest.Want(t, states(h), []model.Delivery{model.Expired})
	h.Store.Expire(time.Now().Add(model.ExpiredShown))
	servicetest.Want(t, states(h), nil)
}

func TestASleepingHookWakesAndNothingIsKeptOfItAfterwards(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := servicetest.New(t, "ann")
		sender, sleeper := h.Session(h.Dir, "Add VAT"), h.Session(h.Dir, "Wait")
		sleeper.Reply("Waiting.")
		h.Mail.Start()
		woken, c := make(chan string), sleeper.Call()
		go func() { woken <- h.Mail.Sleep(c.Ctx, c, sleeper.Ref) }()
		synctest.Wait()
		sending := sender.Call()
		servicetest.Must(h.Mail.Send(sending, api.SendArgs{Text: "It has landed", Wake: true}))
		servicetest.Want(t, strings.Contains(<-woken, "It has landed"), true)
		c.OnAck(true)
		time.Sleep(2 * time.Minute)
		servicetest.Want(t, h.Mail.Remembered(), 0)
	})
}

func TestAHookSleepsOnIfAnotherDeliveryTookItsMessage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := servicetest.New(t, "ann")
		s := h.Session(h.Dir, "Wait")
		s.Reply("Waiting.")
		wake := func(words string) {
			servicetest.Must(h.Mail.Send(h.Call(), api.SendArgs{Text: words, To: s.Ref, Wake: true}))
		}
		wake("Early")
		first, second, woken := s.Call(), s.Call(), make(chan string, 1)
		servicetest.Want(t, strings.Contains(h.Mail.Sleep(first.Ctx, first, s.Ref), "Early"), true)
		go func() { woken <- h.Mail.Sleep(second.Ctx, second, s.Ref) }()
		synctest.Wait()
		first.OnAck(true)
		synctest.Wait()
		wake("Late")
		servicetest.Want(t, strings.Contains(<-woken, "Late"), true)
		second.OnAck(true)
	})
}

func TestASendersAllowanceRunsOutAndRefills(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := servicetest.New(t, "ann")
		c := h.Session(h.Dir, "Add VAT").Call()
		send := func() error {
			_, err := h.Mail.Send(c, api.SendArgs{Text: "Progress", To: h.Person()})
			return err
		}
		for range 150 {
			servicetest.Check(t, send())
		}
		servicetest.WantError(t, send(), "over the rate limit of 150")
		time.Sleep(2 * time.Second)
		servicetest.Check(t, send())
		servicetest.WantError(t, send(), "over the rate limit")
	})
}
