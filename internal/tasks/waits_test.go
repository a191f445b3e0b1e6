package tasks_test

import (
	"testing"
	"testing/synctest"
	"time"

	"agentsync/adapters"
	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/internal/testkit/servicetest"
	"agentsync/kv"
)

// fixture has two sessions, which hold the tasks "one" and "two".
type fixture struct {
	*servicetest.Host
	one, two *servicetest.Session
}

func inFixture(t *testing.T, test func(*testing.T, *fixture)) {
	synctest.Test(t, func(t *testing.T) {
		h := servicetest.New(t, "ann")
		f := &fixture{Host: h, one: h.Session(h.Dir, "One"), two: h.Session(h.Dir, "Two")}
		for name, s := range map[string]*servicetest.Session{"one": f.one, "two": f.two} {
			servicetest.Must(h.Tasks.Add(h.Call(), api.TaskArgs{Name: name, Queue: true, Refs: []string{s.Ref}}))
		}
		f.Waits.Start()
		test(t, f)
	})
}

// wait begins one, and returns once it has ended or is parked.
func (f *fixture) wait(c *service.Call, what model.WaitKind, name string) chan api.Waited {
	ended := make(chan api.Waited, 1)
	go func() {
		waited, _ := f.Waits.Wait(c, api.WaitArgs{What: what, Name: name, Until: time.Now().Add(time.Hour)})
		ended <- waited
	}()
	synctest.Wait()
	return ended
}

func (f *fixture) finish(name string) {
	servicetest.Must(f.Tasks.Finish(f.Call(), api.TaskArgs{Name: name}))
}

func (f *fixture) ask(from, to *servicetest.Session) string {
	return servicetest.Must(f.Mail.Send(from.Call(), api.SendArgs{Text: "May I?", To: to.Ref, Asks: true})).Messages[0].ID
}

func TestAWaitEndsWithItsEvent(t *testing.T) {
	var question string
	claim := api.ClaimArgs{Patterns: []string{"*.go"}, Seconds: 60}
	for _, c := range []struct {
		what   model.WaitKind
		name   func(*fixture) string
		event  func(*fixture)
		done   bool
		reason string
	}{
		{model.WaitTask, literal("TWO"), func(f *fixture) { f.finish("two") }, true, `"two" is done`},
		{model.WaitTask, literal("two"), func(f *fixture) { servicetest.Must(f.Tasks.Remove(f.Call(), api.TaskArgs{Name: "two"})) }, false, "is gone"},
		{model.WaitTask, literal("two"), func(*fixture) { time.Sleep(time.Hour) }, false, `timed out waiting for the task "two"`},
		{model.WaitReady, literal(""), func(f *fixture) { f.two.Observe(adapters.PhaseEnd) }, true, "a task is ready"},
		{model.WaitReady, literal(""), func(f *fixture) { f.finish("one"); f.finish("two") }, false, "the queue is empty"},
		{model.WaitIdle, second, func(f *fixture) { f.two.Reply("Done.") }, true, "is idle"},
		{model.WaitIdle, second, func(f *fixture) { f.two.Observe(adapters.PhaseEnd) }, false, "has ended"},
		{model.WaitFree, func(f *fixture) string { servicetest.Must(f.Claims.Claim(f.two.Call(), claim)); return "cart.go" },
			func(f *fixture) { servicetest.Must(f.Claims.Release(f.two.Call(), api.ClaimArgs{})) }, true, "nobody else claims"},
		{model.WaitFree, func(f *fixture) string { servicetest.Must(f.Claims.Claim(f.two.Call(), claim)); return "cart.go" },
			func(*fixture) { time.Sleep(time.Minute) }, true, "nobody else claims"},
		{model.WaitReply, func(f *fixture) string { return f.ask(f.one, f.two) },
			func(f *fixture) { f.two.Observe(adapters.PhaseEnd) }, false, "ended without answering"},
		{model.WaitReply, func(f *fixture) string { question = f.ask(f.one, f.two); return question }, func(f *fixture) {
			f.two.Observe(adapters.PhaseEnd) // on another host, this can overtake the answer
			synctest.Wait()
			servicetest.Must(f.Mail.Send(f.two.Call(), api.SendArgs{Text: "Yes", ReplyTo: question}))
		}, true, "has answered"},
		{model.WaitReply, func(f *fixture) string { question = f.ask(f.one, f.two); return question }, func(f *fixture) {
			next := f.two.Clear("Three")
			time.Sleep(time.Minute)
			servicetest.Must(f.Mail.Send(next.Call(), api.SendArgs{Text: "Yes", ReplyTo: question}))
		}, true, "has answered"},
	} {
		inFixture(t, func(t *testing.T, f *fixture) {
			name := c.name(f)
			ended := f.wait(f.one.Call(), c.what, name)
			servicetest.Want(t, len(ended), 0)
			servicetest.Want(t, len(f.View.WaitsFor(f.Project)[f.one.Ref]), 1)
			c.event(f)
			happened := time.Now()
			waited := <-ended
			servicetest.WantText(t, waited.Reason, c.reason)
			servicetest.Want(t, waited.Done, c.done)
			servicetest.Want(t, time.Since(happened) <= time.Second && (!c.done || time.Since(happened) == 0), true)
			servicetest.Want(t, f.View.WaitsFor(f.Project), nil)
		})
	}
}

