package model

import (
	"fmt"
	"io/fs"
	"iter"
	"slices"
	"strings"
	"time"

	"agentsync/internal/text"
)

// Checkout is one work tree of a project.
type Checkout struct {
	ID string `json:"id"`
	// Volume is equal for a folder that two nodes see through a bind mount.
	Volume string `json:"volume,omitempty"`
	Dir    string `json:"dir"`
	Branch string `json:"branch,omitempty"`
	Head   string `json:"head,omitempty"`
	// History holds the latest commits that Head contains, shortened, newest
	// first. Horizon is the time of the oldest, if there are more.
	History []string  `json:"history,omitempty"`
	Horizon time.Time `json:"horizon,omitzero"`
	// Reads maps each live session to the hashed paths that it has read, and when.
	Reads map[string]map[string]time.Time `json:"reads,omitempty"`
	// Target is nil outside git, without a target branch, and from a node of format 1.
	Target *Target `json:"target,omitempty"`
}

func (c Checkout) trim(out Outlet) (Checkout, bool) {
	if t := c.Target; t != nil {
		conflictIsExcluded := func(conflict TargetConflict) bool { return out.Excludes(conflict.Path) }
		useIsExcluded := func(use BrokenUse) bool { return out.Excludes(use.Path, use.Declared) }
		t.Conflicts = slices.DeleteFunc(t.Conflicts, conflictIsExcluded)
		t.BrokenUses = slices.DeleteFunc(t.BrokenUses, useIsExcluded)
	}
	return c, true
}

// ShortCommit is the form of a commit id in Checkout.History.
func ShortCommit(id string) string { return id[:min(len(id), 10)] }

// ReadKey is the form of a path in Checkout.Reads.
func ReadKey(path string) string { return text.Hash("read", path)[:10] }

// Change is the work done on one file in one checkout. It holds no source text.
type Change struct {
	Checkout string `json:"checkout"`
	Path     string `json:"path"`
	From     string `json:"from,omitempty"` // the name before a rename
	Op       Op     `json:"op"`
	Quiet    bool   `json:"quiet,omitempty"`  // a lock file or generated file
	Opaque   bool   `json:"opaque,omitempty"` // binary, huge or outside git: the hunks have no usable lines
	Union    bool   `json:"union,omitempty"`  // .gitattributes has git keep both sides' lines
	// Unmergeable says that .gitattributes has git stop on any two changes to the file.
	Unmergeable bool `json:"unmergeable,omitempty"`
	// Runs are the stretches of this checkout's own work, oldest first. Pulled
	// work on the file ends a run.
	Runs []Run  `json:"runs,omitempty"`
	Lost []Loss `json:"lost,omitempty"`
	// Touched says when each session last edited the file.
	Touched map[string]time.Time `json:"touched,omitempty"`
}

// Parts yields every contribution to the change, with its step. Steps are
// cumulative, so one contribution may come several times.
func (c Change) Parts() iter.Seq2[Step, Part] {
	return func(yield func(Step, Part) bool) {
		for _, run := range c.Runs {
			for _, step := range run.Steps {
				for _, hunk := range step.Hunks {
					for _, part := range hunk.Parts {
						if !yield(step, part) {
							return
						}
					}
				}
			}
		}
	}
}

// LastStep returns the step that left the file as it is, or false if the change has been undone.
func (c Change) LastStep() (Step, bool) {
	if len(c.Runs) == 0 || len(c.Runs[len(c.Runs)-1].Steps) == 0 {
		return Step{}, false
	}
	steps := c.Runs[len(c.Runs)-1].Steps
	return steps[len(steps)-1], true
}

// VersionOf names the content of a checkout's changed files, alike on every host.
// A commit alone does not change it. It is empty if nothing is changed.
func VersionOf(changes []Change) string {
	var files []string
	for _, change := range changes {
		if last, stands := change.LastStep(); stands {
			files = append(files, change.Path+" "+last.After)
		}
	}
	if len(files) == 0 {
		return ""
	}
	slices.Sort(files)
	return text.Hash(files...)
}

// Run is an unbroken series of steps.
type Run struct {
	Steps []Step `json:"steps"`
}

// Step is one commit's change to a file, or the uncommitted one. Its hunks
// lead from Before to the end of the run, so that whichever steps another
// checkout already has, the first that it lacks describes all the rest.
type Step struct {
	Commit string    `json:"commit,omitempty"` // empty if uncommitted
	Time   time.Time `json:"time"`
	Before string    `json:"before,omitempty"` // blob ids; empty if there is no file
	After  string    `json:"after,omitempty"`
	Hunks  []Hunk    `json:"hunks"`
	// Landed says that the checkout's target has this step's work.
	Landed bool `json:"landed,omitempty"`
}

