package recorded

import (
	"strings"

	"agentsync/internal/model"
)

// PatchEnvelope returns the edits that an apply_patch text asks for, with paths
// resolved against dir. The text may be a shell command that holds the patch.
func PatchEnvelope(text, dir string) []model.Edit {
	_, body, _ := strings.Cut(text, "*** Begin Patch")
	var (
		edits   []model.Edit
		current *section
	)
	for line := range strings.Lines(body) {
		header, isHeader := strings.CutPrefix(strings.TrimRight(line, " \t\r\n"), "*** ")
		if !isHeader {
			current.add(line)
			continue
		}
		if strings.HasPrefix(header, "End Patch") {
			break
		}
		verb, name, _ := strings.Cut(header, ":")
		path := Path(dir, strings.TrimSpace(name))
		if op := operations[verb]; op != "" {
			edits = current.appendTo(edits)
			current = &section{edit: model.Edit{Path: path, Op: op}}
		} else if verb == "Move to" {
			current.moveTo(path)
		}
	}
	return current.appendTo(edits)
}

var operations = map[string]model.Op{
	"Add File":    model.OpCreate,
	"Update File": model.OpModify,
	"Delete File": model.OpDelete,
}

// section is one file's part of an envelope. It is nil before the first.
type section struct {
	edit model.Edit
	hunk hunk
}

func (s *section) add(line string) {
	switch {
	case s == nil:
	case strings.HasPrefix(line, "@@"):
		s.edit.Patches = s.hunk.appendTo(s.edit.Patches)
		s.hunk = hunk{}
	default:
		s.hunk.add(line)
	}
}

func (s *section) moveTo(path string) {
	if s != nil && s.edit.Path != "" && s.edit.Path != path {
		s.edit.Op, s.edit.From, s.edit.Path = model.OpRename, s.edit.Path, path
	}
}

func (s *section) appendTo(edits []model.Edit) []model.Edit {
	if s == nil || s.edit.Path == "" {
		return edits
	}
	if s.edit.Op == model.OpCreate {
		s.edit.After = new(strings.Join(s.hunk.after, ""))
	} else {
		s.edit.Patches = s.hunk.appendTo(s.edit.Patches)
	}
	return append(edits, s.edit)
}
