package codex

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"agentsync/adapters"
	"agentsync/adapters/internal/recorded"
	"agentsync/adapters/internal/storefile"
	"agentsync/internal/git"
	"agentsync/internal/model"
)

// state is what is remembered of a rollout between reads.
//
// A rollout tells most things twice: as response items, which are what the
// model saw, and as events, which are what happened. Events are believed.
// Items stand in where older versions wrote none.
type state struct {
	Thread model.Thread `json:"thread"`
	Cwd    string       `json:"cwd,omitempty"` // of the current turn
	// Hidden marks a thread that Codex ran for itself, for no known session.
	Hidden bool `json:"hidden,omitempty"`
	// HasEvents is true once prompts and replies are known to come as events.
	HasEvents bool `json:"has_events,omitempty"`
	// Paginated is the dialect in which commands and edits do too.
	Paginated bool `json:"paginated,omitempty"`

	// A copy of the parent's history lasts until the ordinal OwnFrom. Without
	// ordinals it lasts while CopiedAt, the time of its last record, is set.
	OwnFrom  int64     `json:"own_from,omitempty"`
	CopiedAt time.Time `json:"copied_at,omitzero"`

	Entries int `json:"entries,omitempty"`
	// Guessed counts the last entries that are a prompt which was taken from an item.
	Guessed int           `json:"guessed,omitempty"`
	Images  []model.Image `json:"images,omitempty"` // for the prompt event that follows
	Calls   []call        `json:"calls,omitempty"`  // those that await their output
	Jobs    recorded.Jobs `json:"jobs,omitempty"`
	Cells   []*script     `json:"cells,omitempty"` // the scripts that go on running

	Turns     []turn    `json:"turns,omitempty"`
	Objective string    `json:"objective,omitempty"`
	Proposal  string    `json:"proposal,omitempty"` // a plan that awaits the person's word
	Resets    time.Time `json:"resets,omitzero"`    // when the usage limit that is reached lifts

	Prompted bool                  `json:"prompted,omitempty"`
	Replied  bool                  `json:"replied,omitempty"`
	Unknown  storefile.UnknownLine `json:"unknown,omitempty"`
}

// rollout turns the records of one file into entries.
type rollout struct {
	path string
	sink adapters.Sink
	// replay reads the earlier rollout with that id into a state, if it can be found.
	replay func(id string, into *state) error
}

// step is the reading of one record.
type step struct {
	*state
	record
	sink adapters.Sink
}

func (r rollout) take(st *state, line gjson.Result) error {
	s := step{state: st, record: parseRecord(line), sink: r.sink}
	payloadKind := ""
	if s.kind == "event_msg" || s.kind == "response_item" {
		payloadKind = s.payload.Get("type").Str
	}
	if s.Hidden || isIgnored(s.kind, payloadKind) {
		return nil
	}
	if s.Thread.ID.Session == "" {
		if err := r.open(s); err != nil {
			return fmt.Errorf("the rollout that this one continues: %w", err)
		}
	} else if s.isInherited() {
		return nil
	}
	s.Thread.Updated = model.Later(s.Thread.Updated, s.time)
	switch s.kind {
	case "session_meta":
		s.Thread.Branch = cmp.Or(s.payload.Get("git.branch").Str, s.Thread.Branch)
		s.Thread.Remote = cmp.Or(git.NormaliseRemote(s.payload.Get("git.repository_url").Str), s.Thread.Remote)
	case "turn_context":
		s.moveTo(s.payload.Get("cwd").Str)
	case "event_msg":
		s.event(payloadKind)
	case "response_item":
		s.item(payloadKind)
	case "compacted":
		s.add(model.Entry{Kind: model.EntryCompaction, Text: summary(s.payload.Get("message").Str)})
	default:
		if !s.Prompted {
			s.Unknown.Add(s.kind)
		}
	}
	return nil
}

