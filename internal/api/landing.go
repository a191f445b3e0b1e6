package api

import (
	"time"

	"agentsync/internal/model"
)

// Operations on other checkouts' work.
var (
	Diff     = Op[WorkArgs, WorkDiff]{"diff"}
	Take     = Op[TakeArgs, model.Taken]{"take"}
	UndoTake = Op[None, model.Taken]{"take.undo"}

	// PlanTrial snapshots the work for a trial that the client runs, so that a
	// command which it was given runs in its own environment and sandbox.
	PlanTrial   = Op[TrialArgs, model.TrialPlan]{"try.plan"}
	RecordTrial = Op[TrialRecord, None]{"try.record"}
	// Try runs a trial in the node, with the saved check. It gives nil if that takes long, and goes on.
	Try       = Op[TrialArgs, *model.Trial]{"try"}
	LastTrial = Op[None, Landing]{"try.last"}
	SaveCheck = Op[CheckArgs, model.CheckSettings]{"try.save"}
)

// WorkArgs name a checkout's work, or some files and folders of it.
type WorkArgs struct {
	Ref   string   `json:"ref"`
	Paths []string `json:"paths,omitempty"`
	Stat  bool     `json:"stat,omitempty"` // for Diff: no patch
}

// WorkDiff is a checkout's work as a patch.
type WorkDiff struct {
	Session string              `json:"session"`
	Base    string              `json:"base"`
	Files   []model.ChangedFile `json:"files"`
	Patch   string              `json:"patch"`
	// PatchBytes repeats a patch that is not UTF-8, which a JSON string cannot hold.
	PatchBytes []byte          `json:"patch_base64,omitempty"`
	LeftOut    []model.LeftOut `json:"left_out"`
	// Dated says how old the work is and why, if its host could not be asked for it as it is now.
	Dated string `json:"dated,omitempty"`
}

// TakeArgs are the arguments of Take.
type TakeArgs struct {
	WorkArgs
	DryRun  bool `json:"dry_run,omitempty"`
	Markers bool `json:"markers,omitempty"`
}

// TrialArgs name the work to merge; with no ref, all that is not muted.
type TrialArgs struct {
	Refs []string `json:"refs,omitempty"`
}

// TrialRecord is a trial that a client has run.
type TrialRecord struct {
	Plan  model.TrialPlan `json:"plan"`
	Trial model.Trial     `json:"trial"`
	// Env has the client's values of the saved check's withheld variables, which a node loses when it stops.
	Env []string `json:"env,omitempty"`
}

// CheckArgs change a project's saved check. What is nil stays, and a check without a command is removed.
type CheckArgs struct {
	Check *model.CheckSettings `json:"check,omitempty"`
	Auto  *bool                `json:"auto,omitempty"`
	// Env has all the variables of the terminal in which Check is saved.
	Env []string `json:"env,omitempty"`
}

// Landing is a project's last trial of all its work, and what the next would run.
type Landing struct {
	Trial   *model.Trial `json:"trial"`
	Verdict string       `json:"verdict,omitempty"`
	Time    time.Time    `json:"time,omitzero"`
	Current bool         `json:"current"` // neither the target nor any work has changed since
	Running bool         `json:"running"` // the node is running one
	Check   string       `json:"check"`   // the saved command
	Auto    bool         `json:"auto"`
}
