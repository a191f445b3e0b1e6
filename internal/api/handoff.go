package api

import "agentsync/internal/model"

// Operations that hand a session's work on.
var (
	Summary    = Op[RefArgs, SessionSummary]{"summary"}
	SummaryUse = Op[None, SummaryQuota]{"summary.use"}
	GetBrief   = Op[BriefArgs, Brief]{"brief"}
	Last       = Op[LastArgs, Transcript]{"last"}
	Resume     = Op[ResumeArgs, Resumption]{"resume"}
)

// SessionSummary is a session's summary, with the conflicts that it is party to.
type SessionSummary struct {
	model.Summary
	Host         string           `json:"host"`
	SessionState model.State      `json:"session_state"`
	Conflicts    []model.Conflict `json:"conflicts"`
}

// SummaryQuota says how many times a model was run for summaries today.
type SummaryQuota struct {
	Enabled bool `json:"enabled"`
	Used    uint `json:"used"`
	Cap     uint `json:"cap"`
}

// BriefArgs name a session or a task.
type BriefArgs struct {
	Ref    string `json:"ref,omitempty"`
	Budget string `json:"budget,omitempty"`
	Guess  bool   `json:"guess,omitempty"`
}

// LastArgs ask for a session's latest rounds; one, unless Rounds says more.
type LastArgs struct {
	Ref    string `json:"ref,omitempty"`
	Rounds int    `json:"rounds,omitempty"`
}

// ResumeArgs name the work to continue. Without In, the caller continues it.
type ResumeArgs struct {
	BriefArgs
	In    string `json:"in,omitempty"`    // the agent to start
	Apply bool   `json:"apply,omitempty"` // bring over another host's uncommitted changes
}

// Resumption is a brief, with who takes the work on or how to start them.
type Resumption struct {
	Brief
	Task      string   `json:"task,omitempty"`
	Sessions  []string `json:"sessions"`       // whose work it is, oldest first
	Successor string   `json:"heir,omitempty"` // the caller, if it has taken over
	Dir       string   `json:"dir"`            // where the work is on this host
	// Launch starts the agent with the brief. Reopen is the agent's own resume
	// of the latest session, if that is on this host.
	Launch []string          `json:"launch,omitempty"`
	Reopen []string          `json:"reopen,omitempty"`
	Vars   map[string]string `json:"env,omitempty"` // what both need in their environment
}
