package model

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"agentsync/internal/text"
)

// Work is what one checkout brings to a trial merge.
type Work struct {
	Session  string `json:"session"` // its latest session, or checkout:<id>
	Checkout string `json:"checkout"`
	Branch   string `json:"branch"`
	Owner    string `json:"owner"`
	Host     string `json:"host"`
	Remote   bool   `json:"remote,omitempty"`
	// Commit and Head are those of its snapshot. Without one, Unseen says why.
	Commit  string    `json:"commit,omitempty"`
	Head    string    `json:"head,omitempty"`
	Unseen  string    `json:"unseen,omitempty"`
	LeftOut []LeftOut `json:"left_out,omitempty"`
	// Dated says how old the snapshot is and why, if its host could not be asked for the work as it is now.
	Dated string `json:"dated,omitempty"`
	// Foreign marks another person's code, which a check does not run without the user's consent.
	Foreign bool `json:"foreign,omitempty"`
	// Version changes whenever the checkout's work does.
	Version string `json:"version,omitempty"`
}

// Name is what a person calls the work: its branch, with the host if that is another.
func (w Work) Name() string {
	if w.Branch != "" && w.Remote {
		return w.Branch + " on " + w.Host
	}
	return cmp.Or(w.Branch, w.Session)
}

// Partial reports whether files of the work could not be seen.
func (w Work) Partial() bool { return len(Missing(w.LeftOut)) > 0 }

// CheckSettings say how a project's check runs.
type CheckSettings struct {
	Command string        `json:"command"`
	Timeout time.Duration `json:"timeout,omitempty"`
	// SearchPath is the PATH of the user who saved it, which a node that an agent started may lack.
	SearchPath string `json:"search_path,omitempty"`
	// Env has that terminal's other variables, as NAME=value. Of those that may be secret, Withheld has only the names.
	Env      []string `json:"env,omitempty"`
	Withheld []string `json:"withheld,omitempty"`
	Auto     bool     `json:"auto,omitempty"`
}

// TrialPlan is all that a trial needs.
type TrialPlan struct {
	Project      string   `json:"project"`
	Root         string   `json:"root"`      // the checkout whose target this is
	Store        string   `json:"store"`     // the folder of the project's snapshots
	Scratch      string   `json:"scratch"`   // the folder in which its check runs
	Checkouts    []string `json:"checkouts"` // the roots of all its checkouts on this host
	Target       string   `json:"target"`
	TargetBranch string   `json:"target_branch"`
	TargetCommit string   `json:"target_commit"`
	// MayFetch lets a partial clone get the objects that it lacks.
	MayFetch bool          `json:"may_fetch,omitempty"`
	Work     []Work        `json:"work"`
	Saved    CheckSettings `json:"saved"`
	// Seen stands, by checkout, for what the snapshots of this host's hold.
	Seen map[string]string `json:"seen"`
	// Version stands for the target and all the project's work. It is empty if the plan covers only a part.
	Version string `json:"version,omitempty"`
}

// Trial is the outcome of merging several checkouts' work onto the target.
type Trial struct {
	Target       string    `json:"target"`
	TargetCommit string    `json:"target_commit"`
	Order        []string  `json:"order"`
	Blocked      []Blocked `json:"blocked"`
	Check        *Check    `json:"check"`
	// Work describes each ref of Order and Blocked.
	Work []Work `json:"work"`
	// Empty has the checkouts that bring nothing, but of which something was left out or is dated.
	Empty  []Work `json:"empty,omitempty"`
	Branch string `json:"branch,omitempty"` // the branch that was written
	Merges int    `json:"merges"`           // those that git ran; the rest were cached
}

// Clean reports whether all the work was seen, merges, and passes the check if there is one.
func (t Trial) Clean() bool {
	checked := t.Check == nil || t.Check.Passed && t.Check.Vouches()
	return checked && len(t.Blocked) == 0 && !slices.ContainsFunc(t.Work, Work.Partial)
}

// Verdict sums the trial up: "3 of 4 can land on main".
func (t Trial) Verdict() string {
	partial := len(Filter(t.Order, func(ref string) bool { return t.WorkOf(ref).Partial() }))
	verb := "can land on"
	if partial > 0 || t.Check != nil && !t.Check.Vouches() {
		verb = "merge onto"
	}
	verdict := fmt.Sprintf("%d of %d %s %s", len(t.Order), len(t.Work), verb, t.Target)
	if partial > 0 {
		verdict += fmt.Sprintf(", %d seen only in part", partial)
	}
	if dated := len(Filter(t.Work, func(w Work) bool { return w.Dated != "" })); dated > 0 {
		verdict += fmt.Sprintf(", %d from an earlier copy", dated)
	}
	return verdict
}

