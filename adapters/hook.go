package adapters

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"agentsync/internal/model"
	"agentsync/internal/text"
)

// Hooker speaks an agent's hook dialect.
type Hooker interface {
	// ParseHook reads a call. An event of no interest has PhaseOther.
	ParseHook(HookCall) (HookEvent, error)
	// AnswerHook words an answer that is not empty.
	AnswerHook(HookCall, HookAnswer) HookOutput
}

// HookOwner is for agents that also run hooks installed for another agent.
type HookOwner interface {
	// OwnsHook reports whether the payload comes from this agent, whichever
	// agent the command line names.
	OwnsHook(HookCall) bool
}

// ContextReader is for agents whose transcript says what they have dropped from their model's context.
type ContextReader interface {
	// Context returns, in any encoding, what the model was given since some time and still has.
	// It leaves out prompts and results that do not hold model.Marker.
	Context(ctx context.Context, transcript string, since time.Time) (string, error)
	// TranscriptOf finds the transcript of a session whose hooks have not named it, or is "".
	TranscriptOf(session string) string
}

// HookCall is one run of `agentsync hook AGENT EVENT`.
type HookCall struct {
	Event   string
	Payload []byte // without a byte-order mark
	Vars    map[string]string
	Parent  int // the process that started the hook's, or 0
}

// Phase is the moment at which a hook runs.
type Phase string

// The phases of a session.
const (
	PhaseOther      Phase = ""
	PhaseStart      Phase = "start" // also after a resume or a compaction
	PhasePrompt     Phase = "prompt"
	PhaseBeforeTool Phase = "before-tool"
	PhaseAfterTool  Phase = "after-tool"
	// PhaseWaiting is a call that waits for the person's permission or answer.
	// The event says as much of that call as the agent does, which may be nothing.
	PhaseWaiting Phase = "waiting"
	// PhaseAnswered ends the wait of the call with CallID, or else that of all the thread's calls.
	PhaseAnswered Phase = "answered"
	PhaseStop     Phase = "stop" // a turn has ended, however it did
	PhaseEnd      Phase = "end"
	// PhaseSleep is a background hook that waits until its idle session is
	// to be woken. Its answer starts a turn.
	PhaseSleep Phase = "sleep"
)

// HookEvent is a hook call in terms common to all agents.
type HookEvent struct {
	Phase      Phase
	Thread     model.ThreadID
	Transcript string // the thread's file, if the payload names it
	Cwd        string
	Prompt     string
	CallID     string       // the same in both phases of one tool call
	Tool       string       // the agent's name for the tool
	Input      string       // the call's arguments, as JSON with sorted keys
	Output     string       // what the call returned, in any encoding
	Question   string       // what the call asks the person, if that is its purpose
	Command    string       // a shell tool's command line
	CommandDir string       // where Command runs, if the call names a folder of its own; it may be relative to Cwd
	Edits      []model.Edit // proposed before the tool; after it, only those that succeeded
	CanInform  bool         // HookAnswer.Context would reach the model
	CanRefuse  bool         // HookAnswer.Refusal would stop the tool and reach the model
	CanAsk     bool         // HookAnswer.Question would be put to the person before Command runs
	CanShow    bool         // HookAnswer.ForUser would be shown to the person
	// OutputTail is set if the agent leaves the middle of a long result out. Output is then what comes before that.
	OutputTail string
	// ToolCall announces a call of an MCP tool, whose server is not told who calls. See the function ToolCall.
	ToolCall string
	// Process is the same for the sessions that follow each other in one run of the agent.
	Process string
	// Cleared marks the start of a session that takes the place of the last one in its Process, and that one's end.
	// On a prompt, it says that the Process shows no other session.
	Cleared bool
	// ClearedAt is set if the Process serves many terminals, so that only the time tells which session was cleared.
	ClearedAt time.Time
	// MovedFrom is, at the start of a session, the id under which the same conversation ran until then.
	MovedFrom string
	// PID is the agent's process, where nothing else shows that the session is open.
	PID int
	// Scripted marks a call from the model's script. The model sees only what that prints.
	Scripted bool
	// Turn is the same for a prompt and for those that are typed while its turn runs, if the agent tells.
	Turn string
	// Retraction says how a prompt can leave the conversation again.
	Retraction Retraction
	// Interrupted marks a stop that the person caused.
	Interrupted bool
	// Wakeable says that the agent's process starts a PhaseSleep hook whenever a turn ends.
	// An agent whose hook already waits during a turn need not say so.
	Wakeable bool
	// MaySleep, if set, is polled while a PhaseSleep hook waits. The hook ends when it returns false.
	MaySleep func() bool
}

// Retraction is how an agent drops a prompt that is in its transcript, with what hooks
// added to it, before the model has answered. The zero value is that it never does.
type Retraction string

// The ways to drop a prompt.
const (
	RetractsSilently Retraction = "silently" // it stays if the turn's end or another prompt is recorded after it
	RetractsIfCutOff Retraction = "cut off"  // also when it records the interruption
	// RetractsTurn may drop any part of a turn, until the turn is over. The adapter is a ContextReader.
	RetractsTurn Retraction = "turn"
	// RetractsUnrecorded may drop what a start's hook adds, and leaves no sign of it.
	RetractsUnrecorded Retraction = "unrecorded"
)

// UnnamedSubagent is the Thread.Subagent of a hook that comes from a subagent, and does not say which.
// Such a subagent ends with its session's turn.
const UnnamedSubagent = "unnamed"

// ToolCall sums up a call of an MCP tool, alike for a hook's report of it and
// for the request. Some agents report every argument as a string.
func ToolCall(tool string, arguments map[string]any) string {
	parts := []string{tool}
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		value := arguments[name]
		if written, isString := value.(string); isString {
			_ = json.Unmarshal([]byte(written), &value) // plain text stays as it is
		}
		encoded, _ := json.Marshal(value) // it was decoded from JSON
		parts = append(parts, name, string(encoded))
	}
	return text.Hash(parts...)
}

// HookAnswer is what the node has to say. At most one of Context, Refusal and Question is set.
type HookAnswer struct {
	Context string
	Refusal string
	ForUser string // a line for the person, beside Context
	// Question is for the agent's own prompt for permission. If the person agrees, and only then,
	// the command is to run with Approval, a plain word, in ApprovalVariable.
	Question, Approval string
}

// ApprovalVariable carries HookAnswer.Approval to the command.
const ApprovalVariable = "AGENTSYNC_APPROVAL"

// HookOutput is what the hook's process prints, and its exit status.
type HookOutput struct {
	Stdout string
	Stderr string
	Exit   int
}
