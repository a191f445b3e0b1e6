package servicetest

import (
	"agentsync/adapters"
	"agentsync/internal/demo"
	"agentsync/internal/index"
	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/internal/sessions"
)

// Session is a scripted session that writes a real transcript, and calls no hook of its own accord.
type Session struct {
	*demo.Actor
	host *Host
}

// Session begins one in a folder, with a first prompt that the services have read.
func (h *Host) Session(dir, prompt string) *Session {
	h.t.Helper()
	actor, err := h.Machine.Actor(demo.Cast()[0].Name, dir)
	Check(h.t, err)
	actor.Hooked = false
	s := &Session{actor, h}
	s.Prompt(prompt)
	return s
}

// done has the services read what a step wrote.
func (s *Session) done(_ string, err error) {
	s.host.t.Helper()
	Check(s.host.t, err)
	Check(s.host.t, s.host.Stores.Reader.Settle(s.host.Ctx, index.DepthHistory))
}

// Prompt is the person typing.
func (s *Session) Prompt(words string) { s.done(s.Actor.Prompt(s.host.Ctx, words)) }

// Reply is the agent ending its turn.
func (s *Session) Reply(words string) { s.done(s.Actor.Reply(s.host.Ctx, words)) }

// Edit replaces the first old in a file.
func (s *Session) Edit(name, old, replacement string) {
	s.done(s.Actor.Edit(s.host.Ctx, name, old, replacement))
}

// Write makes or replaces a whole file.
func (s *Session) Write(name, content string) { s.done(s.Actor.Write(s.host.Ctx, name, content)) }

// Shell runs a command line.
func (s *Session) Shell(line string) { s.done(s.Actor.Shell(s.host.Ctx, line)) }

// Inject puts words in the transcript as a hook's answer would.
func (s *Session) Inject(words string) {
	s.done("", s.Record(model.Entry{Kind: model.EntryInjected, Text: words}))
}

// Observe tells the sessions service of a hook, such as the end.
func (s *Session) Observe(phase adapters.Phase) { s.observe(adapters.HookEvent{Phase: phase}) }

func (s *Session) observe(event adapters.HookEvent) {
	event.Thread = model.ThreadID{Session: s.ID}
	s.host.Sessions.ObserveHook(s.Agent, event, s.Cwd, s.host.Vars)
}

// Clear ends the session as /clear does, and returns the one that takes its place in the agent's process.
func (s *Session) Clear(prompt string) *Session {
	s.host.t.Helper()
	s.observe(adapters.HookEvent{Phase: adapters.PhaseEnd, Process: s.ID, Cleared: true})
	next := s.host.Session(s.Cwd, prompt)
	next.observe(adapters.HookEvent{Phase: adapters.PhaseStart, Process: s.ID, Cleared: true})
	return next
}

// Call returns a call that the session makes.
func (s *Session) Call() *service.Call { return s.host.CallFrom(s.Cwd, s.Ref) }

// Local returns what the sessions service knows of it.
func (s *Session) Local() sessions.Local {
	local, _ := s.host.Sessions.Get(s.Ref)
	return local
}