// Hunk replaces a range of lines.
type Hunk struct {
	Old Range `json:"old"`
	New Range `json:"new"`
	// Mark is a hash of the old and new lines, equal wherever they stand.
	Mark  string `json:"mark"`
	Parts []Part `json:"parts"`
}

// WholeFile reports whether the hunk stands for a change without lines, such
// as a rename or a new version of a binary file.
func (h Hunk) WholeFile() bool { return h.Old.Start == 0 }

// LinesOf counts the lines that one of the hunk's parts added and removed.
// Where the parts have no counts, as in a hunk of one author, each gets the whole hunk's.
func (h Hunk) LinesOf(part Part) (added, removed int) {
	if slices.ContainsFunc(h.Parts, func(p Part) bool { return p.Added+p.Removed > 0 }) {
		return part.Added, part.Removed
	}
	return h.New.Count, h.Old.Count
}

// Range is Count lines from line Start, counted from 1. An empty one lies
// just before line Start.
type Range struct {
	Start int `json:"start"`
	Count int `json:"count"`
}

// End is the line after the range.
func (r Range) End() int { return r.Start + r.Count }

// Touches reports whether two ranges overlap or are adjacent.
func (r Range) Touches(other Range) bool { return r.Start <= other.End() && other.Start <= r.End() }

func (r Range) String() string {
	if r.Count <= 1 {
		return fmt.Sprint(r.Start)
	}
	return fmt.Sprintf("%d-%d", r.Start, r.End()-1)
}

// DescribeLines words ranges: "line 4" or "lines 4-6, 9".
func DescribeLines(ranges []Range) string {
	if len(ranges) == 1 && ranges[0].Count <= 1 {
		return "line " + ranges[0].String()
	}
	each := Map(ranges, func(r Range) string { return r.String() })
	return "lines " + text.List(each, 4)
}

// Part is what one session, or the checkout, contributed to a hunk.
type Part struct {
	By      string        `json:"by"`
	Time    time.Time     `json:"time,omitzero"`
	Symbols []string      `json:"symbols,omitempty"`
	Breaks  []Declaration `json:"breaks,omitempty"` // signatures changed or removed
	Adds    []Declaration `json:"adds,omitempty"`
	Uses    []string      `json:"uses,omitempty"` // keys of names newly used
	// Added and Removed count its lines, where the hunk has several parts.
	Added   int `json:"added,omitempty"`
	Removed int `json:"removed,omitempty"`
	// Taken says that By wrote it in another checkout, from which `take` brought it.
	Taken bool `json:"taken,omitempty"`
}

// Declaration is a symbol with the hashed keys under which other code meets it.
type Declaration struct {
	Name string   `json:"name"`
	Keys []string `json:"keys"`
	Now  string   `json:"now,omitempty"` // its new name, if it was renamed
	// Renamed has, for a type, a hash of its old name with each that may be its new one.
	Renamed []string `json:"renamed,omitempty"`
	// Follows has such a hash if that renaming would be all that changed here.
	Follows []string `json:"follows,omitempty"`
}

// Loss is lines that one session wrote and that are gone from the file.
type Loss struct {
	Of      string    `json:"of"`
	By      string    `json:"by,omitempty"` // empty if no session known to the writer did it
	Written time.Time `json:"written"`
	Undone  time.Time `json:"undone,omitzero"`
	Lines   []Range   `json:"lines,omitempty"` // where they stood
	Symbols []string  `json:"symbols,omitempty"`
	Mark    string    `json:"mark"`
	// Text holds the lines for readers on this machine, and never leaves it.
	Text []string `json:"text,omitempty"`
}

// Valid reports whether the change's paths stay inside a project.
func (c Change) Valid() bool {
	inside := func(path string) bool { return fs.ValidPath(strings.ToValidUTF8(path, "?")) }
	return inside(c.Path) && (c.From == "" || inside(c.From))
}

func (c Change) trim(out Outlet) (Change, bool) {
	for i := range c.Lost {
		c.Lost[i].Text = nil
	}
	return c, !out.Excludes(c.Path, c.From)
}

// EditEvent is one file changed by one session, or by a checkout.
type EditEvent struct {
	Session string    `json:"session"`
	Path    string    `json:"path"`
	Op      Op        `json:"op"`
	From    string    `json:"from,omitempty"`
	Symbols []string  `json:"symbols"`
	Time    time.Time `json:"time"`
}

func (e EditEvent) trim(out Outlet) (EditEvent, bool) { return e, !out.Excludes(e.Path, e.From) }

func (e EditEvent) event() Event {
	return Event{Session: e.Session, Time: e.Time, Path: e.Path, Op: e.Op, From: e.From, Symbols: NonNil(e.Symbols)}
}