// identify reads the header. If that line was lost, the file's name has the id.
func (s step) identify(fileID string) {
	var meta gjson.Result
	if s.kind == "session_meta" {
		meta = s.payload
	}
	id, source := cmp.Or(meta.Get("id").Str, fileID), meta.Get("source")
	s.Thread.ID = model.ThreadID{Session: id}
	s.Thread.Started = cmp.Or(recorded.Time(meta.Get("timestamp").Str), s.time)
	s.Paginated = meta.Get("history_mode").Str == "paginated"
	s.HasEvents = meta.Get("history_mode").Exists()
	s.OwnFrom = meta.Get("subagent_history_start_ordinal").Int()
	s.moveTo(meta.Get("cwd").Str)

	if isSubagent(meta) {
		root := meta.Get("session_id").Str
		if root == "" || root == id {
			root = cmp.Or(meta.Get("parent_thread_id").Str, source.Get("subagent.thread_spawn.parent_thread_id").Str)
		}
		s.Thread.ID, s.Hidden = model.ThreadID{Session: root, Subagent: id}, root == ""
	} else {
		s.Thread.ForkedFrom = meta.Get("forked_from_id").Str
	}
}

// isInherited reports whether the record is a copy of one of the parent's.
// Older forks copy them all in one burst, after the parent's header, and mark
// no end: that is the first pause, or the first turn younger than the thread.
func (s step) isInherited() bool {
	const pause = time.Second
	own := cmp.Or(s.Thread.ID.Subagent, s.Thread.ID.Session)
	switch {
	case s.Paginated && s.OwnFrom > 0:
		return s.ordinal < s.OwnFrom
	case s.kind == "session_meta" && s.payload.Get("id").Str != own:
		if s.Thread.ID.Subagent == "" {
			s.Thread.ForkedFrom = cmp.Or(s.Thread.ForkedFrom, s.payload.Get("id").Str)
		}
		s.CopiedAt = s.Thread.Updated
	case s.CopiedAt.IsZero():
		return false
	case s.time.Sub(s.CopiedAt) > pause || isLaterID(s.payload.Get("turn_id").Str, own):
		s.CopiedAt = time.Time{}
		return false
	}
	s.CopiedAt = model.Later(s.CopiedAt, s.time)
	return true
}

// isLaterID compares two UUIDs of version 7, which sort by time.
func isLaterID(id, than string) bool {
	const version = len("01234567-89ab-")
	return len(id) > version && len(than) > version && id[version] == '7' && than[version] == '7' && id > than
}

func (s step) moveTo(cwd string) {
	s.Cwd = cmp.Or(recorded.Path("", cwd), s.Cwd)
	s.Thread.Cwd = cmp.Or(s.Thread.Cwd, s.Cwd)
	if s.Cwd != s.Thread.Cwd || s.Thread.MovedTo != "" {
		s.Thread.MovedTo = s.Cwd
	}
}

func (s step) add(entry model.Entry) {
	if s.Entries == 0 {
		s.sink.Thread(s.Thread)
	}
	entry.Time = s.time
	s.sink.Add(s.Thread.ID, entry)
	s.Entries++
	s.Guessed = 0
}

// addIfMarked adds content that holds agentsync's words. It is large and seldom marked, so it is decoded only then.
func (s step) addIfMarked(content gjson.Result) {
	if !strings.Contains(content.Raw, model.Marker) {
		return
	}
	if text := textOf(content); strings.Contains(text, model.Marker) {
		s.add(model.Entry{Kind: model.EntryInjected, Text: text})
	}
}

func (s step) showResult(dir, output string) {
	s.sink.Shown(s.Thread.ID.Session, model.Shown{Time: s.time, Dir: dir, Result: output})
}

func (s step) reply(text string) {
	if text = strings.TrimSpace(text); text != "" {
		s.Replied = true
		s.add(model.Entry{Kind: model.EntryReply, Text: text})
	}
}

// summary drops the line with which a summary is handed to the model.
func summary(text string) string {
	if strings.HasPrefix(text, "Another language model") {
		_, text, _ = strings.Cut(text, "\n")
	}
	return strings.TrimSpace(text)
}

func (r rollout) flush(s *state) {
	if s.Thread.ID.Session != "" {
		r.sink.Thread(s.Thread)
	}
}

// barren lets pass a thread that was opened and never used.
func barren(s *state) string {
	inheritsPrompts := s.Thread.ID.Subagent != "" || s.Thread.ForkedFrom != ""
	if s.Prompted || inheritsPrompts || !s.Replied && len(s.Unknown) == 0 {
		return ""
	}
	return s.Unknown.Reason()
}

// isSubagent reads a rollout's header.
func isSubagent(meta gjson.Result) bool {
	return meta.Get("source.subagent").Exists() || meta.Get("source.internal").Exists() || meta.Get("thread_source").Str == "subagent"
}
