package hooks

// The news at a session's start, resume or compaction waits in the conversation for the next
// request, however long that takes. It is taken back if the session ends or is cleared before one.

// addOpeningNews is addNews for a bulletin that goes with a start.
func (s *Service) addOpeningNews(b *bulletin) {
	ref := b.session.Ref
	for _, own := range append([]string{ref}, b.session.Replaces...) {
		s.settleOpening(own)
	}
	opening, _ := s.openings.Get(ref)
	isNew := opening.Sent.IsZero()
	if isNew {
		opening = s.newsFromNow(ref)
	}
	if s.addNews(b); len(b.forModel) == 0 {
		return
	}
	opening.add(b)
	s.env.Report(s.openings.Set(ref, opening))
	if isNew {
		s.workers.Go(func() { s.watchOpening(ref) })
	}
}

// watchOpening lets a sender see the truth without waiting for the session's resume.
func (s *Service) watchOpening(ref string) {
	_ = s.env.View.Wait(s.workers.Ctx, func() bool { // if the node stops, the next start or prompt settles it
		opening, _ := s.openings.Get(ref)
		return opening.Sent.IsZero() || s.hasEndedSince(ref, opening)
	})
	if s.workers.Ctx.Err() == nil {
		s.env.Report(s.deps.Sessions.ReadTranscripts(s.workers.Ctx)) // they may yet show an answer
		s.settleOpening(ref)
	}
}

func (s *Service) hasEndedSince(ref string, opening news) bool {
	session, _ := s.deps.Sessions.Get(ref)
	return !session.Live() || session.Resumed.After(opening.Sent)
}

func (s *Service) settleOpening(ref string) {
	s.carriedMu.Lock()
	defer s.carriedMu.Unlock()
	s.takeBackOpening(ref)
}

// takeBackOpening undoes the news of a start that led to no request. The caller holds carriedMu.
func (s *Service) takeBackOpening(ref string) {
	if opening, _ := s.openings.Get(ref); !opening.Sent.IsZero() && s.hasEndedSince(ref, opening) {
		s.closeOpening(ref)
		s.undo(ref, opening)
	}
}

// closeOpening ends the doubt about a start's news. The caller holds carriedMu.
func (s *Service) closeOpening(ref string) {
	if opening, _ := s.openings.Get(ref); !opening.Sent.IsZero() {
		s.env.Report(s.openings.Set(ref, news{}))
	}
}
