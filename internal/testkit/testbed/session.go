package testbed

import (
	"errors"
	"testing"

	"agentsync/adapters"
	"agentsync/internal/demo"
	"agentsync/internal/model"
)

// Session is a scripted session. Each step returns what its hooks told the
// model, and one that a hook stopped returns Refused and the reason.
type Session struct {
	*demo.Actor
	t testing.TB
}

// Refused starts the result of a step that a hook stopped.
const Refused = "REFUSED: "

// Session begins a session with hooks in the host's folder, with a first prompt.
func (h *Host) Session(agent, prompt string) *Session {
	h.t.Helper()
	return h.session(agent, prompt, true)
}

// Unhooked begins a session that only writes its transcript.
func (h *Host) Unhooked(agent, prompt string) *Session {
	h.t.Helper()
	return h.session(agent, prompt, false)
}

func (h *Host) session(agent, prompt string, hooked bool) *Session {
	h.t.Helper()
	actor, err := h.Actor(agent, h.Dir)
	check(h.t, err)
	actor.Hooked = hooked
	s := &Session{actor, h.t}
	s.Prompt(prompt)
	return s
}

func (s *Session) told(told string, err error) string {
	s.t.Helper()
	if refusal, refused := errors.AsType[demo.Refusal](err); refused {
		return Refused + string(refusal)
	}
	check(s.t, err)
	return told
}

// Short is the session's ref as alerts give it.
func (s *Session) Short() string { return model.ShortRef(s.Ref) }

// Prompt is the person typing.
func (s *Session) Prompt(words string) string {
	s.t.Helper()
	return s.told(s.Actor.Prompt(s.t.Context(), words))
}

// Reply is the agent ending its turn.
func (s *Session) Reply(words string) string {
	s.t.Helper()
	return s.told(s.Actor.Reply(s.t.Context(), words))
}

// Edit replaces the first old in a file.
func (s *Session) Edit(name, old, replacement string) string {
	s.t.Helper()
	return s.told(s.Actor.Edit(s.t.Context(), name, old, replacement))
}

// Write makes or replaces a whole file.
func (s *Session) Write(name, content string) string {
	s.t.Helper()
	return s.told(s.Actor.Write(s.t.Context(), name, content))
}

// Shell runs a command line.
func (s *Session) Shell(line string) string {
	s.t.Helper()
	return s.told(s.Actor.Shell(s.t.Context(), line))
}

// Hook runs the hook of a phase that needs nothing more, such as the start or the end.
func (s *Session) Hook(phase adapters.Phase) string {
	s.t.Helper()
	return s.told(s.Actor.Hook(s.t.Context(), adapters.HookEvent{Phase: phase}))
}

// Record appends entries to the transcript.
func (s *Session) Record(entries ...model.Entry) {
	s.t.Helper()
	check(s.t, s.Actor.Record(entries...))
}
