package install

import (
	"fmt"
	"slices"
	"strings"

	"agentsync/internal/model"
)

// Report says what an install or uninstall did, or on a dry run would do.
type Report struct {
	DryRun    bool     `json:"dry_run"`
	Files     []File   `json:"files"`
	Remaining []Step   `json:"remaining"`
	NotFound  []string `json:"not_found"` // agents that were passed over
	// Unapproved lists the agents that would still ask for tools which Options.Approve covers.
	Unapproved []Unapproved `json:"unapproved"`
}

// File is what happened to one file.
type File struct {
	Path     string   `json:"path"`
	Agents   []string `json:"agents"`
	Purposes []string `json:"purposes"`
	Action   Action   `json:"action"`
	Notes    []string `json:"notes,omitempty"`
	Diff     string   `json:"diff,omitempty"` // on a dry run, or for a file that is read-only
	Error    string   `json:"error,omitempty"`
}

// Action is what happened to a file.
type Action string

// The actions. A file that Failed is as it was.
const (
	Created   Action = "created"
	Updated   Action = "updated"
	Deleted   Action = "deleted"
	Unchanged Action = "unchanged"
	Failed    Action = "failed"
)

// Step is something that only the user can do.
type Step struct {
	Agent string `json:"agent"`
	Text  string `json:"text"`
}

func newReport(options Options) Report {
	return Report{DryRun: options.DryRun, Files: []File{}, Remaining: []Step{}, NotFound: []string{}, Unapproved: []Unapproved{}}
}

func describeFile(f *file) File {
	result := File{Path: f.path}
	for _, o := range f.settings {
		result.Agents = model.Union(result.Agents, o.Agent)
		result.Purposes = model.Union(result.Purposes, string(o.Purpose))
	}
	return result
}

// Failed reports whether any file could not be changed.
func (r Report) Failed() bool {
	return slices.ContainsFunc(r.Files, func(f File) bool { return f.Action == Failed })
}

func (r Report) changed(agent string) bool {
	return slices.ContainsFunc(r.Files, func(f File) bool {
		return (f.Action == Created || f.Action == Updated) && slices.Contains(f.Agents, agent)
	})
}

// String words the report for a terminal.
func (r Report) String() string {
	var text strings.Builder
	heading := ""
	for _, f := range r.Files {
		if agents := strings.Join(f.Agents, ", "); agents != heading {
			heading = agents
			fmt.Fprintln(&text, heading)
		}
		f.print(&text)
	}
	if len(r.Files) == 0 {
		text.WriteString("Nothing to change.\n")
	}
	if len(r.NotFound) > 0 {
		fmt.Fprintf(&text, "\nNot found here: %s. Name one with --agent to set it up anyway.\n", strings.Join(r.NotFound, ", "))
	}
	if len(r.Remaining) > 0 {
		text.WriteString("\nLeft for you:\n")
	}
	for _, step := range r.Remaining {
		fmt.Fprintf(&text, "  %s: %s\n", step.Agent, step.Text)
	}
	if len(r.Unapproved) > 0 {
		fmt.Fprintf(&text, "\n%s\nTo approve the tools that change no file of yours, run `agentsync install --approve`.\n", Explain(r.Unapproved))
	}
	if r.DryRun {
		text.WriteString("\nThis was a dry run: nothing was written.\n")
	}
	return text.String()
}

func (f File) print(text *strings.Builder) {
	if f.Action == Failed {
		fmt.Fprintf(text, "  %-9s %s was left alone: %s\n", f.Action, f.Path, f.Error)
	} else {
		details := append([]string{strings.Join(f.Purposes, ", ")}, f.Notes...)
		fmt.Fprintf(text, "  %-9s %s (%s)\n", f.Action, f.Path, strings.Join(details, "; "))
	}
	for line := range strings.Lines(f.Diff) {
		text.WriteString("    " + line)
	}
}
