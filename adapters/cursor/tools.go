package cursor

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"agentsync/adapters/internal/recorded"
	"agentsync/internal/model"
)

// call is a use of a tool, in any of the stores or in a hook.
type call struct {
	id, tool string
	args     gjson.Result
	params   gjson.Result // the editor's reading of args
}

// text returns the first of the fields that the call has.
func (c call) text(fields ...string) string {
	for _, field := range fields {
		if text := cmp.Or(c.params.Get(field).Str, c.args.Get(field).Str); text != "" {
			return text
		}
	}
	return ""
}

func (c call) path() string {
	return c.text("relativeWorkspacePath", "file_path", "path", "target_file", "targetFile", "target_notebook")
}

func (c call) isShell() bool {
	return slices.Contains([]string{"Shell", "Bash", "run_terminal_cmd", "run_terminal_command_v2"}, c.tool)
}

func (c call) isRead() bool {
	return slices.Contains([]string{"Read", "ReadFile", "read_file", "read_file_v2"}, c.tool)
}

func (c call) isSearch() bool {
	return slices.Contains([]string{"Grep", "grep", "grep_search", "ripgrep_raw_search"}, c.tool)
}

func (c call) command() model.Command {
	return model.Command{
		CallID: c.id, Line: c.text("command"), Cwd: c.text("working_directory", "cwd"),
		Background: c.args.Get("is_background").Bool() || c.params.Get("isBackground").Bool(),
	}
}

// edits returns what the call asks for.
func (c call) edits(dir string) []model.Edit {
	edit := model.Edit{Path: c.path(), Op: model.OpModify}
	switch c.tool {
	case "Write", "write":
		edit.Op = model.OpCreate
		if content := c.args.Get("[contents,content].0"); content.Exists() {
			edit.After = &content.Str
		}
	case "StrReplace", "MultiStrReplace", "Edit", "MultiEdit", "EditNotebook", "search_replace", "edit_notebook":
		for _, item := range append(c.args.Get("edits").Array(), c.args) {
			if old := item.Get("old_string"); old.Exists() {
				edit.Patches = append(edit.Patches, model.Patch{Old: old.Str, New: item.Get("new_string").Str, All: item.Get("replace_all").Bool()})
			}
		}
	case "ApplyPatch", "apply_patch":
		if edits := recorded.PatchEnvelope(cmp.Or(c.args.Str, c.text("patch", "input")), dir); len(edits) > 0 {
			return recorded.ResolveEdits(dir, c.id, edits...)
		}
	case "Delete", "delete_file":
		edit.Op = model.OpDelete
	case "edit_file", "edit_file_v2", "reapply":
		// Only the result says what changed.
	default:
		return nil
	}
	return recorded.ResolveEdits(dir, c.id, edit)
}

// addDone adds a call that is not known to have failed.
func (c call) addDone(b *recorded.Builder) {
	switch {
	case c.isShell():
		b.Command(c.command())
	case c.isRead():
		b.Read(c.path())
	case c.isSearch():
		b.Search(c.text("pattern", "query"), c.text("path"))
	default:
		b.Edits(c.id, c.edits(b.Dir)...)
	}
}

func editorCall(data map[string]gjson.Result) call {
	return call{id: data["toolCallId"].Str, tool: data["name"].Str, args: embedded(data["rawArgs"]), params: embedded(data["params"])}
}

// addEditorCall adds a bubble's toolFormerData.
func addEditorCall(b *recorded.Builder, data map[string]gjson.Result, file func(key string) *string) {
	c, status, result := editorCall(data), data["status"].Str, embedded(data["result"])
	switch {
	case c.tool == "" || data["userDecision"].Str == "rejected" || result.Get("rejected").Bool():
	case c.isShell():
		command := c.command()
		command.Running = status == "running" || status == "loading"
		command.Failed, command.Output = status == "error", result.Get("output").Str
		command.Aborted = status == "cancelled" || strings.HasSuffix(result.Get("endedReason").Str, "_ABORTED")
		if command.Background = command.Background || result.Get("isRunningInBackground").Bool(); !command.Background {
			command = recorded.Exited(command, result.Get("[exitCodeV2,exitCode].0").Raw)
		}
		b.Command(command)
	case status != "completed" || result.Get("applyFailed").Bool():
	case c.isRead() || c.isSearch():
		c.addDone(b)
	default:
		edits := c.edits(b.Dir)
		if len(edits) == 1 && edits[0].Op != model.OpDelete {
			addResult(&edits[0], result, file)
		}
		b.Edits(c.id, edits...)
	}
	addSeen(b, result)
}

// addResult completes an edit from what the editor says that it did.
func addResult(edit *model.Edit, result gjson.Result, file func(key string) *string) {
	edit.Before = file(result.Get("beforeContentId").Str)
	edit.After = cmp.Or(file(result.Get("afterContentId").Str), edit.After)
	var patches []model.Patch
	for _, chunk := range result.Get("diff.chunks").Array() {
		patches = append(patches, chunkPatches(chunk)...)
	}
	if len(edit.Patches) == 0 && edit.After == nil {
		edit.Patches = patches
	}
	replaced := edit.Before != nil && *edit.Before != "" || slices.ContainsFunc(patches, func(p model.Patch) bool { return p.Old != "" })
	switch {
	case replaced && edit.Op == model.OpCreate:
		edit.Op = model.OpModify
	case !replaced && edit.Op == model.OpModify && edit.After != nil && result.Get("beforeContentId").Str == "":
		edit.Op = model.OpCreate
	}
}

var (
	unspacedSign = regexp.MustCompile(`(?m)^[-+ ][^ \n]`)
	spacedSign   = regexp.MustCompile(`(?m)^([-+ ]) `)
)

// chunkPatches reads a hunk with no header, whose signs may each be followed by a space.
func chunkPatches(chunk gjson.Result) []model.Patch {
	diff := strings.TrimSuffix(chunk.Get("diffString").Str, "\n") + "\n"
	if !unspacedSign.MatchString(diff) {
		diff = spacedSign.ReplaceAllString(diff, "$1")
	}
	return recorded.UnifiedDiff("@@ -" + chunk.Get("oldStart").Raw + " @@\n" + diff)
}

// addSeen looks for agentsync's words in a result of any shape.
func addSeen(b *recorded.Builder, value gjson.Result) {
	if !strings.Contains(value.Raw, model.Marker) {
		return
	}
	if value = embedded(value); value.Type == gjson.String {
		b.Seen(value.Str)
		return
	}
	for _, inner := range value.ForEach {
		if len(inner.Raw) < len(value.Raw) {
			addSeen(b, inner)
		}
	}
}

// absolutePath returns a file that the call names in full, or "".
func (c call) absolutePath() string {
	if edits := c.edits(""); len(edits) > 0 {
		return edits[0].Path
	}
	if c.isRead() {
		return recorded.Path("", c.path())
	}
	return ""
}

func todo(item gjson.Result) model.Todo {
	status := item.Get("status").Str
	return model.Todo{Text: item.Get("content").Str, Done: status == "completed" || status == "cancelled"}
}
