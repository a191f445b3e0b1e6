package install

import (
	"errors"
	"fmt"
	"slices"

	"agentsync/adapters"
	"agentsync/internal/model"
	"agentsync/internal/safewrite"
)

// owned is a setting, and the agent that needs it.
type owned struct {
	Agent string `json:"agent"`
	adapters.Setting
}

// file is all that is to be done to one file. Agents may share one, by name or
// through a link.
type file struct {
	path     string // as the first agent names it
	resolved string
	settings []owned
	retired  []adapters.Setting
}

// content is a file's text, or its absence.
type content struct {
	text   string
	exists bool
}

// plan is a file's next content, and what the journal is to say of it then.
type plan struct {
	content
	entry entry
	notes []string
}

func filesOf(agents []agent) []*file {
	var files []*file
	for _, a := range agents {
		for _, setting := range a.Settings {
			resolved := safewrite.Resolve(setting.File)
			i := slices.IndexFunc(files, func(f *file) bool { return f.resolved == resolved })
			if i < 0 {
				i, files = len(files), append(files, &file{path: setting.File, resolved: resolved})
			}
			files[i].settings = append(files[i].settings, owned{Agent: a.Name, Setting: setting})
		}
		for _, f := range files {
			f.retired = append(f.retired, model.Filter(a.retired, func(old adapters.Setting) bool { return safewrite.Resolve(old.File) == f.resolved })...)
		}
	}
	return files
}

func (f *file) install(now content, known entry) (plan, error) {
	original, err := f.original(now, known)
	if err != nil {
		return plan{}, err
	}
	next := plan{content: content{text: now.text, exists: true}, entry: known}
	next.entry.Settings = slices.DeleteFunc(slices.Clone(known.Settings), f.supersedes)
	for _, old := range known.Settings {
		if f.supersedes(old) && !slices.ContainsFunc(f.settings, old.isSame) && !slices.ContainsFunc(known.Former, old.is) {
			if next.text, err = removeSetting(next.text, old.Setting, known.kept(old)); err != nil {
				return plan{}, err
			}
		}
	}
	for _, setting := range f.settings {
		next.text, err = addSetting(next.text, setting.Setting)
		switch {
		case errors.Is(err, errTaken):
			if isSigned(setting.Setting) {
				next.notes = append(next.notes, fmt.Sprintf("your own %s was kept", setting.Purpose))
			} else if setting.Purpose == adapters.PurposeQuestion {
				next.notes = append(next.notes, "your own rule for "+setting.Key[len(setting.Key)-1]+" was kept")
			}
		case err != nil:
			return plan{}, err
		default:
			next.entry.Settings = append(next.entry.Settings, setting)
		}
	}
	return next, next.entry.remember(original, next.text)
}

// original works out what an uninstall should come back to.
func (f *file) original(now content, known entry) (content, error) {
	if len(known.Settings) > 0 {
		return known.undo(now, known.Settings)
	}
	// There may be an install that this machine has no record of.
	signed := slices.DeleteFunc(slices.Clone(f.settings), func(o owned) bool { return !isSigned(o.Setting) })
	stripped, err := known.undo(now, signed)
	if err != nil || stripped == now {
		return now, err
	}
	return known.undo(now, f.settings)
}

// supersedes reports whether this install speaks for an earlier setting's purpose, or retires it.
func (f *file) supersedes(old owned) bool {
	return slices.ContainsFunc(f.settings, func(o owned) bool { return o.Agent == old.Agent && o.Purpose == old.Purpose }) ||
		slices.ContainsFunc(f.retired, old.is)
}

func (o owned) is(setting adapters.Setting) bool { return sameSetting(o.Setting, setting) }

func (o owned) isSame(other owned) bool { return o.is(other.Setting) }

func (f *file) uninstall(now content, known entry) (plan, error) {
	next := plan{entry: known}
	next.entry.Settings = slices.DeleteFunc(slices.Clone(known.Settings), f.supersedes)
	// Agents that share a rules file share its one block.
	unwanted := slices.DeleteFunc(slices.Clone(f.settings), func(o owned) bool {
		byHand := len(known.Settings) > 0 && !isSigned(o.Setting) && !slices.ContainsFunc(known.Settings, o.isSame)
		return byHand || slices.ContainsFunc(next.entry.Settings, o.isSame)
	})
	var err error
	next.content, err = known.undo(now, unwanted)
	if err != nil && len(known.Settings) == 0 && !mentionsUs(now.text) {
		return plan{content: now}, nil // a broken file that we never touched
	}
	return next, err
}
