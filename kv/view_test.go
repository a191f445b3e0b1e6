package kv

import (
	"slices"
	"testing"
	"time"

	"agentsync/internal/model"
)

func TestNoGivenFunctionRunsUnderTheLock(t *testing.T) {
	ann, bob, _, _ := authors()
	v, calls := NewFold("ann.1"), map[string]int{}
	probe := func(name string) bool {
		calls[name]++
		if v.projectsMu.TryLock() {
			v.projectsMu.Unlock()
		} else {
			t.Errorf("the view is locked in the function given to %s", name)
		}
		return true
	}
	test := func(name string) func(model.Message) bool { return func(model.Message) bool { return probe(name) } }
	visit := func(name string) func(Item[model.Message]) { return func(Item[model.Message]) { probe(name) } }

	v.Remember(func(string, any) bool { return !probe("recall") }, func(string, any) { probe("store") })
	v.Apply(bob.write(session("b", model.StateIdle)))
	v.Apply(ann.write(Messages.Put(model.Message{ID: "m", From: "person:ann", To: "claude:b"})))
	Messages.Where(v.View, shop, test("Where"))
	Messages.Each(v.View, shop, visit("Each"))
	Messages.EachWhere(v.View, shop, test("EachWhere's test"), visit("EachWhere's visit"))
	v.Mail(shop, test("Mail"))
	v.UnreadWhere(shop, "claude:b", test("UnreadWhere"))
	v.AllUnread(shop, test("AllUnread"))
	if err := v.Wait(t.Context(), func() bool { return probe("Wait") }); err != nil || len(calls) != 10 {
		t.Errorf("only these were called: %v (%v)", calls, err)
	}
}

func TestAMessageDeliveredDuringAReadIsNotUnread(t *testing.T) {
	ann, _, _, _ := authors()
	v := viewOf(ann.write(Messages.Put(model.Message{ID: "m", From: "person:ann", To: "claude:a"})))
	unread := v.UnreadWhere(shop, "claude:a", func(m model.Message) bool {
		v.Apply(ann.write(Receipts.Put(model.Receipt{Message: m.ID, State: model.Delivered})))
		return true
	})
	if len(unread) != 0 {
		t.Errorf("unread: %+v", unread)
	}
}

// Each step changes what a table shows without writing to that table.
func TestATableThatWasReadFollowsWhatItDependsOn(t *testing.T) {
	_, bob, _, mallory := authors()
	v := viewOf()
	want := func(step string, claims, takeovers int) {
		t.Helper()
		got := []int{len(Claims.All(v.View, shop)), len(Takeovers.All(v.View, shop))}
		if !slices.Equal(got, []int{claims, takeovers}) {
			t.Fatalf("%s: claims and takeovers number %v, want %d and %d", step, got, claims, takeovers)
		}
	}
	v.Apply(mallory.write(session("m", model.StateIdle), Claims.Put(model.Claim{ID: "c", Holder: "claude:b"}),
		Takeovers.Put(model.Takeover{Session: "claude:b", Successor: "claude:m"})))
	want("the session has no keeper", 1, 1)
	v.Apply(bob.write(session("b", model.StateIdle)))
	want("it has a keeper", 0, 1)
	v.Apply(bob.write(session("b", model.StateWorking)))
	want("it works again", 0, 0)
	v.Expire(time.Now().Add(model.Recent + time.Hour))
	want("its keeper is forgotten", 1, 1)
	v.Apply(mallory.write(model.Draft{Kind: model.KindWithdrawal, Data: model.Withdrawal{}}))
	want("the writer has withdrawn", 0, 0)
}
