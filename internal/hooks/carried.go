package hooks

import (
	"slices"
	"strings"
	"time"

	"agentsync/adapters"
	"agentsync/internal/index"
	"agentsync/internal/model"
	"agentsync/internal/sessions"
	"agentsync/internal/text"
)

// A prompt may never reach the model: another hook blocks it, or the person takes it back. No agent
// has a hook for that. So the news that a prompt carries counts as told, and is taken back if the
// session comes to rest, or the next prompt comes, with no sign that the model had it. An agent that
// may drop any part of a turn has all the turn's news in doubt, and is then asked what its model still has.

const (
	// mostDropped ends the repeats to a session whose hooks and transcript never give such a sign.
	mostDropped = 10
	// sameSubmission is how far apart the user's hook and a project's may report one prompt.
	sameSubmission = time.Second
)

// carried is the news that went with a prompt, its turn or a wake-up.
type carried struct {
	news
	Transcript string
	Payload    string // a hash of its prompt's hook call; "" for a wake-up that has had none yet
	Prompt     string // a hash of the prompt's text
	Retraction adapters.Retraction
	Shown      bool      // in the transcript
	Added      time.Time // when the last of it went
	Dropped    int       // how many prompts in a row were lost before it
}

// isFor reports whether a hook is about the prompt that carries c. Most agents' payloads have an id or a time.
func (c carried) isFor(h *hook) bool {
	if h.Phase != adapters.PhasePrompt || c.Retraction == adapters.RetractsTurn && h.Prompt == "" { // the turn goes on
		return true
	}
	if c.Payload == "" { // a wake-up, which the agent may have refused
		return h.Prompt == "" || strings.HasPrefix(h.Prompt, model.Marker)
	}
	return c.Payload == text.Hash(string(h.raw.Payload)) || c.Prompt == text.Hash(h.Prompt) && time.Since(c.Sent) < sameSubmission
}

// turnStart is the prompt that began a session's latest turn.
type turnStart struct{ Turn, Prompt string }

// steers reports whether a prompt is typed into a running turn. It carries no news: the turn's
// own hooks will, and they would hide that this prompt was dropped.
func (s *Service) steers(h *hook) bool {
	if h.Turn == "" {
		return false
	}
	start, _ := s.turnStarts.Get(h.session.Ref)
	if start.Turn != h.Turn {
		start = turnStart{h.Turn, text.Hash(h.Prompt)}
		s.env.Report(s.turnStarts.Set(h.session.Ref, start))
	}
	return start.Prompt != text.Hash(h.Prompt)
}

// addCarriedNews is addNews for a bulletin that may not reach the model. It goes with a hook or, if h is nil, with a wake-up.
func (s *Service) addCarriedNews(b *bulletin, h *hook) {
	c := s.takeBackDropped(b.session, h)
	isNew := c.Sent.IsZero()
	if isNew {
		c.news = s.newsFromNow(b.session.Ref)
	}
	if s.addNews(b); isNew && len(b.forModel) == 0 {
		return
	}
	c.add(b)
	s.carry(b.session.Ref, c, h, isNew)
}

// carry keeps news in doubt until it has arrived or is taken back.
func (s *Service) carry(ref string, c carried, h *hook, isNew bool) {
	if h != nil {
		if isNew || h.Phase == adapters.PhasePrompt {
			c.Payload, c.Prompt = text.Hash(string(h.raw.Payload)), text.Hash(h.Prompt)
		}
		c.Retraction, c.Transcript = h.Retraction, h.Transcript
	}
	c.Added = time.Now()
	s.carriedMu.Lock()
	defer s.carriedMu.Unlock()
	standing, _ := s.carried.Get(ref)
	if isNew || !standing.Sent.IsZero() { // it may have arrived meanwhile
		c.Messages = model.Union(c.Messages, standing.Messages...) // a parallel call's result may have shown some
		s.env.Report(s.carried.Set(ref, c))
	}
	if isNew {
		s.workers.Go(func() { s.watchCarried(ref, c.Sent) })
	}
}

// takeBackDropped undoes the news of an earlier prompt, also of one before a /clear. It returns what the present hook adds to.
func (s *Service) takeBackDropped(session sessions.Local, h *hook) (present carried) {
	s.carriedMu.Lock()
	defer s.carriedMu.Unlock()
	for _, ref := range append([]string{session.Ref}, session.Replaces...) {
		switch c, _ := s.carried.Get(ref); {
		case c.Sent.IsZero():
			if ref == session.Ref {
				present.Dropped = c.Dropped
			}
		case ref == session.Ref && (h == nil && c.Payload == "" || h != nil && c.isFor(h)):
			present = c
		default:
			present.Dropped = s.drop(ref, c)
		}
		s.takeBackOpening(ref)
	}
	return present
}

