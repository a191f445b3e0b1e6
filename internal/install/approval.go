package install

import (
	"reflect"
	"slices"
	"strings"

	"agentsync/adapters"
	"agentsync/internal/model"
)

// Unapproved is an agent that asks its person for tools which Options.Approve covers.
type Unapproved struct {
	Agent string `json:"agent"`
	Tools string `json:"tools"` // in words
}

// Unapproved lists those among the agents named, or else among all that are found.
func (in Installer) Unapproved(names []string) []Unapproved {
	all := []Unapproved{}
	agents, _, _ := in.prepare(Options{Agents: names}) // Install reports what fails here
	for _, a := range agents {
		if tools := a.unapproved(); tools != "" && (a.found || len(names) > 0) {
			all = append(all, Unapproved{Agent: a.Name, Tools: tools})
		}
	}
	return all
}

// Explain words what it means that agents are not approved.
func Explain(all []Unapproved) string {
	var text strings.Builder
	text.WriteString("These agents ask before they call a tool, so a headless run is denied it:")
	for _, u := range all {
		text.WriteString("\n  " + u.Agent + ": " + u.Tools)
	}
	return text.String()
}

// unapproved is Wiring.Unapproved, or "" once the user's files have the approval.
func (a agent) unapproved() string {
	lacks := func(setting adapters.Setting) bool {
		return setting.Purpose != adapters.PurposeQuestion && !isPresent(setting)
	}
	if !slices.ContainsFunc(a.approval, lacks) || slices.ContainsFunc(a.retired, isPresent) {
		return ""
	}
	return a.Unapproved
}

// isPresent reports whether a setting's file has it, exactly.
func isPresent(setting adapters.Setting) bool {
	now, err := readContent(setting.File)
	if err != nil {
		return false
	}
	with, err := addSetting(now.text, setting)
	return err == nil && with == now.text
}

// added returns what approved has and plain lacks. Of a server's entry, that is only the members that differ.
func added(plain, approved []adapters.Setting) (more []adapters.Setting) {
	for _, setting := range approved {
		i := slices.IndexFunc(plain, func(other adapters.Setting) bool { return isSameIn(setting, other) })
		members, isEntry := setting.Value.(map[string]any)
		switch {
		case i < 0:
			more = append(more, setting)
		case isEntry && setting.Purpose == adapters.PurposeServer:
			differing := map[string]any{}
			for name, value := range members {
				if !reflect.DeepEqual(value, plain[i].Value.(map[string]any)[name]) {
					differing[name] = value
				}
			}
			if setting.Value, setting.Defaults = differing, nil; len(differing) > 0 {
				more = append(more, setting)
			}
		}
	}
	return more
}

// retiredApprovals returns the recorded approvals that are no longer declared. It keeps to the files
// that still are, since the others may belong to a second account of the same agent.
func retiredApprovals(recorded, declared []adapters.Setting) []adapters.Setting {
	return model.Filter(recorded, func(old adapters.Setting) bool {
		return old.Purpose == adapters.PurposeApproval &&
			slices.ContainsFunc(declared, func(s adapters.Setting) bool { return s.File == old.File }) &&
			!slices.ContainsFunc(declared, func(s adapters.Setting) bool { return isSameIn(s, old) })
	})
}

func isSameIn(a, b adapters.Setting) bool { return a.File == b.File && sameSetting(a, b) }
