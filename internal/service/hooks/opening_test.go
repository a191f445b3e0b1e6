package hooks_test

import (
	"fmt"
	"strings"
	"testing"

	"agentsync/adapters"
	"agentsync/internal/base/model"
	"agentsync/internal/core/api"
	st "agentsync/internal/testkit/servicetest"
)

func (f fixture) start(s *st.Session) string {
	return f.run(s, adapters.HookEvent{Phase: adapters.PhaseStart})
}

func TestTheMailOfAStartFollowsEachClearUntilAModelHasRun(t *testing.T) {
	f := serve(t)
	s := f.Session(f.Dir, "Add VAT")
	id := f.send(s, frozen)
	told := f.start(s)
	st.WantText(t, told, frozen)
	s.Inject(told)
	st.Want(t, f.start(s), "") // a compaction

	s = s.Clear("Start over")
	st.WantText(t, f.start(s), frozen)
	st.Want(t, f.submit(s, "1", "Go"), "")
	s.Reply("Noted.")
	st.Want(t, strings.Contains(f.start(s.Clear("And again")), frozen), false)
	st.Want(t, f.stateOf(id), model.Delivered)
}

func TestTheMailOfAStartIsQueuedAgainIfItsSessionJustEnds(t *testing.T) {
	f := serve(t)
	s := f.Session(f.Dir, "Add VAT")
	id := f.send(s, frozen)
	st.WantText(t, f.start(s), frozen)
	f.hook("claude", "SessionEnd", fmt.Sprintf(`{"session_id":%q}`, s.ID))
	st.Want(t, f.View.Wait(t.Context(), func() bool { return f.stateOf(id) == model.Queued }), nil)
	st.WantText(t, f.start(s), frozen)
}

func TestWithoutHooksTheTranscriptSaysWhetherPrintedMailArrived(t *testing.T) {
	f := serve(t)
	s := f.Session(f.Dir, "Add VAT")
	id := f.send(s, frozen)
	f.readInbox(s.Call())
	st.Want(t, f.stateOf(id), model.Queued)
	s.Inject(api.MailNotice + "\n" + id + "\n" + frozen)
	st.Want(t, f.stateOf(id), model.Seen)
}
