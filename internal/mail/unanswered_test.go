package mail_test

import (
	"testing"

	"agentsync/adapters"
	"agentsync/internal/api"
	"agentsync/internal/index"
	"agentsync/internal/model"
	"agentsync/internal/testkit/servicetest"
)

func TestMailThatOnlyASummariserGotIsQueuedAgain(t *testing.T) {
	t.Parallel()
	compaction := index.Entry{Kind: model.EntryCompaction}
	interruption := index.Entry{Kind: model.EntryTurnEnd, Details: index.Details{Stop: &model.Stop{Kind: model.StopInterrupted}}}
	for name, c := range map[string]struct {
		next []index.Entry
		want model.Delivery
	}{
		"compacted at once":       {[]index.Entry{compaction}, model.Queued},
		"after a parallel call":   {[]index.Entry{{Kind: model.EntryRead}, compaction}, model.Queued},
		"after an interruption":   {[]index.Entry{interruption, compaction}, model.Queued},
		"after a subagent's word": {[]index.Entry{{Kind: model.EntryReply, Subagent: "a"}, compaction}, model.Queued},
		"after a reply":           {[]index.Entry{{Kind: model.EntryReply}, compaction}, model.Seen},
		"after a refused call":    {[]index.Entry{{Kind: model.EntryTurnEnd}, compaction}, model.Queued},
		"kept beside the summary": {[]index.Entry{{Kind: model.EntryCompaction, KeepsTail: true}}, model.Seen},
		"a subagent's compaction": {[]index.Entry{{Kind: model.EntryCompaction, Subagent: "a"}}, model.Seen},
	} {
		t.Run(name, func(t *testing.T) {
			h := servicetest.New(t, "ann")
			s := h.Session(h.Dir, "Add VAT")
			servicetest.Must(h.Mail.Send(h.Call(), api.SendArgs{Text: "main is frozen"}))
			entries := append([]index.Entry{{Kind: model.EntryInjected, Text: hear(h, s, true)}}, c.next...)
			for i := range entries {
				entries[i].Ref = s.Ref
			}
			for range 2 { // a rewritten transcript gives its entries again
				h.Mail.Update(index.Update{Entries: entries})
				servicetest.Want(t, states(h), []model.Delivery{c.want})
			}
			if c.want == model.Queued {
				servicetest.WantText(t, hear(h, s, true), "main is frozen")
				h.Mail.Update(index.Update{Entries: entries})
				servicetest.Want(t, states(h), []model.Delivery{model.Seen})
			}
		})
	}
}

func TestMailFollowsEachClearUntilAModelHasReplied(t *testing.T) {
	t.Parallel()
	h := servicetest.New(t, "ann")
	s := h.Session(h.Dir, "Add VAT")
	servicetest.Must(h.Mail.Send(h.Call(), api.SendArgs{Text: "main is frozen"}))
	s.Inject(hear(h, s, true))
	h.Mail.Update(index.Update{Entries: []index.Entry{{Ref: s.Ref, Kind: model.EntryCompaction}}})
	for _, prompt := range []string{"Second", "Third"} {
		s.Inject(hear(h, s, true))
		servicetest.Want(t, states(h), []model.Delivery{model.Seen})
		s = s.Clear(prompt)
	}
	s.Inject(hear(h, s, true))
	s.Reply("Noted.")
	servicetest.Want(t, hear(h, s.Clear("Fourth"), true), "")
	servicetest.Want(t, states(h), []model.Delivery{model.Seen})
}

func TestUnansweredMailIsQueuedAgainAsItsSessionEnds(t *testing.T) {
	t.Parallel()
	h := servicetest.New(t, "ann")
	s := h.Session(h.Dir, "Add VAT")
	servicetest.Must(h.Mail.Send(h.Call(), api.SendArgs{Text: "main is frozen"}))
	s.Inject(hear(h, s, true))
	servicetest.Want(t, states(h), []model.Delivery{model.Seen})
	s.Observe(adapters.PhaseEnd)
	servicetest.Check(t, h.View.Wait(t.Context(), func() bool { return states(h)[0] == model.Queued }))
}
