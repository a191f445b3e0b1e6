package mail

import (
	"slices"

	"agentsync/internal/index"
	"agentsync/internal/model"
	"agentsync/kv"
)

// unanswered is the mail in a session's transcript that its model may not have had, since an agent records
// it before it sends a request. It is taken back if a compaction or the session's end comes before a reply.
type unanswered struct {
	IDs []string
	// Repeated is safe from compactions once it is delivered again, since a rewritten transcript shows the same one anew.
	Repeated []string
}

// markSeen takes the messages that an entry shows, as they were before it.
func (s *Service) markSeen(ref string, shown []kv.Mail) {
	s.unansweredMu.Lock()
	defer s.unansweredMu.Unlock()
	s.env.Report(s.mark(shown, model.Seen))
	u, _ := s.unanswered.Get(ref)
	before := len(u.IDs)
	for _, m := range shown {
		if m.State != model.Seen {
			u.IDs = append(u.IDs, m.Value.ID)
		}
		if !isRead(m) {
			u.Repeated = slices.DeleteFunc(u.Repeated, func(id string) bool { return id == m.Value.ID })
		}
	}
	if len(u.IDs) > before {
		s.env.Report(s.unanswered.Set(ref, u))
		if before == 0 {
			s.workers.Go(func() { s.watchUnanswered(ref) })
		}
	}
}

// settleUnanswered takes back the mail that a summary has replaced before the model replied. A call is no sign
// of an answer: it may have run beside the one that brought the mail. Nor is a turn's end, which a refused call brings too.
func (s *Service) settleUnanswered(entry index.Entry) {
	isReplaced := entry.Kind == model.EntryCompaction && !entry.KeepsTail
	if entry.Kind != model.EntryReply && !isReplaced {
		return
	}
	s.unansweredMu.Lock()
	defer s.unansweredMu.Unlock()
	u, _ := s.unanswered.Get(entry.Ref)
	if len(u.IDs) == 0 {
		return
	}
	if isReplaced {
		isFirst := func(id string) bool { return !slices.Contains(u.Repeated, id) }
		s.env.Report(s.TakeBack(model.Filter(u.IDs, isFirst)...))
		u.Repeated = model.Union(u.Repeated, u.IDs...)
	}
	s.env.Report(s.unanswered.Set(entry.Ref, unanswered{Repeated: u.Repeated}))
}

func (s *Service) hasUnanswered(ref string) bool {
	u, _ := s.unanswered.Get(ref)
	return len(u.IDs) > 0
}

func (s *Service) hasEnded(ref string) bool {
	session, _ := s.deps.Sessions.Get(ref)
	return !session.Live()
}

// watchUnanswered lasts until a session's mail is answered or taken back, so that a sender sees the truth as the session ends.
func (s *Service) watchUnanswered(ref string) {
	ctx := s.workers.Ctx
	_ = s.env.View.Wait(ctx, func() bool { // if the node stops, the next one watches
		if s.hasUnanswered(ref) && s.hasEnded(ref) {
			s.env.Report(s.deps.Sessions.ReadTranscripts(ctx)) // they may yet show a reply
			s.takeBackIfEnded(ref)
		}
		return !s.hasUnanswered(ref)
	})
}

// takeBackIfEnded makes an ended session's unanswered mail unread, for its successor or its resume.
func (s *Service) takeBackIfEnded(ref string) {
	if !s.hasEnded(ref) {
		return
	}
	s.unansweredMu.Lock()
	defer s.unansweredMu.Unlock()
	if u, _ := s.unanswered.Get(ref); len(u.IDs) > 0 {
		s.env.Report(s.TakeBack(u.IDs...))
		s.env.Report(s.unanswered.Set(ref, unanswered{Repeated: u.Repeated}))
	}
}
