package tasks_test

import (
	"strings"
	"sync"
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

func enqueue(h *servicetest.Host, name string, after ...string) api.Task {
	return servicetest.Must(h.Tasks.Add(h.Call(), api.TaskArgs{Name: name, Queue: true, After: after}))
}

// take returns the name of the task that a call gets and passes on, or "".
func take(h *servicetest.Host, c *service.Call) string {
	task := servicetest.Must(h.Tasks.Take(c, ""))
	if task == nil {
		return ""
	}
	c.OnAck(true)
	return task.Name
}

func standing(h *servicetest.Host, name string) api.Task {
	return h.Tasks.StandingOf(h.Project, model.TaskID(name))
}

func told(h *servicetest.Host, s *servicetest.Session) (words string) {
	for _, m := range h.View.Unread(h.Project, s.Ref) {
		words += m.Value.Text
	}
	return words
}

func TestTasksAreTakenOldestFirstAndNeverEarly(t *testing.T) {
	t.Parallel()
	h := servicetest.New(t, "ann")
	first, second := h.Session(h.Dir, "Work"), h.Session(h.Dir, "Work too")
	servicetest.Must(h.Tasks.Add(h.Call(), api.TaskArgs{Name: "not queued"}))
	servicetest.Want(t, servicetest.Must(h.Tasks.Add(first.Call(), api.TaskArgs{Name: "schema", Queue: true})).Sessions, nil)
	servicetest.Want(t, enqueue(h, "api", "SCHEMA").WaitsOn, []string{"schema"})
	enqueue(h, "docs")
	servicetest.Want(t, servicetest.Must(h.Tasks.Add(first.Call(), api.TaskArgs{Name: "schema", Goal: "Add a column"})).Ready, true)

	servicetest.Want(t, []string{take(h, first.Call()), take(h, second.Call()), take(h, second.Call())}, []string{"schema", "docs", ""})
	servicetest.Want(t, servicetest.Must(h.Tasks.Finish(first.Call(), api.TaskArgs{})).Name, "schema")
	ready := servicetest.Must(h.Tasks.List(h.Call(), api.TaskListArgs{Ready: true})).Tasks
	servicetest.Want(t, []string{ready[0].Name, ready[0].After[0]}, []string{"api", "schema"})
	servicetest.Want(t, len(ready), 1)
}

func TestABadTaskIsRefusedByNameAndLeavesNothing(t *testing.T) {
	t.Parallel()
	h := servicetest.New(t, "ann")
	enqueue(h, "a")
	enqueue(h, "b", "a")
	enqueue(h, "c", "b")
	before := h.Tasks.Standing(h.Project)
	for cause, args := range map[string]api.TaskArgs{
		`cycle: "a" after "c" after "b" after "a"`: {Name: "a", After: []string{"c"}},
		`"d" cannot come after itself`:             {Name: "d", After: []string{"D"}},
		`no task is named "x"`:                     {Name: "d", After: []string{"a", "x"}},
		"the limit is 4000":                        {Name: "d", Goal: strings.Repeat("é", 4001)},
	} {
		_, err := h.Tasks.Add(h.Call(), args)
		servicetest.WantError(t, err, cause)
	}
	servicetest.Want(t, h.Tasks.Standing(h.Project), before)
}

func TestOfRacingTakersOneWins(t *testing.T) {
	t.Parallel()
	h := servicetest.New(t, "ann")
	enqueue(h, "only")
	calls, taken := []*service.Call{}, make([]string, 8)
	for i := range taken {
		calls = append(calls, h.CallFrom(h.Dir, "claude:"+string(rune('a'+i))))
	}
	var takers sync.WaitGroup
	for i, c := range calls {
		takers.Go(func() { taken[i] = take(h, c) })
	}
	takers.Wait()
	servicetest.Want(t, strings.Join(taken, ""), "only")
}

func TestATaskThatNeverReachedItsTakerIsGivenAgain(t *testing.T) {
	t.Parallel()
	h := servicetest.New(t, "ann")
	s := h.Session(h.Dir, "Work")
	enqueue(h, "first")
	enqueue(h, "second")
	c := s.Call()
	servicetest.Must(h.Tasks.Take(c, ""))
	c.OnAck(false)
	servicetest.Want(t, []string{take(h, s.Call()), take(h, s.Call())}, []string{"first", "second"})
}

func TestATaskIsReadyAgainWhenItsHolderStops(t *testing.T) {
	for why, stop := range map[string]func(*servicetest.Host, *servicetest.Session){
		"when this session ended": func(_ *servicetest.Host, s *servicetest.Session) { s.Observe(adapters.PhaseEnd) },
		"a usage limit stopped": func(h *servicetest.Host, s *servicetest.Session) {
			limited := s.Local().Session
			limited.UsageLimit = &model.UsageLimit{Resets: time.Now().Add(time.Hour)}
			h.Publish(kv.Sessions.Put(limited))
		},
		"was taken out": func(h *servicetest.Host, s *servicetest.Session) {
			servicetest.Must(h.Tasks.Remove(h.Call(), api.TaskArgs{Name: "schema", Refs: []string{s.Ref}}))
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			h := servicetest.New(t, "ann")
			h.Tasks.Start()
			first, second := h.Session(h.Dir, "Work"), h.Session(h.Dir, "Work too")
			enqueue(h, "schema")
			take(h, first.Call())
			stop(h, first)
			servicetest.Want(t, standing(h, "schema").Ready, true)
			time.Sleep(time.Second)
			servicetest.WantText(t, told(h, first), `"schema" is no longer yours`, why)
			servicetest.Want(t, take(h, second.Call()), "schema")
			first.Observe(adapters.PhaseStart)
			servicetest.Want(t, standing(h, "schema").Holder, second.Ref)
		})
	}
}

