package mail_test

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"agentsync/adapters"
	"agentsync/internal/api"
	"agentsync/internal/config"
	"agentsync/internal/model"
	"agentsync/internal/testkit/servicetest"
	"agentsync/kv"
)

// notificationBurst is how many notifications may come at once.
const notificationBurst = 3

func startDesktop(h *servicetest.Host) chan string {
	shown := make(chan string, 100)
	h.Desktop.ShowWith(func(_ context.Context, title, body string) error {
		shown <- title + "|" + body
		return nil
	})
	h.Desktop.Start()
	return shown
}

func TestAFloodOfMessagesMakesFewNotificationsAndNoneTwice(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := servicetest.New(t, "ann")
		shown, c := startDesktop(h), h.Session(h.Dir, "Add VAT").Call()
		for i := range 10 {
			servicetest.Must(h.Mail.Send(c, api.SendArgs{Text: fmt.Sprint("Question\x1b\n", i), To: api.ToUser}))
			time.Sleep(time.Second)
		}
		servicetest.Want(t, len(shown), notificationBurst)
		time.Sleep(time.Minute)
		servicetest.Want(t, len(shown), notificationBurst+1)
		for range notificationBurst {
			servicetest.WantText(t, <-shown, "agentsync: message from claude:", " in shop|Question")
		}
		servicetest.WantText(t, <-shown, " 3 (and 6 more")
		again := startDesktop(h)
		time.Sleep(time.Minute)
		servicetest.Want(t, len(again), 0)
	})
}

func TestTheSettingsChooseTheOccasions(t *testing.T) {
	for occasion, want := range map[config.Occasion]string{
		config.OnMessage: "|Which rate?", config.OnPermission: "waits for your answer in shop|Add VAT",
		config.OnLimit: "a usage limit has stopped codex:1", config.OnBroken: "|tax and fee merge, and then fail the check in cart.go",
	} {
		synctest.Test(t, func(t *testing.T) {
			h := servicetest.New(t, "ann")
			h.Config.Notifications.On = []config.Occasion{occasion}
			shown, s := startDesktop(h), h.Session(h.Dir, "Add VAT")
			servicetest.Must(h.Mail.Send(s.Call(), api.SendArgs{Text: "Which rate?", To: api.ToUser}))
			s.Observe(adapters.PhaseWaiting)
			h.Publish(
				kv.Sessions.Put(model.Session{Ref: "codex:1", Agent: "codex", ID: "1", Updated: time.Now(), UsageLimit: &model.UsageLimit{}}),
				kv.Breakages.Put(model.Breakage{ID: "b", Path: "cart.go", Sides: [2]model.BrokenSide{{Branch: "tax"}, {Branch: "fee"}}}))
			time.Sleep(time.Minute)
			servicetest.Want(t, len(shown), 1)
			servicetest.WantText(t, <-shown, want)
		})
	}
}

func TestAQuestionIsNotifiedWithItsTextAndOnceThoughSubagentsWorkOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := servicetest.New(t, "ann")
		h.Config.Notifications.On = []config.Occasion{config.OnPermission}
		shown, s := startDesktop(h), h.Session(h.Dir, "Add VAT")
		asks := adapters.HookEvent{Phase: adapters.PhaseWaiting, Thread: model.ThreadID{Session: s.ID, Subagent: "a"}, Question: "Which rate?"}
		h.Sessions.ObserveHook(s.Agent, asks, s.Cwd, nil)
		time.Sleep(time.Minute)
		s.Write("new.go", "package shop")
		time.Sleep(time.Minute)
		servicetest.WantText(t, <-shown, `an answer to "Which rate?"`)
		servicetest.Want(t, len(shown), 0)
	})
}
