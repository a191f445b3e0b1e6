package gemini

import (
	"cmp"
	"errors"
	"io/fs"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"agentsync/adapters/internal/recorded"
	"agentsync/internal/model"
	"agentsync/internal/readonly"
)

// ShellTool is the tool that runs a command line.
const ShellTool = "run_shell_command"

// PartTexts lists the texts of content, which is a string or a list of parts,
// without the model's thoughts.
func PartTexts(content gjson.Result) []string {
	var texts []string
	for _, part := range content.Array() {
		if part.Type == gjson.String {
			texts = append(texts, part.Str)
		} else if text := part.Get("text").Str; text != "" && !part.Get("thought").Bool() {
			texts = append(texts, text)
		}
	}
	return texts
}

// TypedText joins the texts of a prompt, and cuts off the files that it mentions.
func TypedText(content gjson.Result) string {
	typed, _, _ := strings.Cut(strings.Join(PartTexts(content), "\n"), "--- Content from referenced files ---")
	return typed
}

// PartImages decodes the pictures among the parts.
func PartImages(content gjson.Result) []model.Image {
	return model.FilterMap(content.Get("#.inlineData").Array(), func(data gjson.Result) (model.Image, bool) {
		image, ok := recorded.Image(data.Get("mimeType").Str, data.Get("data").Str)
		return image, ok && strings.HasPrefix(image.MediaType, "image/")
	})
}

// Todos reads a plan. A cancelled item is no longer part of it.
func Todos(list gjson.Result) []model.Todo {
	todos := []model.Todo{}
	for _, item := range list.Array() {
		text, status := cmp.Or(item.Get("description").Str, item.Get("content").Str), item.Get("status").Str
		if text != "" && status != "cancelled" {
			todos = append(todos, model.Todo{Text: text, Done: status == "completed"})
		}
	}
	return todos
}

// Call is one use of a tool.
type Call struct {
	ID, Name string
	Args     gjson.Result
	// The rest is known once the tool has run.
	Failed  bool
	Aborted bool         // it failed because it was refused or cancelled
	Output  string       // what the model was told
	Display gjson.Result // what the person was shown
}

// Command is the line that a shell call runs, and "" for any other tool.
func (c Call) Command() string {
	if c.Name != ShellTool {
		return ""
	}
	return c.Args.Get("command").Str
}

func (c Call) shell() model.Command {
	return model.Command{CallID: c.ID, Line: c.Command(), Cwd: cmp.Or(c.Args.Get("dir_path").Str, c.Args.Get("directory").Str)}
}

// Start adds what is known of a call that has not finished.
func (c Call) Start(b *recorded.Builder) { b.Running(c.shell()) }

// Finish adds what a call did, and keeps the jobs up to date.
func (c Call) Finish(b *recorded.Builder, jobs *recorded.Jobs) {
	switch c.Name {
	case ShellTool:
		b.Command(c.finishedCommand(jobs))
	case "list_background_processes":
		finishJobs(b, jobs, c.Output)
	}
	if !c.Failed {
		b.Edits(c.ID, c.Edits()...)
		c.addFindings(b)
	}
	verdict, _, _ := strings.Cut(c.Output, "\n\nThe plan is stored at: ")
	b.Refusal(cmp.Or(c.Command(), c.Name), verdict)
	b.Seen(c.Output)
}

// addFindings adds what a call that succeeded read, looked for, or learned from the person.
func (c Call) addFindings(b *recorded.Builder) {
	switch c.Name {
	case "read_file":
		b.Read(c.Path())
	case "grep_search", "search_file_content":
		b.Search(c.Args.Get("pattern").Str, c.Args.Get("[dir_path,path].0").Str)
	case "ask_user": // Gemini CLI numbers the answers
		for i, question := range c.Args.Get("questions").Array() {
			b.Answer(question.Get("question").Str, gjson.Get(c.Output, "answers."+strconv.Itoa(i)).Str)
		}
	case "ask_user_question": // Qwen Code puts each after its question's header
		questions := c.Args.Get("questions").Array()
		for i, question := range questions {
			_, answer, _ := strings.Cut(c.Output, "\n**"+question.Get("header").Str+"**: ")
			for _, later := range questions[i+1:] {
				answer, _, _ = strings.Cut(answer, "\n**"+later.Get("header").Str+"**: ")
			}
			b.Answer(question.Get("question").Str, answer)
		}
	case "exit_plan_mode":
		if strings.HasPrefix(c.Output, "User approved") {
			b.Plan(c.Args.Get("plan").Str)
		} else if file, approved := strings.CutPrefix(c.Display.Str, "Plan approved: "); approved {
			b.Plan("The plan is in the file " + file)
		}
	}
}

// Path is the file that a call is about, which may be relative.
func (c Call) Path() string {
	return cmp.Or(c.Display.Get("filePath").Str, c.Args.Get("file_path").Str, c.Args.Get("absolute_path").Str)
}

// Edits describes the change that a call makes, if its tool makes any.
func (c Call) Edits() []model.Edit {
	edit := model.Edit{Path: c.Path(), Op: model.OpModify}
	switch before, after := c.Args.Get("old_string").Str, c.Args.Get("new_string").Str; {
	case c.Name == "write_file":
		edit.After = new(c.Args.Get("content").Str)
	case c.Name != "replace" && c.Name != "edit":
		return nil
	case before == "":
		edit.Op, edit.After = model.OpCreate, &after
	default:
		all := c.Args.Get("allow_multiple").Bool() || c.Args.Get("replace_all").Bool() || c.Args.Get("expected_replacements").Int() > 1
		edit.Patches = []model.Patch{{Old: before, New: after, All: all}}
	}
	if c.Display.Get("isNewFile").Bool() || strings.HasPrefix(c.Output, "Successfully created") {
		edit.Op = model.OpCreate
	}
	// The display shows what was written, which the tool or the person may have corrected.
	if written := c.Display.Get("newContent"); written.Type == gjson.String && !c.Display.Get("truncatedForSession").Bool() {
		edit.After = new(written.Str)
		if edit.Op == model.OpModify {
			edit.Before = new(c.Display.Get("originalContent").Str)
		}
		if patches := recorded.UnifiedDiff(c.Display.Get("fileDiff").Str); patches != nil {
			edit.Patches = patches
		}
	}
	return []model.Edit{edit}
}

// Proposed is Edits for a call that is about to run in dir.
func (c Call) Proposed(dir string) []model.Edit {
	edits := recorded.ResolveEdits(dir, c.ID, c.Edits()...)
	for i, edit := range edits {
		if _, err := readonly.Stat(edit.Path); errors.Is(err, fs.ErrNotExist) && edit.After != nil {
			edits[i].Op = model.OpCreate
		}
	}
	return edits
}

// HookedCall reads the call in the payload of a tool's hook.
func HookedCall(id string, payload gjson.Result) Call {
	response := payload.Get("tool_response")
	return Call{
		ID: id, Name: payload.Get("tool_name").Str, Args: payload.Get("tool_input"),
		Failed:  payload.Get("error").Type != gjson.Null || response.Get("error").Type != gjson.Null,
		Output:  strings.Join(PartTexts(response.Get("llmContent")), "\n"),
		Display: response.Get("returnDisplay"),
	}
}

// ResponseText is the text of a function response.
func ResponseText(response gjson.Result) string {
	return cmp.Or(response.Get("response.output").Str, response.Get("response.error").Str)
}

// CommandDir is the folder that a shell call names, which may be relative.
func (c Call) CommandDir() string {
	if c.Name != ShellTool {
		return ""
	}
	return c.shell().Cwd
}
