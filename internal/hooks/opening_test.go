package hooks_test

import (
	"fmt"
	"strings"
	"testing"

	"agentsync/adapters"
	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/testkit/servicetest"
)

func (f fixture) start(s *servicetest.Session) string {
	return f.run(s, adapters.HookEvent{Phase: adapters.PhaseStart})
}

func TestTheMailOfAStartFollowsEachClearUntilAModelHasRun(t *testing.T) {
	f := serve(t)
	s := f.Session(f.Dir, "Add VAT")
	id := f.send(s, frozen)
	told := f.start(s)
	servicetest.WantText(t, told, frozen)
	s.Inject(told)
	servicetest.Want(t, f.start(s), "") // a compaction

	s = s.Clear("Start over")
	servicetest.WantText(t, f.start(s), frozen)
	servicetest.Want(t, f.submit(s, "1", "Go"), "")
	s.Reply("Noted.")
	servicetest.Want(t, strings.Contains(f.start(s.Clear("And again")), frozen), false)
	servicetest.Want(t, f.stateOf(id), model.Delivered)
}

func TestTheMailOfAStartIsQueuedAgainIfItsSessionJustEnds(t *testing.T) {
	f := serve(t)
	s := f.Session(f.Dir, "Add VAT")
	id := f.send(s, frozen)
	servicetest.WantText(t, f.start(s), frozen)
	f.hook("claude", "SessionEnd", fmt.Sprintf(`{"session_id":%q}`, s.ID))
	servicetest.Want(t, f.View.Wait(t.Context(), func() bool { return f.stateOf(id) == model.Queued }), nil)
	servicetest.WantText(t, f.start(s), frozen)
}

func TestWithoutHooksTheTranscriptSaysWhetherPrintedMailArrived(t *testing.T) {
	f := serve(t)
	s := f.Session(f.Dir, "Add VAT")
	id := f.send(s, frozen)
	f.readInbox(s.Call())
	servicetest.Want(t, f.stateOf(id), model.Queued)
	s.Inject(api.MailNotice + "\n" + id + "\n" + frozen)
	servicetest.Want(t, f.stateOf(id), model.Seen)
}
