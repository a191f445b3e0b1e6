package cline

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"agentsync/adapters/internal/recorded"
	"agentsync/internal/model"
)

// call is one use of a tool, with its arguments as JSON or as tags in a reply.
type call struct {
	id, tool string
	input    gjson.Result
	tags     string
}

// callInText finds the first call in a reply from before tools were native.
func callInText(text string) (before string, found call, ok bool) {
	const tools = `write_to_file replace_in_file apply_diff apply_patch insert_content search_and_replace execute_command
		read_file search_files list_files list_code_definition_names browser_action web_fetch use_mcp_tool
		access_mcp_resource new_task switch_mode update_todo_list summarize_task condense attempt_completion
		ask_followup_question plan_mode_respond`
	before = text
	for tool := range strings.FieldsSeq(tools) {
		if at := strings.Index(before, "<"+tool+">"); at >= 0 {
			before, found, ok = text[:at], call{tool: tool, tags: text[at:]}, true
		}
	}
	if end := strings.Index(found.tags, "</"+found.tool+">"); end >= 0 {
		found.tags = found.tags[:end]
	}
	return before, found, ok
}

// arg returns the first of the named arguments that is not empty.
func (c call) arg(names ...string) string {
	for _, name := range names {
		value, closed := recorded.Element(c.tags, name)
		if !closed {
			value = c.input.Get(name).Str
		}
		if value != "" {
			return value
		}
	}
	return ""
}

func (c call) path() string { return strings.TrimSpace(c.arg("path", "absolutePath", "file_path")) }

// lastWord is what a tool that hands the turn back says to the person.
func (c call) lastWord() string {
	switch c.tool {
	case "attempt_completion", "plan_mode_respond", "ask_followup_question", "ask_question", "submit_and_exit":
		return c.arg("result", "response", "question", "summary")
	}
	return ""
}

func (c call) summary() string {
	if c.tool != "summarize_task" && c.tool != "condense" {
		return ""
	}
	return strings.TrimSpace(c.arg("context"))
}

// todos reads the checklist that any call may carry.
func (c call) todos() []model.Todo {
	var todos []model.Todo
	for line := range strings.Lines(c.arg("task_progress", "todos")) {
		box, text, ok := strings.Cut(strings.TrimLeft(line, " \t-*"), "] ")
		if ok && len(box) == 2 && box[0] == '[' {
			todos = append(todos, model.Todo{Text: strings.TrimSpace(text), Done: strings.EqualFold(box, "[x")})
		}
	}
	return todos
}

// listed returns the first of the named arguments as a list, which it need not be.
func (c call) listed(names ...string) []gjson.Result {
	for _, name := range names {
		if value := c.input.Get(name); value.Exists() {
			return value.Array()
		}
	}
	return c.input.Array()
}

func (c call) commands() []model.Command {
	switch c.tool {
	case "execute_command":
		return []model.Command{{CallID: cmp.Or(c.id, c.tool), Line: strings.TrimSpace(c.arg("command")), Cwd: c.arg("cwd")}}
	case "run_commands":
		var commands []model.Command
		for i, command := range c.listed("commands") {
			line := cmp.Or(command.Str, command.Get("command").Str, command.Get("cmd").Str)
			for _, argument := range command.Get("args").Array() {
				line += " " + argument.Str
			}
			commands = append(commands, model.Command{CallID: c.id + "/" + strconv.Itoa(i), Line: line})
		}
		return commands
	}
	return nil
}

func (c call) edits(dir string) []model.Edit {
	edit := model.Edit{Path: c.path(), Op: model.OpModify}
	switch before, after := c.arg("old_text", "old_string", "search"), c.arg("new_text", "new_string", "replace"); c.tool {
	case "apply_patch":
		return recorded.PatchEnvelope(cmp.Or(c.arg("input", "patch"), c.input.Str), dir)
	case "write_to_file":
		edit.After = new(c.arg("content"))
		if c.tags != "" {
			edit.After = new(strings.TrimPrefix(*edit.After, "\n"))
		}
	case "replace_in_file", "apply_diff":
		edit.Patches = searchAndReplace(c.arg("diff"))
	case "editor", "edit", "edit_file", "search_replace", "search_and_replace", "insert_content":
		switch line := int(c.input.Get("insert_line").Int()); {
		case before != "" || line > 0:
			edit.Patches = []model.Patch{{Line: max(0, line), Old: before, New: after, All: c.input.Get("replace_all").Bool()}}
		case after != "":
			edit.Op, edit.After = model.OpCreate, &after
		}
	default:
		return nil
	}
	return []model.Edit{edit}
}

// searchAndReplace reads blocks of "------- SEARCH", "=======" and "+++++++ REPLACE", in each dialect.
func searchAndReplace(diff string) []model.Patch {
	var (
		patches []model.Patch
		before  *string
		text    strings.Builder
		open    bool
	)
	for line := range strings.Lines(diff) {
		switch fence := strings.TrimSpace(line); {
		case fence != "SEARCH" && strings.Trim(fence, "<->") == " SEARCH":
			open, before = true, nil
			text.Reset()
		case !open:
		case before == nil && text.Len() == 0 && (fence == "-------" || strings.HasPrefix(fence, ":start_line:")):
		case before == nil && len(fence) >= 3 && strings.Trim(fence, "=") == "":
			before = new(text.String())
			text.Reset()
		case before != nil && strings.Trim(fence, "+>") == " REPLACE":
			patches, open = append(patches, model.Patch{Old: *before, New: text.String()}), false
		default:
			text.WriteString(line)
		}
	}
	return patches
}

// finish adds what a call did, going by its result.
func (c call) finish(b *recorded.Builder, result string, isError bool) {
	// What follows the verdict is the file or the output, and can say anything.
	verdict, _, _ := strings.Cut(result, "<final_file_content")
	verdict = verdict[:min(len(verdict), 600)]
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(verdict, phrase) })
	}
	isNative := c.tool == "editor" || c.tool == "read_files" || c.tool == "run_commands"
	failed := isError || says(`"success":false`, `"success": false`, `"status":"denied"`, `"status":"error"`) ||
		!isNative &&
			says(
				"The user denied this operation",
				"The tool execution failed",
				"Skipping tool",
				"was interrupted",
				"was not executed",
				"was not used",
			)
	c.finishCommands(b, result, isError)
	if failed {
		return
	}
	if c.tool == "read_file" || c.tool == "read_files" {
		for _, file := range c.listed("files", "file_paths", "paths") {
			b.Read(cmp.Or(file.Str, file.Get("path").Str))
		}
		if c.tags != "" {
			b.Read(c.path())
		}
	}
	if isNative || says("uccessfully", "operation", `"success":true`) || strings.Contains(result, "successfully saved to") {
		edits := c.edits(b.Dir)
		if len(edits) == 1 && says(`"operation":"created"`, "<operation>created") {
			edits[0].Op = model.OpCreate
		}
		b.Edits(c.id, edits...)
	}
}