func literal(name string) func(*fixture) string { return func(*fixture) string { return name } }

func second(f *fixture) string { return f.two.Ref }

func TestTheWaitThatClosesACircleFailsAndTheOthersGoOn(t *testing.T) {
	inFixture(t, func(t *testing.T, f *fixture) {
		servicetest.Must(f.Tasks.Add(f.Call(), api.TaskArgs{Name: "after one", After: []string{"one"}}))
		servicetest.WantText(t, (<-f.wait(f.one.Call(), model.WaitTask, "after one")).Reason, "would wait for ever")

		three := f.Session(f.Dir, "Three")
		first := f.wait(f.one.Call(), model.WaitTask, "two")
		servicetest.WantText(t, (<-f.wait(f.two.Call(), model.WaitTask, "one")).Reason, "wait on each other", `waits for the task "two"`)
		middle := f.wait(f.two.Call(), model.WaitIdle, three.Ref)
		servicetest.WantText(t, (<-f.wait(three.Call(), model.WaitReply, f.ask(three, f.one))).Reason, "wait on each other")
		time.Sleep(time.Minute)
		three.Reply("Done.")
		f.finish("two")
		servicetest.Want(t, (<-middle).Done && (<-first).Done, true)
	})
}

func TestAWaitSaysWhetherItsSessionCanBeWoken(t *testing.T) {
	inFixture(t, func(t *testing.T, f *fixture) {
		reasons := func() []string {
			notified := servicetest.Must(f.Waits.Wait(f.one.Call(), api.WaitArgs{What: model.WaitTask, Name: "two", Notify: true}))
			timedOut := servicetest.Must(f.Waits.Wait(f.one.Call(), api.WaitArgs{What: model.WaitTask, Name: "two", Until: time.Now().Add(time.Second)}))
			return []string{notified.Unwakeable, timedOut.Unwakeable}
		}
		for _, reason := range reasons() {
			servicetest.WantText(t, reason, "no hook")
		}
		go f.Mail.Sleep(f.Ctx, f.one.Call(), f.one.Ref)
		synctest.Wait()
		servicetest.Want(t, reasons(), []string{"", ""})
	})
}

func TestAPromisedMessageOutlastsARestartAndComesOnce(t *testing.T) {
	inFixture(t, func(t *testing.T, f *fixture) {
		args := api.WaitArgs{What: model.WaitTask, Name: "two", Notify: true}
		_, err := f.Waits.Wait(f.Call(), args)
		servicetest.WantError(t, err, "only a session")
		for range 2 {
			servicetest.Want(t, servicetest.Must(f.Waits.Wait(f.one.Call(), args)).Pending, true)
		}
		// A session that has ended its turn to wait can still be asked.
		asking := f.wait(f.two.Call(), model.WaitReply, f.ask(f.two, f.one))
		servicetest.Want(t, len(asking), 0)

		promise := kv.Waits.Values(f.View, f.Project)[0]
		f.finish("two")
		synctest.Wait()
		f.Restart()
		f.Publish(kv.Waits.Put(promise)) // as after a crash between the message and the wait's removal
		f.Waits.Start()
		synctest.Wait()
		wakeUps := f.View.Mail(f.Project, func(m model.Message) bool { return m.From == model.NodeRef && m.Wake })
		servicetest.Want(t, len(wakeUps), 1)
		servicetest.WantText(t, wakeUps[0].Value.Text, `the task "two" is done`)
		servicetest.Want(t, f.View.WaitsFor(f.Project), nil)
	})
}
