package hooks

import (
	"slices"
	"strings"
	"time"

	"agentsync/adapters"
	"agentsync/internal/base/model"
	"agentsync/internal/base/text"
	"agentsync/internal/core/alert"
	"agentsync/internal/core/index"
	"agentsync/internal/service/sessions"
)

// A prompt may never reach the model: another hook blocks it, or the person takes it back. No agent
// has a hook for that. So the news that a prompt carries counts as told, and is taken back if the
// session comes to rest, or the next prompt comes, with no sign that the model had it.

const (
	// mostDropped ends the repeats to a session whose hooks and transcript never give such a sign.
	mostDropped = 10
	// sameSubmission is how far apart the user's hook and a project's may report one prompt.
	sameSubmission = time.Second
)

// carried is what it takes to undo the news that went with a prompt or a wake-up. Without Sent, there is no news.
type carried struct {
	Sent       time.Time
	Payload    string // a hash of its prompt's hook call; "" for a wake-up that has had none yet
	Prompt     string // a hash of the prompt's text
	Retraction adapters.Retraction
	Shown      bool // in the transcript
	Dropped    int  // how many prompts in a row were lost before it

	// What the session knew before.
	Told      alert.Told
	Blind     map[string]bool
	Unchecked []string

	Messages, Resolutions, Notices []string
}

// isFor reports whether a hook is about the prompt that carries c. Most agents' payloads have an id or a time.
func (c carried) isFor(h *hook) bool {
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

// addPromptNews is addNews for a bulletin that goes with a hook's prompt or, if h is nil, with a wake-up.
func (s *Service) addPromptNews(b *bulletin, h *hook) {
	ref := b.session.Ref
	c := s.takeBackDropped(b.session, h)
	isNew := c.Sent.IsZero()
	if isNew {
		c.Sent = time.Now()
		c.Told, _ = s.told.Get(listener{ref: ref})
		c.Blind, _ = s.toldBlind.Get(ref)
		c.Unchecked, _ = s.unchecked.Get(listener{ref: ref})
	}
	if s.addNews(b); isNew && len(b.forModel) == 0 {
		return
	}
	if h != nil {
		c.Payload, c.Prompt, c.Retraction = text.Hash(string(h.raw.Payload)), text.Hash(h.Prompt), h.Retraction
	}
	c.Messages = model.Union(c.Messages, b.delivery.Messages()...)
	c.Resolutions = model.Union(c.Resolutions, b.resolutions...)
	c.Notices = model.Union(c.Notices, b.notices...)
	s.carriedMu.Lock()
	defer s.carriedMu.Unlock()
	if standing, _ := s.carried.Get(ref); isNew || !standing.Sent.IsZero() { // it may have arrived meanwhile
		s.env.Report(s.carried.Set(ref, c))
	}
	if isNew {
		s.workers.Go(func() { s.watchCarried(ref, c.Sent) })
	}
}

// takeBackDropped undoes the news of an earlier prompt, also of one before a /clear. It returns what the present prompt adds to.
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
	}
	return present
}

// drop undoes the news of a prompt that was lost, and returns how many were in a row. The caller holds carriedMu.
func (s *Service) drop(ref string, c carried) (dropped int) {
	dropped = c.Dropped + 1
	s.env.Report(s.carried.Set(ref, carried{Dropped: dropped}))
	if dropped <= mostDropped {
		s.undo(ref, c)
	}
	return dropped
}

func (s *Service) undo(ref string, c carried) {
	s.env.Report(s.deps.Mail.TakeBack(c.Messages...))
	s.env.Report(s.told.Set(listener{ref: ref}, c.Told))
	s.env.Report(s.toldBlind.Set(ref, c.Blind))
	s.env.Report(s.unchecked.Set(listener{ref: ref}, c.Unchecked))
	s.env.Report(s.untold.Set(ref, c.Notices))
	for _, id := range c.Resolutions {
		s.env.Report(s.heard.Set(heardKey{ref, id}, false))
	}
}

// checkArrival takes a hook as evidence of what has reached its session's own model.
func (s *Service) checkArrival(h *hook) {
	if h.Thread.Subagent != "" || slices.Contains([]adapters.Phase{adapters.PhaseStart, adapters.PhasePrompt, adapters.PhaseEnd}, h.Phase) {
		return
	}
	if !h.Scripted {
		s.deps.Mail.Confirm(h.session.Ref, h.Output)
	}
	if h.Phase == adapters.PhaseWaiting { // it may be a subagent's, and not say so
		return
	}
	s.carriedMu.Lock()
	defer s.carriedMu.Unlock()
	c, _ := s.carried.Get(h.session.Ref)
	mayBeCutOff := c.Retraction == adapters.RetractsIfCutOff && h.Phase == adapters.PhaseStop && !h.CanInform
	if !mayBeCutOff && (!c.Sent.IsZero() || c.Dropped > 0) {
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
		if c, _ := s.carried.Get(ref); !c.Sent.IsZero() {
			s.env.Report(s.carried.Set(ref, c.after(entries)))
		}
	}
}

// after returns what is still in doubt after some entries.
func (c carried) after(entries []index.Entry) carried {
	for _, entry := range entries {
		if !entry.Time.IsZero() && entry.Time.Before(c.Sent.Truncate(time.Millisecond)) {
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
		case model.EntryReply, model.EntryEdit, model.EntryCommand, model.EntryRead, model.EntrySearch:
			return carried{}
		}
	}
	return c
}
