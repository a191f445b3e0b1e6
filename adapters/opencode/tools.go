package opencode

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"agentsync/adapters/internal/recorded"
	"agentsync/internal/model"
)

const shellTool = "bash"

// toolCall is a use of a tool, in either version's tables.
type toolCall struct {
	began            time.Time
	tool, id, status string
	input, metadata  gjson.Result
	output           string // or its error
}

func addToolPart(b *recorded.Builder, part gjson.Result, byPerson bool) {
	state := part.Get("state")
	b.Time = cmp.Or(recorded.Millis(state.Get("time.end").Int()), recorded.Millis(state.Get("time.start").Int()), b.Time)
	toolCall{
		tool: part.Get("tool").Str, id: part.Get("callID").Str, status: state.Get("status").Str,
		began: recorded.Millis(state.Get("time.start").Int()),
		input: state.Get("input"), metadata: state.Get("metadata"), output: cmp.Or(state.Get("output").Str, state.Get("error").Str),
	}.add(b, byPerson)
}

// add takes answers and refusals only in a thread that the person sees.
func (c toolCall) add(b *recorded.Builder, byPerson bool) {
	switch {
	case c.status == "pending" || c.status == "streaming":
	case c.tool == shellTool || c.tool == "shell":
		b.Command(recorded.Exited(model.Command{
			CallID: c.id, Line: c.input.Get("command").Str, Cwd: c.input.Get("workdir").Str, Output: c.output,
			Began: c.began, Running: c.status == "running", Failed: c.status == "error", Aborted: wasAborted(c.output),
		}, c.metadata.Get("exit").Raw))
	case c.status != "completed":
	case c.tool == "read":
		b.Read(pathIn(c.input))
	case c.tool == "grep":
		b.Search(c.input.Get("pattern").Str, c.input.Get("path").Str)
	case c.tool == "question" && byPerson:
		for i, question := range c.input.Get("questions").Array() {
			chosen := recorded.Strings(c.metadata.Get("answers." + strconv.Itoa(i)).Array())
			b.Answer(question.Get("question").Str, strings.Join(chosen, "\n"))
		}
	default:
		edits := toolEdits(b.Dir, c.tool, c.input, c.metadata.Get("exists").Bool() || c.metadata.Get("existed").Bool())
		b.Edits(c.id, withWholeFiles(edits, c.metadata)...)
	}
	if c.status == "error" && byPerson {
		b.Refusal(cmp.Or(c.input.Get("command").Str, strings.TrimSpace(c.tool+" "+recorded.Base(pathIn(c.input)))), c.output)
	}
	b.Seen(c.output)
}

// wasAborted reads the note that ends the output of a command that the person interrupted. Its call counts as completed.
func wasAborted(output string) bool {
	_, after, found := strings.Cut(output[max(0, len(output)-100):], "\nUser aborted the command\n</")
	return found && strings.HasSuffix(strings.TrimSpace(after), "metadata>")
}

func pathIn(input gjson.Result) string {
	return cmp.Or(input.Get("filePath").Str, input.Get("path").Str)
}

// toolEdits reads a call's input. The diffs in its metadata are of no use, as
// OpenCode strips their common indentation for display.
func toolEdits(dir, tool string, input gjson.Result, existed bool) []model.Edit {
	edit := model.Edit{Path: pathIn(input), Op: model.OpModify}
	switch tool {
	case "apply_patch", "patch":
		return recorded.PatchEnvelope(input.Get("patchText").Str, dir)
	case "write":
		edit.After = new(input.Get("content").Str)
		if !existed {
			edit.Op = model.OpCreate
		}
	case "edit":
		if input.Get("oldString").Str == "" {
			edit.Op, edit.After = model.OpCreate, new(input.Get("newString").Str)
		} else {
			edit.Patches = []model.Patch{replacement(input)}
		}
	case "multiedit":
		edit.Patches = model.Map(input.Get("edits").Array(), replacement)
	default:
		return nil
	}
	return recorded.ResolveEdits(dir, "", edit)
}

func replacement(input gjson.Result) model.Patch {
	return model.Patch{Old: input.Get("oldString").Str, New: input.Get("newString").Str, All: input.Get("replaceAll").Bool()}
}

// withWholeFiles adds the texts that versions before 1.2 kept in the metadata.
func withWholeFiles(edits []model.Edit, metadata gjson.Result) []model.Edit {
	files := append(metadata.Get("files").Array(), metadata.Get("filediff"))
	for i, edit := range edits {
		for _, file := range files {
			before, after := file.Get("before"), file.Get("after")
			path := cmp.Or(file.Get("filePath").Str, file.Get("file").Str)
			if path != cmp.Or(edit.From, edit.Path) || !before.Exists() || !after.Exists() {
				continue
			}
			if edit.Op != model.OpCreate {
				edits[i].Before = &before.Str
			}
			if edit.Op != model.OpDelete {
				edits[i].After = &after.Str
			}
		}
	}
	return edits
}
