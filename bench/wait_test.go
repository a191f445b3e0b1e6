package bench

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/testkit/testbed"
)

// startWait returns a channel that gives the time at which a wait for a task was done.
func startWait(ctx context.Context, b *testing.B, h *testbed.Host, group *sync.WaitGroup, task, session string) chan time.Time {
	ended := make(chan time.Time, 1)
	group.Go(func() {
		defer close(ended)
		waited, settle, err := h.Client(h.Dir).Wait(ctx, api.WaitArgs{What: model.WaitTask, Name: task, Session: session})
		ended <- time.Now()
		settle(true)
		if !waited.Done && ctx.Err() == nil {
			b.Errorf("the wait for %s: %+v, %v", task, waited, err)
		}
	})
	return ended
}

// BenchmarkWait times a task from before it is finished on one host until a wait for it returns on
// another, and compares the idle CPU of a node with 1,000 open waits and of one with none.
func BenchmarkWait(b *testing.B) {
	const tasks, open = 300, 1000
	bed := testbed.New(b)
	hub, ann, bob := bed.Hub(), bed.Host("ann"), bed.Host("bob")
	ann.Run("join", hub.Invite("ann"))
	bob.Run("join", hub.Invite("bob"))
	waiter := bob.Unhooked("claude", "Wait.")
	waiter.Reply("Waiting.")
	ann.Unhooked("claude", "Rest.").Reply("Resting.")
	for i := range tasks + 1 {
		call(b, ann, api.AddTask, api.TaskArgs{Name: fmt.Sprint("task ", i), Queue: true})
	}
	testbed.Eventually(b, "the tasks", func() bool { return len(call(b, bob, api.Tasks, api.TaskListArgs{}).Tasks) > tasks })
	awaitOpen := func(count int, task string) {
		testbed.Eventually(b, "the waits to be open", func() bool {
			waits := call(b, bob, api.List, api.ListArgs{Host: "bob"}).Sessions[0].WaitsFor
			return strings.Count(strings.Join(waits, ""), `"`+task+`"`) == count
		})
	}
	ctx, cancel := context.WithCancel(b.Context())
	var group sync.WaitGroup
	defer group.Wait()
	defer cancel()

	var samples []time.Duration
	for i := range tasks {
		name := fmt.Sprint("task ", i)
		ended := startWait(ctx, b, bob, &group, name, waiter.Ref)
		awaitOpen(1, name)
		began := time.Now()
		call(b, ann, api.FinishTask, api.TaskArgs{Name: name})
		samples = append(samples, (<-ended).Sub(began))
	}
	b.ReportMetric(percentile(samples, 0.5), "p50-ms")
	b.ReportMetric(percentile(samples, 0.99), "p99-ms")

	// Ann's node has as many facts and no wait, and is measured over the same minute.
	last := fmt.Sprint("task ", tasks)
	idle, waiting := call(b, ann, api.Status, api.None{}).PID, call(b, bob, api.Status, api.None{}).PID
	for range open {
		startWait(ctx, b, bob, &group, last, waiter.Ref)
	}
	awaitOpen(open, last)
	time.Sleep(5 * time.Second) // for the work of opening them to end
	before := cpuTime(b, idle)
	b.ReportMetric(idleCPU(b, waiting, time.Minute), "waiting-%cpu")
	b.ReportMetric(100*float64(cpuTime(b, idle)-before)/float64(time.Minute), "idle-%cpu")
}
