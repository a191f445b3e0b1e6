package api

import (
	"time"

	"agentsync/internal/model"
)

// Topic is a kind of entry in the node's bucket agentsync_view, and the first word of its keys.
type Topic string

// The topics, with the type of their entries. docs/protocol.md gives the keys.
const (
	TopicSession  Topic = "session"  // SessionEntry
	TopicChange   Topic = "change"   // FileChange
	TopicDecision Topic = "decision" // model.Note
	TopicConflict Topic = "conflict" // model.Conflict
	TopicClaim    Topic = "claim"    // Lease
	TopicTask     Topic = "task"     // Task
)

// SessionEntry is a session, with its summary while it is live.
type SessionEntry struct {
	model.Session
	Summary *model.Summary `json:"summary,omitempty"`
}

// FileChange is one file as one checkout has changed it.
type FileChange struct {
	Project   string    `json:"project"`
	Path      string    `json:"path"`
	Op        model.Op  `json:"op"`
	From      string    `json:"from,omitempty"`
	Symbols   []string  `json:"symbols"`
	Sessions  []string  `json:"sessions"`
	Host      string    `json:"host"`
	Owner     string    `json:"owner"`
	Checkout  string    `json:"checkout"`
	Branch    string    `json:"branch"`
	Committed bool      `json:"committed"`
	Added     int       `json:"added"`
	Removed   int       `json:"removed"`
	Time      time.Time `json:"time"`
	// BySession divides Added and Removed, where Sessions are several.
	BySession map[string]LineCounts `json:"by_session,omitempty"`
}

// LineCounts are the lines that someone added and removed.
type LineCounts struct {
	Added   int `json:"added"`
	Removed int `json:"removed"`
}
