package mail_test

import (
	"fmt"
	"slices"
	"testing"

	"agentsync/adapters"
	"agentsync/internal/base/model"
	"agentsync/internal/core/api"
	"agentsync/internal/core/index"
	st "agentsync/internal/testkit/servicetest"
	"agentsync/internal/testkit/together"
	"agentsync/kv"
)

// Marking looks up the session that was cleared, while each hook publishes under the sessions' lock.
func TestAClearedSessionsMailIsMarkedWhileItsHooksRun(t *testing.T) {
	const messages, rounds = 20, 2000
	h := st.New(t, "ann")
	old := h.Session(h.Dir, "First")
	s := old.Clear("Second")
	id := func(i int) string { return fmt.Sprintf("m%02d", i%messages) }
	for i := range messages {
		h.Publish(kv.Messages.Put(model.Message{ID: id(i), From: h.Person(), To: old.Ref, Text: "Hello"}))
	}

	together.Run(t, func() {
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
	st.Want(t, states(h), slices.Repeat([]model.Delivery{model.Seen}, messages))
}

func TestMailForAClearedSessionGoesToItsTerminalsLatest(t *testing.T) {
	t.Parallel()
	ann := st.New(t, "ann")
	first := ann.Session(ann.Dir, "First")
	third := first.Clear("Second").Clear("Third")
	hooked(ann, third, adapters.PhasePrompt)
	sent := st.Must(ann.Mail.Send(ann.Call(), api.SendArgs{Text: "Hello", To: first.Ref})).Messages[0]
	st.Want(t, []string{sent.To, string(sent.Outlook)}, []string{third.Ref, "working"})

	third.Observe(adapters.PhaseEnd)
	sent = st.Must(ann.Mail.Send(ann.Call(), api.SendArgs{Text: "Hello", To: first.Ref})).Messages[0]
	st.Want(t, []string{sent.To, string(sent.Outlook)}, []string{first.Ref, "ended"})
}
