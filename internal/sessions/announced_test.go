package sessions

import (
	"testing"
	"time"

	"agentsync/adapters"
)

func TestAnAnnouncedCallIsCreditedOnEvidenceAlone(t *testing.T) {
	var a announcements
	announce := func(ref, call string) {
		a.observe(ref, adapters.HookEvent{Phase: adapters.PhaseBeforeTool, ToolCall: call}, time.Now())
	}
	want := func(why, call, id, ref string) {
		t.Helper()
		if got := a.caller(call, id); got != ref {
			t.Errorf("%s: got %q, want %q", why, got, ref)
		}
	}
	announce("ann", "send")
	announce("ann", "send")
	announce("bob", "list")
	want("in another order", "list", "1", "bob")
	want("announced twice", "send", "2", "ann")
	want("a second request of the call", "send", "2", "ann")
	want("not announced again", "send", "3", "")

	announce("ann", "read")
	announce("bob", "read")
	want("the first of two alike", "read", "4", "")
	want("the second of them", "read", "5", "")

	announce("ann", "read")
	a.observe("ann", adapters.HookEvent{Phase: adapters.PhaseStop}, time.Now())
	announce("bob", "read")
	want("after another's was refused", "read", "6", "bob")
}