// WorkOf returns the work that a ref of Order or Blocked stands for.
func (t Trial) WorkOf(ref string) Work {
	if i := slices.IndexFunc(t.Work, func(w Work) bool { return w.Session == ref }); i >= 0 {
		return t.Work[i]
	}
	return Work{Session: ref}
}

// BlockReason says why work does not land.
type BlockReason string

// The reasons.
const (
	BlockedMerge  BlockReason = "merge"  // git stops
	BlockedBroken BlockReason = "broken" // git merges, and the check then fails
	BlockedFails  BlockReason = "fails"  // the check fails on this work alone
	BlockedUnseen BlockReason = "unseen" // the work could not be read
	// BlockedUnjudged is for work of which only `git merge` can tell, as with a merge driver.
	BlockedUnjudged BlockReason = "unjudged"
)

// Blocked is work that does not land.
type Blocked struct {
	Session string      `json:"session"`
	With    []string    `json:"with"`
	Paths   []string    `json:"paths"`
	Reason  BlockReason `json:"reason"`
	// Unnamed says that a check's output names no changed file. Paths then has the first, since a conflict needs one.
	Unnamed bool `json:"unnamed,omitempty"`
	// Easy says that the sides only add lines at one place. Union has the lines of .gitattributes that keep both.
	Easy  bool     `json:"easy,omitempty"`
	Union []string `json:"union,omitempty"`
	// Detail has the check's failing lines, or why the work is unseen or unjudged.
	Detail string `json:"detail,omitempty"`
}

// ByCheck reports whether it is the check that blocks the work.
func (b Blocked) ByCheck() bool { return b.Reason == BlockedBroken || b.Reason == BlockedFails }

// Check is what the user's command said of the work that merges.
type Check struct {
	Command string `json:"command"`
	Passed  bool   `json:"passed"`
	Output  string `json:"output"`
	// Flaky says that it failed and then passed on the same files.
	Flaky bool `json:"flaky,omitempty"`
	// TargetFails says that it fails on the bare target, so nobody is blamed.
	TargetFails bool `json:"target_fails,omitempty"`
	// NotRun says why it could not run, and Unproven why it vouches for nothing although it did.
	NotRun   string `json:"not_run,omitempty"`
	Unproven string `json:"unproven,omitempty"`
	// Together lists the end of the order if the check passes after all of that, and not in between.
	Together []string `json:"together,omitempty"`
	// CachedAt is when it passed on the order, if that was before this trial.
	CachedAt time.Time `json:"cached_at,omitzero"`
	// Unchecked lists other people's work that was merged but not run.
	Unchecked []string `json:"unchecked,omitempty"`
	// Caveats name what the scratch checkout lacks.
	Caveats []string `json:"caveats,omitempty"`
	Dir     string   `json:"dir"`  // the scratch checkout
	Runs    int      `json:"runs"` // cached results are not counted
}

// Vouches reports whether the check has passed on all the work in the order.
func (c Check) Vouches() bool {
	return !c.TargetFails && c.NotRun == "" && c.Unproven == "" && len(c.Unchecked) == 0 && (c.Passed || !c.Flaky)
}

// Breakage is two pieces of work that merge, and then fail the check. It holds while both stay as they were.
type Breakage struct {
	ID    string        `json:"id"`
	Path  string        `json:"path"`
	Sides [2]BrokenSide `json:"sides"`
	// Lines are the check's failing lines. They leave the machine only where code does.
	Lines string `json:"lines,omitempty"`
}

// BrokenSide is a checkout with the VersionOf its work, or else the target branch.
type BrokenSide struct {
	Checkout string `json:"checkout,omitempty"`
	Version  string `json:"version,omitempty"`
	Branch   string `json:"branch,omitempty"`
}

// NewBreakage describes work that the check blocks, with one that it fails together with.
func NewBreakage(partner, work Work, blocked Blocked) Breakage {
	b := Breakage{Path: cmp.Or(blocked.Paths...), Lines: blocked.Detail}
	for i, w := range []Work{partner, work} {
		b.Sides[i] = BrokenSide{Checkout: w.Checkout, Version: w.Version, Branch: w.Branch}
	}
	b.ID = text.Hash(min(partner.Checkout, work.Checkout), max(partner.Checkout, work.Checkout))
	return b
}

// Valid reports whether the breakage's path stays inside a project.
func (b Breakage) Valid() bool { return Change{Path: b.Path}.Valid() }

func (b Breakage) trim(out Outlet) (Breakage, bool) {
	if !out.MayQuoteOutput() {
		b.Lines = ""
	}
	return b, !out.Excludes(b.Path)
}
