package vscode

import (
	"cmp"

	"github.com/tidwall/gjson"

	"agentsync/adapters/copilot"
	"agentsync/adapters/internal/recorded"
	"agentsync/internal/model"
)

// interpret reads a call by the name that the model knows the tool by.
func interpret(tool string, args gjson.Result, dir string) copilot.Action {
	var action copilot.Action
	switch path := args.Get("filePath").Str; tool {
	case "run_in_terminal":
		action.Command = args.Get("command").Str
	case "read_file":
		action.Read = path
	case "create_file":
		action.Edits = []model.Edit{{Path: path, Op: model.OpCreate, After: new(args.Get("content").Str)}}
	case "insert_edit_into_file", "edit_notebook_file": // another model works out the change
		action.Edits = []model.Edit{{Path: path, Op: model.OpModify}}
	case "replace_string_in_file":
		action.Edits = replacements([]gjson.Result{args})
	case "multi_replace_string_in_file":
		action.Edits = replacements(args.Get("replacements").Array())
	case "apply_patch":
		action.Edits = recorded.PatchEnvelope(cmp.Or(args.Get("input").Str, args.Str), dir)
	case "manage_todo_list":
		if list := args.Get("todoList"); list.IsArray() {
			action.Todos = todos(list)
		}
	}
	return action
}

// replacements gives one edit for each file.
func replacements(list []gjson.Result) []model.Edit {
	var edits []model.Edit
	index := map[string]int{}
	for _, replacement := range list {
		path := replacement.Get("filePath").Str
		if _, known := index[path]; !known {
			index[path] = len(edits)
			edits = append(edits, model.Edit{Path: path, Op: model.OpModify})
		}
		edit := &edits[index[path]]
		edit.Patches = append(edit.Patches, model.Patch{Old: replacement.Get("oldString").Str, New: replacement.Get("newString").Str})
	}
	return edits
}

func todos(list gjson.Result) []model.Todo {
	return model.NonNil(model.Map(list.Array(), func(item gjson.Result) model.Todo {
		return model.Todo{Text: item.Get("title").Str, Done: item.Get("status").Str == "completed"}
	}))
}
