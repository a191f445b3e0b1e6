package mail_test

import (
	"fmt"
	"slices"
	"testing"

	"agentsync/adapters"
	"agentsync/internal/api"
	"agentsync/internal/index"
	"agentsync/internal/model"
	"agentsync/internal/testkit/gittest"
	"agentsync/internal/testkit/servicetest"
	"agentsync/kv"
)

// Marking looks up the session that was cleared, while each hook publishes under the sessions' lock.
func TestAClearedSessionsMailIsMarkedWhileItsHooksRun(t *testing.T) {
	const messages, rounds = 20, 2000
	h := servicetest.New(t, "ann")
	old := h.Session(h.Dir, "First")
	s := old.Clear("Second")
	id := func(i int) string { return fmt.Sprintf("m%02d", i%messages) }
	for i := range messages {
		h.Publish(kv.Messages.Put(model.Message{ID: id(i), From: h.Person(), To: old.Ref, Text: "Hello"}))
	}

	gittest.Together(t, func() {
		for i := range rounds {
			alert := index.Entry{Ref: s.Ref, Kind: model.EntryInjected, Text: "[agentsync] " + id(i) + " Hello"}
			h.Mail.Update(index.Update{Entries: []index.Entry{alert}})
		}
	}, func() {
		for range rounds {
			s.Observe(adapters.PhasePrompt)
			s.Observe(adapters.PhaseStop)
		}
	})
	servicetest.Want(t, states(h), slices.Repeat([]model.Delivery{model.Seen}, messages))
}

func TestMailForAClearedSessionGoesToItsTerminalsLatest(t *testing.T) {
	t.Parallel()
	ann := servicetest.New(t, "ann")
	first := ann.Session(ann.Dir, "First")
	third := first.Clear("Second").Clear("Third")
	hooked(ann, third, adapters.PhasePrompt)
	sent := servicetest.Must(ann.Mail.Send(ann.Call(), api.SendArgs{Text: "Hello", To: first.Ref})).Messages[0]
	servicetest.Want(t, []string{sent.To, string(sent.Outlook)}, []string{third.Ref, "working"})

	third.Observe(adapters.PhaseEnd)
	sent = servicetest.Must(ann.Mail.Send(ann.Call(), api.SendArgs{Text: "Hello", To: first.Ref})).Messages[0]
	servicetest.Want(t, []string{sent.To, string(sent.Outlook)}, []string{first.Ref, "ended"})
}
