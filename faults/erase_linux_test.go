package faults

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"agentsync/internal/api"
	"agentsync/internal/testkit/testbed"
)

// awaitErased waits until some words have left the folders of running hosts. Each
// is looked through twice, since one look could miss a file that is being replaced.
func awaitErased(t *testing.T, words string, hosts ...*testbed.Host) {
	t.Helper()
	for _, h := range append(hosts, hosts...) {
		testbed.Eventually(t, words+" to leave "+h.Name, func() bool {
			return !strings.Contains(testbed.OnDisk(h.State("")), words)
		})
	}
}

func awaitOnDisk(t *testing.T, words string, h *testbed.Host) {
	t.Helper()
	testbed.Eventually(t, words+" to reach "+h.Name, func() bool {
		return strings.Contains(testbed.OnDisk(h.State("")), words)
	})
}

// killAt kills a process as soon as a file appears, unless the erasing ends first.
func killAt(file string, erased func() bool, kill func()) (killed bool) {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); {
		for range 2000 {
			if _, err := os.Stat(file); err == nil {
				kill()
				return true
			}
		}
		if erased() {
			break
		}
	}
	return false
}

func TestAKillDuringAnEraseLosesNothingAndTheEraseEnds(t *testing.T) {
	hub, ann, bob := newTeam(newBed(t))
	written, stays := newLedger(t), ann.Session("codex", "Add tax")
	killNode := func(h *testbed.Host) func() { return func() { signalNode(h, syscall.SIGKILL) } }
	kills := 0
	for round, victim := range []struct {
		host *testbed.Host
		file string
		kill func()
	}{
		{ann, "erasing.json", killNode(ann)},
		{ann, "bus/erase.due", killNode(ann)},
		{ann, "bus/KV_agentsync_state.backup", killNode(ann)},
		{bob, "bus/backup.draft", killNode(bob)},
		{bob, "bus/AGENTSYNC_EVENTS.backup", killNode(bob)},
		{hub.Host, "hub/streams/backup.draft", hub.Kill},
		{hub.Host, "hub/streams/KV_agentsync_state.backup", hub.Kill},
	} {
		words := fmt.Sprint("zanzibar-", round)
		session := ann.Session("claude", words)
		written.write(ann)
		written.write(bob)
		ann.Run("context", "remove", testbed.JSON[api.NoteList](ann, "context", "--decision", words).Notes[0].ID)
		testbed.Eventually(t, "the session", func() bool { return strings.Contains(bob.Run("list", "--json"), words) })

		var forgetting sync.WaitGroup
		forgetting.Go(func() { ann.Try("forget", session.Ref) })
		erased := func() bool { return !strings.Contains(testbed.OnDisk(victim.host.State("")), words) }
		killed := killAt(victim.host.State(victim.file), erased, victim.kill)
		if forgetting.Wait(); killed {
			if kills++; victim.host == hub.Host {
				hub.Restart()
			}
		}
		written.settle(ann, bob)
		awaitErased(t, words, ann, bob, hub.Host)
		testbed.Eventually(t, "the other session", func() bool {
			return strings.Contains(bob.Run("list", "--json"), stays.Ref)
		})
		if notices := written.write(ann) + written.write(bob); strings.Contains(notices, "set aside") {
			t.Errorf("a kill at %s was taken for damage: %s", victim.file, notices)
		}
	}
	if t.Logf("%d kills came in time", kills); kills == 0 {
		t.Error("no erase was cut short")
	}
}

func TestARemovalThatTheReleaseLeftPendingIsFinished(t *testing.T) {
	released, bed := testbed.Released(t), newBed(t)
	bed.Program = released
	hub, ann, bob := newTeam(bed)
	written := newLedger(t)
	written.write(ann)
	written.settle(ann, bob)
	// These wait for the hub, and so travel in one message under one signature.
	hub.Kill()
	written.write(ann)
	id := testbed.JSON[api.NoteList](ann, "context", "--decision", "pasted-by-mistake").Notes[0].ID
	written.write(ann)
	hub.Restart()
	awaitOnDisk(t, "pasted-by-mistake", bob)
	ann.Run("context", "remove", id)
	written.write(ann)
	written.settle(ann, bob)
	hub.Kill()
	bed.Program = testbed.Program(t)
	for _, h := range []*testbed.Host{ann, bob, hub.Host} {
		signalNode(h, syscall.SIGKILL)
		awaitOnDisk(t, "pasted-by-mistake", h)
		h.Program = bed.Program
	}

	hub.Restart()
	written.settle(ann, bob)
	awaitErased(t, "pasted-by-mistake", ann, bob, hub.Host)
	newcomer := bed.Host("newcomer")
	newcomer.Run("join", hub.Invite("newcomer"))
	written.write(ann)
	written.settle(ann, bob, newcomer)
}
