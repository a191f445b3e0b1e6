package e2e

import (
	"slices"
	"strings"
	"testing"

	"agentsync/e2e/lab"
	"agentsync/internal/model"
)

func TestAnAgentIsWokenForTheTaskThatWaitedOnAnotherHosts(t *testing.T) {
	const decision = "Round the tax half up, as the tax office does."
	forEach(t, []agent{claudeCode, codexCLI}, func(t *testing.T, waiter agent) {
		worker := map[string]agent{claudeCode.name: codexCLI, codexCLI.name: claudeCode}[waiter.name]
		l := lab.New(t, claudeCode.name, codexCLI.name, "tmux")
		hub, ann, bob := l.NATS(), l.Host("ann"), l.Host("bob")
		for _, host := range []*lab.Host{ann, bob} {
			host.Vars["AGENTSYNC_HOOK_PATIENCE"] = "10s"
			host.Run("agentsync", "install", "--approve")
			host.Run("agentsync", "join", hub)
		}
		ann.Run("agentsync", "task", "add", "tax", "--queue")
		ann.Run("agentsync", "task", "add", "invoice", "--after", "tax", "--goal", "Print the tax on the invoice.")
		lab.Eventually(t, "the queue", func() bool { return strings.Contains(bob.Run("agentsync", "task", "list"), "invoice") })

		waiting := l.Model.Scene("Do the invoice once it is ready.", slices.Concat(
			waiter.call("wait_for", map[string]any{"what": "task", "name": "tax", "notify": true}), []lab.Turn{{Text: "I am waiting."}},
			waiter.call("next_task", map[string]any{}), []lab.Turn{{Text: "I have the invoice."}})...)
		screen := bob.Terminal(append(waiter.interactive, waiting)...)
		lab.Eventually(t, "the turn to end", func() bool {
			session := sessionOf(t, bob, waiting)
			return strings.Contains(screen(), "I am waiting.") && session.State == model.StateIdle && len(session.WaitsFor) == 1
		})
		asleep := len(l.Model.Requests(waiting))

		finish := worker.call("session_task", map[string]any{"name": "tax", "done": true})
		checked := make(chan struct{})
		finish[0].After = checked
		working := l.Model.Scene("Work through the queue.", slices.Concat(
			worker.call("next_task", map[string]any{}), worker.edit(ann, totalLine, totalLine+" * 2"),
			worker.call("session_remember", map[string]any{"kind": "decision", "text": decision}), finish)...)
		work := ann.Start(append(worker.headless, working)...)
		lab.Eventually(t, "the first task's work", func() bool {
			return strings.Contains(bob.Run("agentsync", "context"), decision) && strings.Contains(bob.Run("agentsync", "changes"), "cart.go")
		})
		if asked := len(l.Model.Requests(waiting)); asked != asleep {
			t.Errorf("the waiting agent asked its model %d times", asked-asleep)
		}
		close(checked)
		work.Wait()

		lab.Eventually(t, "the second task to be taken", func() bool { return strings.Contains(screen(), "I have the invoice.") })
		for _, once := range []string{"a message will wake this session", "Your wait for the task", "Print the tax on the invoice.", decision, "Its work has not landed"} {
			wantCount(t, l.Model.Last(waiting), once, 1)
		}
	})
}
