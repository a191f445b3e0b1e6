package mail_test

import (
	"fmt"
	"slices"
	"testing"

	"agentsync/adapters"
	"agentsync/internal/base/model"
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