func TestAHostThatStaysAwayLosesItsTaskAndIsTold(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ann := servicetest.New(t, "ann")
		bob := ann.Teammate("bob", model.LevelSummaries)
		anns, bobs := ann.Session(ann.Dir, "Work"), bob.Session(bob.Dir, "Work too")
		enqueue(ann, "schema")
		take(bob, bobs.Call())
		servicetest.Want(t, take(ann, anns.Call()), "")
		time.Sleep(2 * time.Minute)
		ann.Hub.Away = true // then the silence says nothing of bob
		servicetest.Want(t, take(ann, anns.Call()), "")
		ann.Hub.Away = false
		servicetest.Want(t, take(ann, anns.Call()), "schema")

		bob.Tasks.Start()
		synctest.Wait()
		servicetest.WantText(t, told(bob, bobs), "another took it", anns.Ref+" holds it now")
	})
}

func TestAProvisionalHoldLosesToOneThatReachedTheHubFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ann := servicetest.New(t, "ann")
		bob := ann.Teammate("bob", model.LevelSummaries)
		ann.Hub.Away = true
		anns, bobs := ann.Session(ann.Dir, "Work"), bob.Session(bob.Dir, "Work too")
		task := enqueue(ann, "schema")
		take(ann, anns.Call())
		servicetest.Want(t, standing(ann, "schema").Provisional, true)

		bob.Publish(kv.Holds.Put(model.Hold{ID: "rival", Task: task.ID, Holder: bobs.Ref}))
		ann.Claims.NoteOrder(kv.Holds.All(ann.View, ann.Project)[1].Fact, 1)
		ann.Tasks.Start()
		synctest.Wait()
		servicetest.WantText(t, told(ann, anns), "another reached the hub first", bobs.Ref+" holds it now")
		servicetest.Want(t, standing(ann, "schema").Holder, bobs.Ref)
	})
}

func TestALiveSessionThatIsBoundToAQueuedTaskHoldsIt(t *testing.T) {
	t.Parallel()
	h := servicetest.New(t, "ann")
	s := h.Session(h.Dir, "Work")
	enqueue(h, "schema")
	take(h, h.Call())
	servicetest.Want(t, standing(h, "schema").Holder, h.Person())
	servicetest.Want(t, servicetest.Must(h.Tasks.Add(s.Call(), api.TaskArgs{Name: "schema"})).Holder, s.Ref)
	s.Observe(adapters.PhaseEnd)
	servicetest.Want(t, standing(h, "schema").Ready, true)
}

func TestARemovedTaskHoldsNoOtherUp(t *testing.T) {
	t.Parallel()
	h := servicetest.New(t, "ann")
	enqueue(h, "schema")
	enqueue(h, "api", "schema")
	c := h.Call()
	servicetest.Must(h.Tasks.Remove(c, api.TaskArgs{Name: "schema"}))
	servicetest.Want(t, c.Notices, []string{`"api" no longer waits on it`})
	servicetest.Want(t, standing(h, "api").Ready, true)
	servicetest.Want(t, servicetest.Must(h.Tasks.Add(h.Call(), api.TaskArgs{Name: "schema"})).Queued, false)
}

func TestAHoldIsProvisionalOnlyWhereOtherHostsSeeTheQueue(t *testing.T) {
	t.Parallel()
	h := servicetest.New(t, "ann")
	h.Hub.Away = true
	enqueue(h, "schema")
	take(h, h.Call())
	for ownLevel, want := range map[model.Level]bool{"": false, model.LevelSummaries: true} {
		h.Share(model.Terms{Level: model.LevelEdits, OwnLevel: ownLevel})
		servicetest.Want(t, standing(h, "schema").Provisional, want)
	}
}
