package claude

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"time"

	"agentsync/adapters"
	"agentsync/adapters/internal/recorded"
	"agentsync/adapters/internal/storefile"
	"agentsync/internal/model"
)

const (
	subagentPrefix = "agent-"
	// inlineSubagent stands for all the nameless subagents that version 1
	// wrote into their parent's file.
	inlineSubagent = "sidechain"
)

// state is what is remembered of a transcript between reads.
type state struct {
	Thread    model.Thread  `json:"thread"`
	TitleRank int           `json:"title_rank,omitempty"`
	Calls     []call        `json:"calls,omitempty"` // those that await a result
	Jobs      recorded.Jobs `json:"jobs,omitempty"`
	Tasks     []task        `json:"tasks"` // nil until there is a plan
	// Turns has, for each of the latest prompts that stand, the checksum of its parent; 0 within a turn.
	Turns  []uint32 `json:"turns,omitempty"`
	Latest uint32   `json:"latest,omitempty"` // the checksum of the last record
	Queue  queue    `json:"queue,omitzero"`
	// Orphan is set in a fork whose parent is gone, which keeps the rounds that it copied.
	Orphan bool `json:"orphan,omitempty"`
	InTurn bool `json:"in_turn,omitempty"`
	// KeepsTail is true if the latest compaction kept the last steps beside its summary.
	KeepsTail bool `json:"keeps_tail,omitempty"`
	// Inherited is true within a round that a fork copied from its parent.
	Inherited bool `json:"inherited,omitempty"`
	// Answered is true once the model has spoken in this very session.
	Answered   bool                  `json:"answered,omitempty"`
	Understood bool                  `json:"understood,omitempty"` // a user record was readable
	Unknown    storefile.UnknownLine `json:"unknown,omitempty"`
}

// transcript turns the records of one file into entries.
type transcript struct {
	fileName string
	sink     adapters.Sink
	exists   func(session string) bool
	record   record // the latest
}

// step is the reading of one record of the conversation.
type step struct {
	*state
	*record
	sink   adapters.Sink
	thread model.ThreadID
}

func (t *transcript) take(s *state, line storefile.Value) error {
	r := &t.record
	r.parse(line)
	switch string(r.kind) {
	case "user":
		t.begin(s, r).user()
	case "assistant":
		t.begin(s, r).assistant()
	case "system":
		switch r.subtype {
		case "turn_duration":
			t.begin(s, r).endTurn(nil)
		case "compact_boundary":
			s.KeepsTail = line.Get("compactMetadata").Get("preservedSegment").Get("tailUuid").Str() != ""
		}
	case "attachment":
		if isWantedAttachment(string(r.attachment.Get("type").Bytes())) {
			t.begin(s, r).attached()
		}
	case "queue-operation":
		s.Queue.apply(line.Get("operation").Str(), textOf(line.Get("content")))
	case "summary":
		// Older versions also wrote here the titles of other sessions.
		if leaf := checksum(r.leaf); r.leaf == nil || leaf == s.Latest || slices.Contains(s.Turns, leaf) {
			s.setTitle(r.title, 1)
		}
	case "ai-title":
		s.setTitle(r.title, 2)
	case "custom-title":
		s.setTitle(r.title, 3)
	default:
		if !isBookkeeping(string(r.kind)) && !s.Understood {
			s.Unknown.Add(string(r.kind))
		}
	}
	return nil
}

func (s *state) setTitle(title string, rank int) {
	if title != "" && rank >= s.TitleRank {
		s.Thread.Title, s.TitleRank = title, rank
	}
}

