package claude

import (
	"cmp"
	"strings"

	"agentsync/adapters/internal/recorded"
	"agentsync/internal/model"
)

func (s step) show(shown model.Shown) {
	shown.Time, shown.Dir = s.time, cmp.Or(s.cwd, s.Thread.Cwd)
	s.sink.Shown(s.thread.Session, shown)
}

// showBeside passes on a command that the person ran with `!`, its output, and what they selected in their editor.
func (s step) showBeside(text string) {
	if strings.HasPrefix(text, "<bash-") {
		command, _ := recorded.Element(text, "bash-input")
		s.show(model.Shown{Command: command, Output: text})
	} else if selection, has := recorded.Element(text, "ide_selection"); has {
		heading, _, _ := strings.Cut(strings.TrimSpace(selection), "\n")
		if _, file, named := strings.Cut(heading, " from "); named {
			s.show(model.Shown{Paths: []string{strings.TrimSuffix(file, ":")}})
		}
	}
}

// attachedPaths has, for each kind of attachment that gives the model files or folders, where it names them.
var attachedPaths = map[string]string{
	"environment":           "snapshot.additionalWorkingDirectories",
	"instructions":          `files.#(type=="Project")#.path`, // the person's own are meant for every project
	"nested_memory":         "path",
	"selected_lines_in_ide": "filename",
}
