package mail

import (
	"slices"

	"agentsync/internal/base/model"
	"agentsync/internal/core/index"
	"agentsync/kv"
)

// unanswered is the mail in a session's transcript that its model may not have had. An
// agent that compacts its context before the next request gives that mail only to a summariser.
type unanswered struct {
	IDs []string
	// Repeated is not taken back again once delivered, since a rewritten transcript shows the same compaction anew.
	Repeated []string
}

// noteUnanswered takes the messages that an entry shows, as they were before it.
func (s *Service) noteUnanswered(ref string, shown []kv.Mail) {
	u, _ := s.unanswered.Get(ref)
	before := len(u.IDs)
	for _, m := range shown {
		if !isRead(m) || m.State == model.Delivered && !slices.Contains(u.Repeated, m.Value.ID) {
			u.IDs = append(u.IDs, m.Value.ID)
		}
	}
	if len(u.IDs) > before {
		s.env.Report(s.unanswered.Set(ref, u))
	}
}

// settleUnanswered takes back the mail that a summary has replaced before the model answered. A call is
// no sign of an answer: it is recorded with its result, and may have run beside the one that brought the mail.
func (s *Service) settleUnanswered(entry index.Entry) {
	isAnswer := entry.Kind == model.EntryReply || entry.Kind == model.EntryTurnEnd && entry.Stop == nil
	isReplaced := entry.Kind == model.EntryCompaction && !entry.KeepsTail
	if !isAnswer && !isReplaced {
		return
	}
	u, _ := s.unanswered.Get(entry.Ref)
	if len(u.IDs) == 0 {
		return
	}
	if isReplaced {
		s.env.Report(s.TakeBack(u.IDs...))
		u.Repeated = model.Union(u.Repeated, u.IDs...)
	}
	s.env.Report(s.unanswered.Set(entry.Ref, unanswered{Repeated: u.Repeated}))
}
