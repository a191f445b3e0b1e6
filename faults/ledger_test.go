package faults

import (
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"testing"

	"agentsync/internal/model"
	"agentsync/internal/testkit/testbed"
)

// ledger is what people wrote, by its text, and whether the command said done.
// What a command did not confirm may exist or not, but once at most.
type ledger struct {
	t *testing.T

	acceptedMu sync.Mutex
	accepted   map[string]bool
}

func newLedger(t *testing.T) *ledger { return &ledger{t: t, accepted: map[string]bool{}} }

// writings are the commands that leave a note, a task and a message.
var writings = [][]string{{"context", "--decision"}, {"task", "add"}, {"send"}}

// try runs one of the writings with a text of its own, however that ends.
func (l *ledger) try(h *testbed.Host, command []string) testbed.Result {
	l.acceptedMu.Lock()
	words := fmt.Sprintf("%s-%s-%d", h.Name, command[0], len(l.accepted))
	l.accepted[words] = false
	l.acceptedMu.Unlock()
	if command[0] == "send" { // by name, since the release does not know "user"
		command = []string{"send", "--to", model.Person(h.Name)}
	}
	result := h.Try(append(slices.Clone(command), words)...)
	l.acceptedMu.Lock()
	defer l.acceptedMu.Unlock()
	l.accepted[words] = result.Exit == 0
	return result
}

// write leaves a note, a task and a message, and returns the commands' notices.
func (l *ledger) write(h *testbed.Host) (notices string) {
	l.t.Helper()
	for _, command := range writings {
		result := l.try(h, command)
		if result.Exit != 0 {
			l.t.Fatalf("%q on %s: %s", command, h.Name, result.Stderr)
		}
		notices += result.Stderr
	}
	return notices
}

// holdings returns the texts of a host's notes, tasks and messages, sorted.
func holdings(t *testing.T, h *testbed.Host) (all []string) {
	t.Helper()
	var lists struct{ Notes, Tasks, Messages []struct{ Text, Name string } }
	for _, command := range [][]string{{"context"}, {"task", "list"}, {"inbox"}} {
		check(t, json.Unmarshal([]byte(h.Run(append(command, "--json")...)), &lists))
	}
	for _, item := range slices.Concat(lists.Notes, lists.Tasks, lists.Messages) {
		all = append(all, item.Text+item.Name)
	}
	return slices.Sorted(slices.Values(all))
}

// settle waits until the hosts agree and have all that was accepted, each once.
func (l *ledger) settle(hosts ...*testbed.Host) {
	l.t.Helper()
	trouble := ""
	defer func() {
		if trouble != "" {
			l.t.Log(trouble)
		}
	}()
	testbed.Eventually(l.t, "the hosts to have all that was accepted", func() bool {
		trouble = l.audit(hosts)
		return trouble == ""
	})
}

func (l *ledger) audit(hosts []*testbed.Host) (trouble string) {
	var first []string
	for i, h := range hosts {
		held := holdings(l.t, h)
		for j := 1; j < len(held); j++ {
			if held[j] == held[j-1] {
				l.t.Fatalf("%s has %q twice", h.Name, held[j])
			}
		}
		for words, accepted := range l.accepted {
			if _, found := slices.BinarySearch(held, words); accepted && !found {
				return fmt.Sprintf("%s lacks %q", h.Name, words)
			}
		}
		if i == 0 {
			first = held
		} else if !slices.Equal(held, first) {
			return fmt.Sprintf("%s has %q, and %s has %q", hosts[0].Name, first, h.Name, held)
		}
	}
	return ""
}

func (l *ledger) String() string {
	accepted := 0
	for _, yes := range l.accepted {
		if yes {
			accepted++
		}
	}
	return fmt.Sprintf("%d of %d writes accepted", accepted, len(l.accepted))
}
