// Package adapters defines what agentsync needs to know of a coding agent.
// Each agent has one package below this one, listed in adapters/registry.
// Adapters reach other programs' files through internal/readonly alone.
package adapters

import (
	"context"
	"time"

	"agentsync/internal/model"
)

// Adapter reads one agent's store. It keeps no state between calls but for
// caches, and is safe for concurrent use. What else an agent can do is in
// the optional interfaces of this package.
type Adapter interface {
	Info() Info
	// Roots lists where the store may be. A root need not exist.
	Roots() []Root
	// Claim names the source that a file below a root belongs to: itself, or
	// for a side file such as a -wal, the main file. It does no I/O.
	Claim(path string) (source string, ok bool)
	// Read passes to sink what source has gained since cursor, which is nil
	// at first. An error means that nothing more of this source is readable
	// now, and what sink was given is dropped. A bad record is no error: it
	// goes to Sink.Problem.
	Read(ctx context.Context, source string, cursor []byte, sink Sink) (Progress, error)
}

// Info describes an agent and how far it is supported.
type Info struct {
	Name    string // as in refs: "claude"
	Title   string // "Claude Code"
	Tested  Evidence
	History bool // prompts and replies are readable
	Edits   bool // edits are readable from the store
	Results bool // so is all that tools returned to the model
	// Relocator is the variable that makes the program use Env.Location, if it has one.
	Relocator string
}

// Evidence says what an adapter was tested against.
type Evidence string

// The grades of evidence.
const (
	TestedProgram     Evidence = "real program"
	TestedRecordings  Evidence = "recorded files"
	TestedDescription Evidence = "description only"
)

// Root is a file, or a folder whose sources lie at most Depth levels below it
// (1 for its own files). The node watches it and never writes there.
type Root struct {
	Path  string
	Depth int
}

// Progress is where a Read stopped.
type Progress struct {
	Cursor []byte
	More   bool // the read paused to bound memory; call again
}

// Sink takes what one source holds. Its effects and the cursor are stored
// together or not at all.
type Sink interface {
	// Thread declares a thread, or updates what is known of it.
	Thread(model.Thread)
	// Add appends an entry to a thread.
	Add(model.ThreadID, model.Entry)
	// Shown tells of what a session's model was given beside its entries.
	Shown(session string, shown model.Shown)
	// Rewind keeps a thread's first keep entries, for stores that rewrite.
	Rewind(id model.ThreadID, keep int)
	// Remove drops a thread that the source no longer holds.
	Remove(model.ThreadID)
	// Annotate describes a session that another source holds.
	Annotate(session string, annotation model.Annotation)
	// Reset drops all that the source has given, problems too.
	Reset()
	// Problem reports an item that could not be read. The reason says where
	// and why, and quotes none of the conversation.
	Problem(reason string)
}

// Locator is for stores that name a folder only by a hash or slug.
type Locator interface {
	// Keys gives the values of Thread.CwdKey that would mean dir.
	Keys(dir string) []string
}

// Prober is for agents whose processes show which sessions are open.
type Prober interface {
	// Probe lists the sessions that the agent has evidence about, by id. A
	// session that was listed once and is then missing has ended. It is
	// called every few seconds, so it must be cheap.
	Probe() map[string]Liveness
}

// Liveness is a Prober's evidence about one session.
type Liveness struct {
	Alive   bool
	State   model.State // working or idle; empty to let the transcript decide
	Waiting bool        // stopped at a question to the person
	// InDialog says that the person has opened a menu, behind which no turn starts.
	InDialog bool
	// Terminal is the process in which the person opened it, if that is known. It shows one session at a time.
	Terminal int
	// Opened is when they did. It is set if the agent holds on to sessions that their terminal has left.
	Opened time.Time
	// Pending says that some terminal has just opened it, and a later probe may tell which.
	Pending bool
}
