package model

import (
	"strings"
	"time"
)

// Recent is how long a session's work is published and can conflict.
const Recent = 7 * 24 * time.Hour

// Quiet is how long a session stays live with no other evidence.
const Quiet = 30 * time.Minute

// Session is one conversation of one agent.
type Session struct {
	Ref        string    `json:"ref"`
	Agent      string    `json:"agent"`
	ID         string    `json:"id"`
	Host       string    `json:"host"`
	Owner      string    `json:"owner"`
	Project    string    `json:"project"` // the project's name
	ProjectID  string    `json:"project_id"`
	Checkout   string    `json:"checkout"`
	Cwd        string    `json:"cwd"`
	Branch     string    `json:"branch"`
	Title      string    `json:"title"`
	Preview    string    `json:"preview"`
	Goal       string    `json:"goal"` // the first line of the first prompt
	State      State     `json:"state"`
	Waiting    bool      `json:"waiting,omitempty"` // stopped at a question to the person
	Started    time.Time `json:"started"`
	Updated    time.Time `json:"updated"`
	Resumed    time.Time `json:"resumed,omitzero"` // when it last came back after an end
	Rounds     int       `json:"rounds"`
	ForkedFrom string    `json:"forked_from,omitempty"`
	Todos      []Todo    `json:"todos,omitempty"`
	Remote     bool      `json:"remote,omitempty"` // its transcript is on another host
	// Unhooked marks a live session to which no hook brings news. It gets its messages only by calling agentsync.
	Unhooked bool `json:"unhooked,omitempty"`
	// ReplacedBy is the session that took an ended one's place in its terminal, and gets its messages.
	ReplacedBy string `json:"replaced_by,omitempty"`
	// UsageLimit is set from when a usage limit cut off its last turn until it works again.
	UsageLimit *UsageLimit `json:"usage_limit,omitempty"`
	// WaitsFor words the session's open waits. Only a listing has it.
	WaitsFor []string `json:"waits_for,omitempty"`

	ContextUsed   int `json:"context_used,omitempty"`
	ContextWindow int `json:"context_window,omitempty"`
}

// UsageLimit is a stop by the quota of an agent's plan or key.
type UsageLimit struct {
	Time   time.Time `json:"time,omitzero"`   // when it stopped the session
	Resets time.Time `json:"resets,omitzero"` // zero if the agent did not say
	// ResumeIn names an agent of the reader's host that could go on now. Only a listing has it.
	ResumeIn string `json:"resume_in,omitempty"`
}

// Limited reports whether a usage limit keeps the session from working at a moment.
// A limit with no known end is taken to last a day.
func (s Session) Limited(now time.Time) bool {
	limit := s.UsageLimit
	if limit == nil {
		return false
	}
	if limit.Resets.IsZero() {
		return now.Sub(s.Updated) < 24*time.Hour
	}
	return now.Before(limit.Resets)
}

// Live reports whether the session may still act.
func (s Session) Live() bool { return s.State == StateWorking || s.State == StateIdle }

// About says in a few words what the session is for.
func (s Session) About() string {
	if s.Title != "" {
		return s.Title
	}
	return s.Goal
}

// Ref names a session of an agent.
func Ref(agent, id string) string { return agent + ":" + id }

// ShortRef cuts a ref to what is enough to type. Ids that begin with a time
// often share their first eight characters, so it keeps thirteen.
func ShortRef(ref string, among ...string) string {
	length := strings.Index(ref, ":") + 1 + 13
	for _, other := range among {
		for other != ref && length < len(ref) && strings.HasPrefix(other, ref[:length]) {
			length++
		}
	}
	if length+3 >= len(ref) || strings.HasPrefix(ref, BranchPrefix) {
		return ref
	}
	return strings.ToValidUTF8(ref[:length], "")
}

// Refs that name something other than a session start with these.
const (
	BranchPrefix   = "branch:"   // the work of a branch, such as the target
	CheckoutPrefix = "checkout:" // changes that no session is known to have made
	PersonPrefix   = "person:"   // someone at a terminal
)

// NodeRef is the sender of a node's own messages to its sessions. They never leave the machine.
const NodeRef = "agentsync:node"

// IsSession reports whether ref names a session, not a checkout or a person.
func IsSession(ref string) bool {
	return ref != "" && ref != NodeRef &&
		!strings.HasPrefix(ref, CheckoutPrefix) && !strings.HasPrefix(ref, PersonPrefix) && !strings.HasPrefix(ref, BranchPrefix)
}

// Round is one prompt, and all that the agent did in answer.
type Round struct {
	Number   int          `json:"number"` // from 1
	Time     time.Time    `json:"time,omitzero"`
	Prompt   string       `json:"prompt"`
	Reply    string       `json:"reply"`
	Images   []RoundImage `json:"images"`
	Edits    []RoundEdit  `json:"edits"`
	Commands []Command    `json:"commands,omitempty"`
	Occasion
	TakenBack bool  `json:"taken_back,omitempty"` // rewound by the person; its edits may still be in the files
	Stop      *Stop `json:"stop,omitempty"`
	MidWork   bool  `json:"mid_work,omitempty"` // the agent used a tool after its last words

	// The rest serves briefs on the session's own host, and is never sent or printed as JSON.
	LastWords  string   `json:"-"` // the last of the messages that Reply joins
	Plan       string   `json:"-"` // approved in this round
	Compaction string   `json:"-"` // the summary with which the agent replaced its history
	Reads      []string `json:"-"`
	Searches   []string `json:"-"`
}

// RoundImage names an attached image. Path is set once it is written to a file.
type RoundImage struct {
	MediaType string `json:"media_type"`
	Hash      string `json:"hash,omitempty"` // empty if the store had only a Path
	Path      string `json:"path,omitempty"`
}

// RoundEdit is an edit as it is reported.
type RoundEdit struct {
	Path    string   `json:"path"`
	Op      Op       `json:"op"`
	From    string   `json:"from,omitempty"`
	Symbols []string `json:"symbols"`
	Added   int      `json:"added"`
	Removed int      `json:"removed"`
}

// RecentRounds is the end of a session, published as a turn ends.
type RecentRounds struct {
	Session string    `json:"session"`
	Rounds  []Round   `json:"rounds"`
	Updated time.Time `json:"updated,omitzero"` // the session's time when they were read
}

// Summary is the structured account of a session.
type Summary struct {
	Session       string   `json:"session"`
	Goal          string   `json:"goal"`
	State         string   `json:"state,omitempty"`
	LatestRequest string   `json:"latest_request,omitempty"`
	LatestReply   string   `json:"latest_reply,omitempty"`
	Decisions     []string `json:"decisions"`
	Files         []string `json:"files"`
	MoreFiles     int      `json:"more_files,omitempty"` // how many Files leaves out
	Todos         []Todo   `json:"todos"`
	NextSteps     []string `json:"next_steps"`
	ByModel       bool     `json:"by_model"`
	Why           string   `json:"why,omitempty"` // why no model wrote it
	Stale         bool     `json:"stale,omitempty"`
	// Covers identifies what the summary was made from; Increments counts the
	// updates since it was last written in full.
	Covers     string `json:"covers,omitempty"`
	Rounds     int    `json:"rounds"`
	Increments int    `json:"increments,omitempty"`
	// Updated is the session's time when the summary was last compared with it.
	Updated time.Time `json:"updated,omitzero"`
}

// Problem is something in an agent's store that could not be read.
type Problem struct {
	Agent  string `json:"agent"`
	Path   string `json:"path"`
	Reason string `json:"reason"`
}
