package kv

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"agentsync/internal/model"
)

const shop = "shop"

// author writes facts as a host would. The view under test is ann's.
type author struct {
	host, owner string
	clock       *uint64
}

func authors() (ann, bob, bobsBox, mallory author) {
	clock := new(uint64)
	return author{"ann", "ann", clock}, author{"bob", "bob", clock}, author{"box", "bob", clock}, author{"mallory", "mallory", clock}
}

func (a author) write(drafts ...model.Draft) (facts []model.Fact) {
	for _, draft := range drafts {
		*a.clock++
		data, _ := json.Marshal(draft.Data)
		now := time.Now()
		facts = append(facts, model.Fact{
			Kind: draft.Kind, Project: shop, Key: draft.Key, Data: data, Origin: a.host, Epoch: "1", Seq: *a.clock, Clock: *a.clock, Host: a.host, Owner: a.owner, Time: now, Received: now,
		})
	}
	return facts
}

func session(id string, state model.State) model.Draft {
	return Sessions.Put(model.Session{Ref: "claude:" + id, Agent: "claude", ID: id, State: state})
}

func viewOf(facts ...[]model.Fact) Fold {
	v := NewFold("ann.1")
	v.Apply(slices.Concat(facts...))
	return v
}

func TestOnlyTheRecipientsHostsGiveReceipts(t *testing.T) {
	ann, bob, box, mallory := authors()
	receipt := Receipts.Put(model.Receipt{Message: "m", State: model.Delivered})
	// In the order of a restart: records first, then state.
	v := viewOf(ann.write(Messages.Put(model.Message{ID: "m", From: "person:ann", To: "claude:b"})), mallory.write(receipt), bob.write(session("b", model.StateIdle)))
	if unread := v.Unread(shop, "claude:b"); len(unread) != 1 || unread[0].State != model.Queued {
		t.Fatalf("a stranger's receipt left %+v", unread)
	}
	if v.Apply(slices.Concat(box.write(receipt), mallory.write(receipt))); len(v.Unread(shop, "claude:b")) != 0 {
		t.Fatal("the owner's receipt did not count")
	}
}

func TestASessionStaysWithItsKeeper(t *testing.T) {
	ann, bob, _, mallory := authors()
	memory := map[string]model.Keeper{}
	genuine := slices.Concat(bob.write(session("b", model.StateIdle)), ann.write(session("a", model.StateIdle)))
	forged := mallory.write(session("a", model.StateEnded), session("b", model.StateEnded), Summaries.Put(model.Summary{Session: "claude:b"}),
		Claims.Put(model.Claim{ID: "c", Holder: "claude:b"}))
	for _, order := range [][]model.Fact{slices.Concat(genuine, forged), slices.Concat(forged, genuine)} { // the second after a restart
		v := NewFold("ann.1")
		v.Remember(func(name string, target any) (known bool) {
			*target.(*model.Keeper), known = memory[name]
			return known
		},
			func(name string, value any) { memory[name] = value.(model.Keeper) })
		v.Apply(order)
		sessions := Sessions.All(v.View, shop)
		if len(sessions) != 2 || sessions[0].Fact.Host != "bob" || !sessions[1].Own || len(Summaries.All(v.View, shop))+len(Claims.All(v.View, shop)) > 0 {
			t.Fatalf("forged facts count: %+v", sessions)
		}
	}
}

func TestWordsInAnothersNameGoToTheirWriter(t *testing.T) {
	_, bob, box, mallory := authors()
	message := func(id, from string) model.Draft {
		return Messages.Put(model.Message{ID: id, From: from, To: "claude:a"})
	}
	note := func(id, words string) model.Draft { return Notes.Put(model.Note{ID: id, By: "claude:b", Text: words}) }
	v := viewOf(bob.write(session("b", model.StateIdle), note("ticked", "bob's"), note("changed", "bob's")), box.write(message("1", "claude:b")),
		mallory.write(message("2", "claude:b"), message("3", "person:bob"), note("ticked", "bob's"), note("changed", "mallory's")))
	var got []string
	for _, mail := range v.Unread(shop, "claude:a") {
		got = append(got, mail.Value.From)
	}
	for _, note := range Notes.Values(v.View, shop) {
		got = append(got, note.By)
	}
	if want := []string{"claude:b", "person:mallory", "person:mallory", "claude:b", "person:mallory"}; !slices.Equal(got, want) {
		t.Fatalf("got %q, want %q", got, want)
	}
}

func TestATakeoverHoldsOnlyWhileTheSessionRests(t *testing.T) {
	ann, bob, _, mallory := authors()
	takeover := func(successor string) model.Draft {
		return Takeovers.Put(model.Takeover{Session: "claude:a", Successor: successor})
	}
	v := viewOf(ann.write(session("a", model.StateIdle)), bob.write(session("b", model.StateIdle), takeover("claude:b")), mallory.write(takeover(""), takeover("claude:b")))
	if got := Takeovers.All(v.View, shop); len(got) != 1 || got[0].Fact.Host != "bob" {
		t.Fatalf("got %+v, want bob's alone", got)
	}
	if v.Apply(ann.write(session("a", model.StateWorking))); len(Takeovers.All(v.View, shop)) != 0 {
		t.Fatal("a session at work is still taken over")
	}
}

func TestAWithdrawalBringsBackWhatItHadReplaced(t *testing.T) {
	_, bob, _, mallory := authors()
	v := viewOf(bob.write(Notes.Put(model.Note{ID: "n", By: "person:bob"})),
		mallory.write(session("m", model.StateIdle), Notes.Put(model.Note{ID: "n", By: "person:bob", Removed: true}), model.Draft{Kind: model.KindWithdrawal}))
	if notes := Notes.Values(v.View, shop); len(notes) != 1 || notes[0].Removed || len(Sessions.All(v.View, shop)) > 0 {
		t.Fatalf("got %+v", notes)
	}
}

func TestRecordsFoldAlikeInAnyOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 6))
	for range 200 {
		_, bob, box, mallory := authors()
		var facts []model.Fact
		for i := range 20 {
			draft := Notes.Put(model.Note{ID: fmt.Sprint(random.IntN(3)), By: "person:bob", Text: fmt.Sprint(i)})
			if random.IntN(8) == 0 {
				draft = model.Draft{Kind: model.KindWithdrawal}
			}
			facts = append(facts, []author{bob, box, mallory}[random.IntN(3)].write(draft)...)
		}
		want := Notes.Values(viewOf(facts).View, shop)
		facts = append(facts, facts[:5]...)
		random.Shuffle(len(facts), func(i, j int) { facts[i], facts[j] = facts[j], facts[i] })
		if got := Notes.Values(viewOf(facts).View, shop); !slices.Equal(got, want) {
			t.Fatalf("got %+v, want %+v", got, want)
		}
	}
}

func TestAPathOutsideTheProjectIsSkipped(t *testing.T) {
	_, _, _, mallory := authors()
	for _, path := range []string{"../.ssh/config", "/etc/passwd", "a/../../b"} {
		if got := Changes.All(viewOf(mallory.write(Changes.Put(model.Change{Checkout: "c", Path: path}))).View, shop); len(got) > 0 {
			t.Errorf("took %q", path)
		}
	}
}
