package codex

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"agentsync/adapters/internal/recorded"
	"agentsync/internal/model"
)

// patchApplied is in the output of every patch that succeeded.
const patchApplied = "Success. Updated the following files"

func (s step) addEdits(callID string, edits []model.Edit) {
	for _, edit := range edits {
		edit.CallID = callID
		s.add(model.Entry{Kind: model.EntryEdit, Edit: &edit})
	}
}

// changedFiles reads the changes of an edit event, sorted by path.
func changedFiles(changes gjson.Result, cwd string) []model.Edit {
	var edits []model.Edit
	changes.ForEach(func(file, change gjson.Result) bool {
		edit := model.Edit{Path: recorded.Path(cwd, file.Str), Op: model.OpModify}
		if edit.Path == "" {
			return true
		}
		switch change.Get("type").Str {
		case "add":
			edit.Op, edit.After = model.OpCreate, new(change.Get("content").Str)
		case "delete":
			edit.Op = model.OpDelete
			if content := change.Get("content"); content.Exists() {
				edit.Before = new(content.Str)
			}
		default:
			edit.Patches = recorded.UnifiedDiff(change.Get("unified_diff").Str)
			if to := recorded.Path(cwd, change.Get("move_path").Str); to != "" && to != edit.Path {
				edit.Op, edit.From, edit.Path = model.OpRename, edit.Path, to
			}
		}
		edits = append(edits, edit)
		return true
	})
	slices.SortFunc(edits, func(a, b model.Edit) int { return cmp.Compare(a.Path, b.Path) })
	return edits
}

// proposedEdits reads a patch, bare or in one of the shell commands that Codex
// takes over: `apply_patch <<END`, also after `cd dir &&`.
func proposedEdits(text, cwd string) []model.Edit {
	command, _, _ := strings.Cut(text, "*** Begin Patch")
	command = strings.TrimSpace(command)
	if rest, ok := strings.CutPrefix(command, "cd "); ok {
		var dir string
		dir, command, _ = strings.Cut(rest, "&&")
		cwd = recorded.Path(cwd, strings.Trim(dir, ` '"`))
	}
	if command = strings.TrimSpace(command); command != "" && !strings.HasPrefix(command, "apply_patch") {
		return nil
	}
	return recorded.PatchEnvelope(text, cwd)
}
