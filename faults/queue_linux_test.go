package faults

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"agentsync/internal/api"
	"agentsync/internal/testkit/testbed"
)

// drain is what the takers of a queue were told, kept apart from the program.
type drain struct {
	t     *testing.T
	after map[string][]string

	mu          sync.Mutex
	finished    map[string]bool
	holder      map[string]string // who was given it, and not as provisional
	provisional int
}

func (d *drain) took(task api.Task, ref string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, earlier := range d.after[task.Name] {
		if !d.finished[earlier] {
			d.t.Errorf("%s started before %s was finished", task.Name, earlier)
		}
	}
	switch other := d.holder[task.Name]; {
	case task.Provisional:
		d.provisional++
	case other != "" && other != ref:
		d.t.Errorf("%s and %s both held %s, and neither was told that it was provisional", other, ref, task.Name)
	default:
		d.holder[task.Name] = ref
	}
	d.finished[task.Name] = true
}

func (d *drain) progress() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return len(d.finished)
}

// work takes and finishes tasks until the queue is empty. A command that a kill fails is run again.
func (d *drain) work(h *testbed.Host, ref string) {
	for deadline := time.Now().Add(10 * time.Minute); time.Now().Before(deadline); {
		var taken api.Assignment
		if result := h.Try("task", "next", "--session", ref, "--json"); result.Exit != 0 || json.Unmarshal([]byte(result.Stdout), &taken) != nil {
			continue
		}
		switch {
		case taken.Left == 0 && taken.Task == nil:
			return
		case taken.Task == nil:
			h.Try("wait", "ready", "--session", ref, "--timeout", "10s")
			continue
		}
		d.took(*taken.Task, ref)
		// Work outlasts an absence of the hub. Otherwise each host would drain the whole queue alone meanwhile.
		for taken.Task.Provisional && !gjson.Get(h.Try("hosts", "--json").Stdout, "connected").Bool() && time.Now().Before(deadline) {
			time.Sleep(100 * time.Millisecond)
		}
		for h.Try("task", "done", taken.Task.Name).Exit != 0 && time.Now().Before(deadline) {
			continue
		}
	}
	d.t.Errorf("%s never saw the queue empty:\n%s", ref, h.Try("task", "list").Stdout)
}

func fillQueue(t *testing.T, h *testbed.Host, tasks int, random *rand.Rand) *drain {
	d := &drain{t: t, after: map[string][]string{}, finished: map[string]bool{}, holder: map[string]string{}}
	for i := range tasks {
		name := fmt.Sprint("task-", i)
		args := []string{"task", "add", name, "--queue"}
		for range min(i, random.IntN(3)) {
			earlier := fmt.Sprint("task-", random.IntN(i))
			d.after[name], args = append(d.after[name], earlier), append(args, "--after", earlier)
		}
		h.Run(args...)
	}
	return d
}

func listTasks(h *testbed.Host) []api.Task {
	return testbed.JSON[api.TaskList](h, "task", "list").Tasks
}

func TestTakersDrainAQueueUnderKills(t *testing.T) {
	takers, tasks := 6, 24
	if os.Getenv("AGENTSYNC_FAULTS") == "long" {
		takers, tasks = 20, 200
	}
	bed, random := newBed(t), dice(t)
	hub, ann, bob := newTeam(bed)
	hosts := []*testbed.Host{ann, bob, bed.Host("cat")}
	hosts[2].Run("join", hub.Invite("cat"))
	d := fillQueue(t, ann, tasks, random)
	var refs []string
	for i := range takers {
		h := hosts[i%len(hosts)]
		testbed.Eventually(t, "the queue on "+h.Name, func() bool { return len(listTasks(h)) == tasks })
		refs = append(refs, h.Unhooked("claude", "Work through the queue").Ref)
	}
	var working sync.WaitGroup
	for i, ref := range refs {
		working.Go(func() { d.work(hosts[i%len(hosts)], ref) })
	}
	began, kills, ofHub := time.Now(), 0, 0
	for mark := 2; mark < tasks; mark += 3 + random.IntN(4) {
		testbed.Eventually(t, "more tasks to be taken", func() bool { return d.progress() >= mark })
		if kills++; kills%4 == 3 {
			hub.Kill()
			hub.Restart()
			ofHub++
		} else {
			signalNode(hosts[random.IntN(len(hosts))], syscall.SIGKILL)
		}
	}
	working.Wait()
	for _, h := range hosts {
		testbed.Eventually(t, "every task to be done on "+h.Name, func() bool {
			all := listTasks(h)
			return len(all) == tasks && !slices.ContainsFunc(all, func(task api.Task) bool { return !task.Done })
		})
	}
	if d.progress() != tasks {
		t.Errorf("%d of %d tasks were taken", d.progress(), tasks)
	}
	t.Logf("%d tasks in %v under %d kills, %d of the hub; %d takings were provisional", tasks, time.Since(began), kills, ofHub, d.provisional)
}
