package adapters

import "agentsync/internal/model"

// Scribe words a scripted session as the agent itself would, so that the demo
// and the tests can play one through the real pipeline. It writes no file.
type Scribe interface {
	// Transcript names a session's file, and gives the records that begin it.
	Transcript(session, cwd string) (path string, opening []any)
	// Records gives the JSON lines for an entry, whose edit has Before and After.
	Records(session, cwd string, entry model.Entry) []any
	// Hook gives the name and payload of the hook for an event.
	Hook(HookEvent) (event string, payload any)
}
