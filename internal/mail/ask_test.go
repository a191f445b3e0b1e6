package mail_test

import (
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

// hooked reports a hook that could pass news on.
func hooked(h *servicetest.Host, s *servicetest.Session, phase adapters.Phase) {
	h.Sessions.ObserveHook(s.Agent, adapters.HookEvent{Phase: phase, Thread: model.ThreadID{Session: s.ID}, CanInform: true}, s.Cwd, h.Vars)
}

func TestASenderIsToldWhatToExpect(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ann := servicetest.New(t, "ann")
		bob := ann.Teammate("bob", model.LevelEdits)
		ann.Config.Messages.WakeFrom = config.FromAnyone
		working, asleep, deaf, ended := ann.Session(ann.Dir, "a"), ann.Session(ann.Dir, "b"), ann.Session(ann.Dir, "c"), ann.Session(ann.Dir, "d")
		unhooked, asking := ann.Session(ann.Dir, "e"), ann.Session(ann.Dir, "f")
		hooked(ann, asking, adapters.PhaseWaiting)
		hooked(ann, working, adapters.PhasePrompt)
		hooked(ann, deaf, adapters.PhaseStop)
		asleep.Reply("Done.")
		deaf.Reply("Done.")
		ended.Observe(adapters.PhaseEnd)
		ann.Mail.Start()
		ask := func(from *servicetest.Host, to *servicetest.Session) api.Outlook {
			return servicetest.Must(from.Mail.Send(from.Call(), api.SendArgs{Text: "May I?", To: to.Ref, Asks: true})).Messages[0].Outlook
		}
		for _, from := range []*servicetest.Host{ann, bob} {
			c := asleep.Call()
			go func() {
				ann.Mail.Sleep(c.Ctx, c, asleep.Ref)
				c.OnAck(true)
			}()
			synctest.Wait()
			servicetest.Want(t, []api.Outlook{ask(from, working), ask(from, deaf), ask(from, ended), ask(from, unhooked)},
				[]api.Outlook{api.OutlookWorking, api.OutlookIdle, api.OutlookEnded, api.OutlookUnhooked})
			servicetest.Want(t, ask(from, asking), api.OutlookWaiting)
			servicetest.Want(t, ask(from, asleep), api.OutlookWoken)
			synctest.Wait()
		}
		time.Sleep(time.Second)
		synctest.Wait() // the service reads the settings
		ann.Config.Messages.HoldOthers = true
		servicetest.Want(t, ask(bob, working), api.OutlookHeld)
	})
}

func TestAPersonsAnswerReadsTheQuestionAndWakesItsSender(t *testing.T) {
	t.Parallel()
	h := servicetest.New(t, "ann")
	s := h.Session(h.Dir, "Add VAT")
	_, err := h.Mail.Send(s.Call(), api.SendArgs{Text: "Hello?", To: "person:anyone"})
	servicetest.WantError(t, err, `"person:anyone" names nobody in shop; there is person:ann`)
	question := servicetest.Must(h.Mail.Send(s.Call(), api.SendArgs{Text: "Which rate?", To: api.ToUser})).Messages[0]
	servicetest.Want(t, len(h.View.Unread(h.Project, "person:ann")), 1)
	answer := servicetest.Must(h.Mail.Send(h.Call(), api.SendArgs{Text: "19%", ReplyTo: question.ID})).Messages[0]
	servicetest.Want(t, answer.To == s.Ref && answer.Wake, true)
	servicetest.Want(t, len(h.View.Unread(h.Project, "person:ann")), 0)
}

func TestABroadcastOutlastsAnAbsentHub(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ann := servicetest.New(t, "ann")
		bob := ann.Teammate("bob", model.LevelEdits)
		known := bob.Session(bob.Dir, "Add VAT")
		ann.Hub.Away = true
		time.Sleep(2 * time.Minute)
		sent := servicetest.Must(ann.Mail.Send(ann.Call(), api.SendArgs{Text: "main is frozen"})).Messages
		servicetest.Want(t, []string{sent[0].To, string(sent[0].Outlook)}, []string{known.Ref, "offline"})

		ann.Hub.Away = false
		ann.Mail.Start()
		for ref, age := range map[string]time.Duration{"unheard": -time.Minute, "later": time.Minute} {
			session := model.Session{Ref: "codex:" + ref, Agent: "codex", ID: ref, State: model.StateIdle, Started: time.Now().Add(age)}
			bob.Publish(kv.Sessions.Put(session))
		}
		bob.Publish(kv.Hosts.Put(model.Host{Online: true, Version: "back"}))
		time.Sleep(time.Second)
		for ref, want := range map[string]int{known.Ref: 1, "codex:unheard": 1, "codex:later": 0} {
			servicetest.Want(t, len(bob.View.Unread(bob.Project, ref)), want)
		}
	})
}