// drop undoes what was lost of a prompt's news, and returns how many prompts in a row lost some. The caller holds carriedMu.
func (s *Service) drop(ref string, c carried) (dropped int) {
	lost, isLost := s.lostOf(ref, c)
	if isLost {
		dropped = c.Dropped + 1
	}
	s.env.Report(s.carried.Set(ref, carried{Dropped: dropped}))
	if isLost && dropped <= mostDropped {
		s.undo(ref, lost)
	}
	return dropped
}

// lostOf returns the news that the model does not have. That is all which is still in doubt, unless the agent can tell.
func (s *Service) lostOf(ref string, c carried) (lost news, isLost bool) {
	reader, ok := s.deps.Sessions.AgentOf(ref).Adapter.(adapters.ContextReader)
	if !ok || c.Retraction != adapters.RetractsTurn {
		return c.news, true
	}
	held, _ := reader.Context(s.workers.Ctx, c.Transcript, c.Sent) // what cannot be read counts as lost
	c.Messages = model.Filter(c.Messages, func(id string) bool { return !strings.Contains(held, id) })
	return c.news, len(c.Messages) > 0 || strings.Count(held, model.Marker) < c.Markers
}

// confirm takes a tool's result as evidence of the messages that it shows.
func (s *Service) confirm(h *hook) {
	ref := h.session.Ref
	shown := slices.Concat(s.deps.Mail.Confirm(ref, h.Output), s.deps.Mail.Confirm(ref, h.OutputTail))
	if len(shown) == 0 || h.Retraction != adapters.RetractsTurn {
		return
	}
	c := s.takeBackDropped(h.session, h)
	isNew := c.Sent.IsZero()
	if isNew {
		c.news = s.newsFromNow(ref)
	}
	c.Messages = model.Union(c.Messages, shown...)
	s.carry(ref, c, h, isNew)
}

// checkArrival takes a hook as evidence of what has reached its session's own model.
func (s *Service) checkArrival(h *hook) {
	if h.Thread.Subagent != "" || slices.Contains([]adapters.Phase{adapters.PhaseStart, adapters.PhasePrompt, adapters.PhaseEnd}, h.Phase) {
		return
	}
	if !h.Scripted {
		s.confirm(h)
	}
	if h.Phase == adapters.PhaseWaiting { // it may be a subagent's, and not say so
		return
	}
	s.carriedMu.Lock()
	defer s.carriedMu.Unlock()
	s.closeOpening(h.session.Ref)
	c, _ := s.carried.Get(h.session.Ref)
	mayBeCutOff := c.Retraction == adapters.RetractsIfCutOff && h.Phase == adapters.PhaseStop && !h.CanInform
	staysInDoubt := mayBeCutOff || c.Retraction == adapters.RetractsTurn
	if !staysInDoubt && (!c.Sent.IsZero() || c.Dropped > 0) {
		s.env.Report(s.carried.Set(h.session.Ref, carried{}))
	}
}

// FollowPrompts takes transcripts as evidence that a prompt's news has arrived.
func (s *Service) FollowPrompts(update index.Update) {
	byRef := map[string][]index.Entry{}
	for _, entry := range update.Entries {
		if entry.Subagent == "" {
			byRef[entry.Ref] = append(byRef[entry.Ref], entry)
		}
	}
	s.carriedMu.Lock()
	defer s.carriedMu.Unlock()
	for ref, entries := range byRef {
		if opening, _ := s.openings.Get(ref); !opening.Sent.IsZero() && slices.ContainsFunc(entries, opening.isAnsweredBy) {
			s.closeOpening(ref)
		}
		if c, _ := s.carried.Get(ref); !c.Sent.IsZero() && c.Retraction != adapters.RetractsTurn {
			s.env.Report(s.carried.Set(ref, c.after(entries)))
		} else {
			s.followTurns(ref, entries)
		}
	}
}

// after returns what is still in doubt after some entries.
func (c carried) after(entries []index.Entry) carried {
	for _, entry := range entries {
		if c.isAnsweredBy(entry) {
			return carried{}
		}
		if c.isAfter(entry) {
			continue
		}
		switch entry.Kind {
		case model.EntryInjected:
			if c.Shown = true; c.Retraction == "" {
				return carried{}
			}
		case model.EntryTakeBack:
			c.Shown = false
		case model.EntryTurnEnd, model.EntryPrompt: // both may also follow a prompt that was blocked
			if c.Shown && c.Retraction == adapters.RetractsSilently {
				return carried{}
			}
		}
	}
	return c
}
