package install

import (
	"cmp"
	"errors"
	"fmt"

	"agentsync/adapters"
	"agentsync/internal/readonly"
)

// Status is how one agent is wired at user level.
type Status struct {
	Agent      string    `json:"agent"`
	Found      bool      `json:"found"`
	Installed  bool      `json:"installed"`           // some of our settings are there
	Plugin     bool      `json:"plugin"`              // the plugin is enabled
	HooksOff   string    `json:"hooks_off,omitempty"` // the user's setting that stops all hooks
	Alerts     string    `json:"alerts"`
	Wakes      bool      `json:"wakes"`
	Unapproved string    `json:"unapproved,omitempty"` // the tools that it asks for, which install could approve
	Problems   []Problem `json:"problems"`             // none for an agent that is neither found nor installed
}

// Problem is a fault in an agent's wiring, and its remedy.
type Problem struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
	Remedy string `json:"remedy"`
}

// Check compares each agent's settings with what Install would make of them.
// It writes nothing.
func (in Installer) Check() ([]Status, error) {
	agents, journal, err := in.prepare(Options{})
	if err != nil {
		return nil, err
	}
	statuses := make([]Status, 0, len(agents))
	for _, a := range agents {
		status := Status{Agent: a.Name, Found: a.found, Alerts: a.Alerts, Wakes: a.Wakes, Problems: []Problem{}}
		status.Plugin, status.HooksOff = a.plugin.Enabled, a.HooksOff
		status.Unapproved = a.unapproved()
		remedy := "run `agentsync install --agent " + a.Name + "`"
		for _, f := range filesOf([]agent{a}) {
			missing, outdated, err := f.inspect(&status)
			installedFrom := cmp.Or(journal.Files[f.resolved].Binary, in.Binary)
			problem := Problem{Path: f.path, Remedy: remedy}
			switch {
			case err != nil:
				problem.Reason, problem.Remedy = err.Error(), "correct the file, then "+remedy
			case outdated != "" && !readonly.Exists(installedFrom):
				problem.Reason = fmt.Sprintf("%s: installed for %s, which is no longer there", outdated, installedFrom)
			case outdated != "" && installedFrom != in.Binary:
				problem.Reason = fmt.Sprintf("%s: installed for %s, not for this binary", outdated, installedFrom)
			case outdated != "":
				problem.Reason = fmt.Sprintf("%s: edited, or installed by another version or in another environment", outdated)
			case missing != "":
				problem.Reason = fmt.Sprintf("%s: not installed", missing)
			default:
				continue
			}
			status.Problems = append(status.Problems, problem)
		}
		if !status.Installed && (!status.Found || status.Plugin) {
			status.Problems = []Problem{}
		}
		statuses = append(statuses, status)
	}
	return statuses, nil
}

// WiredIn reports whether a repository has all the settings that `init` makes for an agent.
func (in Installer) WiredIn(root, name string) (bool, error) {
	agents, _, err := in.prepare(Options{Project: root, Agents: []string{name}})
	var status Status
	for _, f := range filesOf(agents) {
		if missing, _, err := f.inspect(&status); err != nil || missing != "" {
			return false, err
		}
	}
	return status.Installed, err
}

// inspect names the first purposes that are missing and out of date, and notes
// in status whether any setting is there at all.
func (f *file) inspect(status *Status) (missing, outdated adapters.Purpose, err error) {
	now, err := readContent(f.resolved)
	if err != nil {
		return "", "", err
	}
	for _, o := range f.settings {
		with, err := addSetting(now.text, o.Setting)
		if err != nil && !errors.Is(err, errTaken) {
			return "", "", err
		}
		without, _ := removeSetting(now.text, o.Setting, len(o.Key)) // Add has validated the text
		present := without != now.text
		status.Installed = status.Installed || present
		if with != now.text && present {
			outdated = cmp.Or(outdated, o.Purpose)
		} else if with != now.text {
			missing = cmp.Or(missing, o.Purpose)
		}
	}
	return missing, outdated, nil
}