// begin notes what a record says of its thread.
func (t *transcript) begin(s *state, r *record) step {
	thread := &s.Thread
	agent, isSubagentFile := strings.CutPrefix(t.fileName, subagentPrefix)
	switch {
	case thread.ID.Session == "":
		thread.ID.Session = cmp.Or(r.session, t.fileName)
		if isSubagentFile {
			thread.ID.Subagent = agent
		}
		t.sink.Thread(*thread)
	case r.session == t.fileName && thread.ID.Session != r.session:
		// Older versions resumed into a new file, after a copy under the old id.
		t.sink.Remove(thread.ID)
		*s = state{Understood: true, Thread: model.Thread{ID: model.ThreadID{Session: r.session}, ForkedFrom: thread.ID.Session}}
		t.sink.Thread(*thread)
	}
	id := thread.ID
	if r.sidechain && !isSubagentFile {
		id.Subagent = cmp.Or(r.agent, inlineSubagent)
	}
	// Later records follow the shell's cd.
	if thread.Cwd == "" {
		thread.Cwd = recorded.Path("", r.cwd)
	}
	thread.Branch = cmp.Or(r.branch, thread.Branch)
	thread.Updated = model.Later(thread.Updated, r.time)
	st := step{state: s, record: r, sink: t.sink, thread: id}
	s.Latest = checksum(r.id)
	s.Queue.Unused = s.Queue.Unused || r.promptSource != ""
	if st.isCopy() && !s.Inherited && s.Thread.ForkedFrom == "" {
		s.Orphan = !t.exists(r.inheritedFrom)
	}
	if st.isCopy() && id.Subagent == "" {
		st.disown()
	}
	return st
}

func (s step) isCopy() bool {
	return s.inheritedFrom != "" && s.inheritedFrom != s.Thread.ID.Session && !s.Answered && !s.Orphan
}

// disown drops what was read so far, as it belongs to the parent of a fork.
// Only the model's records say so, which is after the prompt has been taken.
func (s step) disown() {
	if !s.Inherited {
		s.sink.Rewind(s.thread, 0)
	}
	s.Inherited, s.Turns = true, nil
	s.Thread.ForkedFrom, s.Thread.Started = s.inheritedFrom, time.Time{}
}

func (s step) add(entry model.Entry) {
	if s.Inherited {
		return
	}
	s.Thread.Started = cmp.Or(s.Thread.Started, s.time)
	entry.Time = s.time
	s.sink.Add(s.thread, entry)
}

func (s step) addIfInjected(text string) {
	if strings.Contains(text, model.Marker) {
		s.add(model.Entry{Kind: model.EntryInjected, Text: text})
	}
}

// addIfMarked is addIfInjected without the cost of decoding content that lacks the marker.
func (s step) addIfMarked(content storefile.Value) {
	if bytes.Contains(content.Raw(), []byte(model.Marker)) {
		s.addIfInjected(textOf(content))
	}
}

// isOwnThread is false for a subagent's record in its parent's file.
func (s step) isOwnThread() bool { return s.thread == s.Thread.ID }

func (s step) assistant() {
	// Errors and "No response requested." are written as if by a model.
	if s.message.model.Is("<synthetic>") {
		if s.isError {
			s.endTurn(s.apiFailure())
		} else if s.message.stopReason.Str() != "" {
			s.endTurn(nil)
		}
		return
	}
	if s.isOwnThread() && !s.isCopy() {
		s.Answered, s.Inherited, s.InTurn = true, false, true
		s.Thread.ContextUsed = cmp.Or(s.message.tokens, s.Thread.ContextUsed)
		s.deliverQueued()
	}
	reply := strings.TrimSpace(textOf(s.message.content))
	if reply != "" {
		s.add(model.Entry{Kind: model.EntryReply, Text: reply})
	}
	for block := range s.message.content.Items() {
		if block.Get("type").Is("tool_use") {
			s.startCall(block)
		}
	}
	// Each block of a reply is a record, and each has the reply's stop reason.
	if reply != "" && s.message.stopReason.Is("end_turn") {
		s.endTurn(nil)
	}
}

func (s step) apiFailure() *model.Stop {
	return recorded.Failure(textOf(s.message.content), s.time, s.failure == "rate_limit" || s.failure == "billing_error")
}

// endTurn takes the reason why a turn was cut off, or nil.
func (s step) endTurn(stop *model.Stop) {
	if (s.InTurn || s.isError) && s.isOwnThread() {
		s.InTurn = false
		s.add(model.Entry{Kind: model.EntryTurnEnd, Stop: stop})
	}
}

func (t *transcript) flush(s *state) {
	if s.Thread.ID.Session == "" {
		return
	}
	thread := s.Thread
	if s.Tasks != nil {
		thread.Todos = model.NonNil(model.Map(s.Tasks, func(t task) model.Todo { return t.Todo }))
	}
	t.sink.Thread(thread)
}

// barren lets pass the files that hold only bookkeeping, which are common.
func barren(s *state) string {
	hasContent := s.Answered || len(s.Unknown) > 0
	if s.Understood || !hasContent {
		return ""
	}
	return s.Unknown.Reason()
}
