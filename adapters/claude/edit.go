package claude

import (
	"cmp"
	"strings"

	"agentsync/adapters/internal/recorded"
	"agentsync/adapters/internal/storefile"
	"agentsync/internal/model"
)

// proposedEdit reads the input of an edit tool, from a transcript or a hook.
// Only the result can say whether a Write created its file.
func proposedEdit(tool string, input storefile.Value, cwd string) (model.Edit, bool) {
	edit := model.Edit{Op: model.OpModify}
	switch tool {
	case "Edit":
		edit.Patches = []model.Patch{replacement(input)}
	case "MultiEdit":
		for item := range input.Get("edits").Items() {
			edit.Patches = append(edit.Patches, replacement(item))
		}
	case "Write":
		edit.After = new(input.Get("content").Str())
	case "NotebookEdit":
	default:
		return model.Edit{}, false
	}
	if len(edit.Patches) == 1 && edit.Patches[0].Old == "" {
		edit = model.Edit{Op: model.OpCreate, After: new(edit.Patches[0].New)}
	}
	edit.Path = recorded.Path(cwd, cmp.Or(input.Get("file_path").Str(), input.Get("notebook_path").Str()))
	return edit, edit.Path != ""
}

func replacement(input storefile.Value) model.Patch {
	return model.Patch{Old: input.Get("old_string").Str(), New: input.Get("new_string").Str(), All: input.Get("replace_all").Bool()}
}

// completeEdit adds what a successful result knows. Its structuredPatch is not
// used, because it shows tabs as spaces.
func completeEdit(edit *model.Edit, result storefile.Value) {
	for key, value := range result.Members() {
		if !value.IsString() {
			continue
		}
		switch string(key) {
		case "type":
			if value.Is("create") {
				edit.Op = model.OpCreate
			}
		case "originalFile", "originalFileContents", "original_file":
			edit.Before = new(value.Str())
		case "content", "updated_file":
			edit.After = new(value.Str())
		case "newString": // the person may have changed the proposal
			if len(edit.Patches) == 1 {
				edit.Patches[0].New = value.Str()
			}
		}
	}
	if edit.Op == model.OpCreate {
		edit.Before = nil
	}
	if edit.Before != nil && len(edit.Patches) > 0 {
		replay(edit)
	}
}

// replay works out the patches' lines and the new text. If a patch does not
// fit, the recorded original was cut short or normalised, and is dropped.
func replay(edit *model.Edit) {
	text := *edit.Before
	for i, patch := range edit.Patches {
		if patch.Old == "" || !strings.Contains(text, patch.Old) {
			edit.Before = nil
			return
		}
		if above, _, found := strings.Cut(*edit.Before, patch.Old); found {
			edit.Patches[i].Line = strings.Count(above, "\n") + 1
		}
		if patch.All {
			text = strings.ReplaceAll(text, patch.Old, patch.New)
		} else {
			text = strings.Replace(text, patch.Old, patch.New, 1)
		}
	}
	edit.After = &text
}
