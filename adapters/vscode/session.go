package vscode

import (
	"cmp"
	"maps"
	"path"
	"strings"

	"github.com/tidwall/gjson"

	"agentsync/adapters/copilot"
	"agentsync/adapters/internal/recorded"
	"agentsync/adapters/internal/storefile"
	"agentsync/internal/model"
)

func readSession(session gjson.Result, c *storefile.Conversation) {
	c.Thread.Title = session.Get("customTitle").Str
	c.Thread.Started = recorded.Millis(session.Get("creationDate").Int())
	c.Thread.Updated = recorded.Millis(session.Get("lastMessageDate").Int())
	for _, request := range session.Get("requests").Array() {
		r := round{thread: &c.Thread, Builder: recorded.Builder{Dir: c.Thread.Cwd}}
		r.read(request)
		c.Messages = append(c.Messages, r.List)
	}
	if len(c.Messages) == 1 && c.Messages[0] == nil {
		c.Problems = append(c.Problems, "holds a request, but not in a known form; the format may have changed")
	}
}

// round reads one request and its response.
type round struct {
	recorded.Builder
	thread *model.Thread
	reply  strings.Builder
	// asked has, by file, the edits that the model asked for. The response
	// says which files changed, but not what text was replaced.
	asked map[string][]model.Edit
}

func (r *round) read(request gjson.Result) {
	r.Time = recorded.Millis(request.Get("timestamp").Int())
	if !request.Get("confirmation").Exists() && !request.Get("isSystemInitiated").Bool() { // else nobody typed it
		r.Prompt(cmp.Or(request.Get("message.text").Str, request.Get("message").Str), images(request.Get("variableData.variables"))...)
	}
	parts, result := request.Get("response").Array(), request.Get("result")
	r.noteCalls(result.Get("metadata.toolCallRounds"), parts)
	for _, part := range parts {
		r.part(part)
	}
	r.flushReply()
	r.seenIn(result.Get("metadata"))
	r.thread.ContextUsed = cmp.Or(int(result.Get("usage.promptTokens").Int()), r.thread.ContextUsed)
	r.Time = cmp.Or(recorded.Millis(request.Get("modelState.completedAt").Int()), r.Time)
	if summary := result.Get("metadata.summary.text").Str; summary != "" {
		r.Compaction(summary)
	}
	if len(r.List) > 0 && (result.IsObject() || request.Get("isCanceled").Bool() || request.Get("modelState.completedAt").Exists()) {
		r.TurnEnd()
	}
}

func (r *round) noteCalls(rounds gjson.Result, parts []gjson.Result) {
	r.asked = map[string][]model.Edit{}
	for _, call := range rounds.Get("#.toolCalls|@flatten").Array() {
		action := interpret(call.Get("name").Str, copilot.Arguments(call.Get("arguments")), r.Dir)
		for _, edit := range recorded.ResolveEdits(r.Dir, "", action.Edits...) {
			r.asked[edit.Path] = append(r.asked[edit.Path], edit)
		}
	}
	made := map[string]int{}
	for _, part := range parts {
		if part.Get("kind").Str == "textEditGroup" {
			made[storefile.WorkspacePath(part.Get("uri"))]++
		}
	}
	// Where the counts differ some call failed, and nothing says which.
	maps.DeleteFunc(r.asked, func(file string, edits []model.Edit) bool { return len(edits) != made[file] })
}

func (r *round) part(part gjson.Result) {
	switch part.Get("kind").Str {
	case "", "markdownContent":
		text := cmp.Or(part.Get("value").Str, part.Get("content.value").Str, part.Str)
		if trimmed := strings.TrimSpace(text); trimmed == "" || strings.Trim(trimmed, "`") != "" { // else the fence around an edit
			r.reply.WriteString(text)
		}
	case "inlineReference":
		reference := part.Get("inlineReference")
		file := path.Base(cmp.Or(reference.Get("path").Str, reference.Get("uri.path").Str))
		r.reply.WriteString("`" + cmp.Or(part.Get("name").Str, reference.Get("name").Str, file) + "`")
	case "toolInvocationSerialized":
		r.flushReply()
		r.tool(part)
	case "textEditGroup", "notebookEditGroup":
		if part.Get("done").Type == gjson.False {
			return
		}
		edit := model.Edit{Path: storefile.WorkspacePath(part.Get("uri")), Op: model.OpModify}
		if asked := r.asked[edit.Path]; len(asked) > 0 {
			edit, r.asked[edit.Path] = asked[0], asked[1:]
		}
		r.edit(edit)
	case "workspaceEdit":
		for _, change := range part.Get("edits").Array() {
			r.edit(fileOperation(storefile.WorkspacePath(change.Get("oldResource")), storefile.WorkspacePath(change.Get("newResource"))))
		}
	}
}

func fileOperation(from, to string) model.Edit {
	switch {
	case from == "":
		return model.Edit{Path: to, Op: model.OpCreate}
	case to == "":
		return model.Edit{Path: from, Op: model.OpDelete}
	default:
		return model.Edit{Path: to, From: from, Op: model.OpRename}
	}
}

func (r *round) edit(edit model.Edit) {
	r.flushReply()
	r.Edits("", edit)
	if r.thread.Cwd == "" {
		r.thread.Cwd = storefile.EnclosingWorkspace(edit.Path)
	}
}

func (r *round) flushReply() {
	r.Reply(r.reply.String())
	r.reply.Reset()
}

func (r *round) tool(part gjson.Result) {
	const denied, skipped = 0, 5
	confirmed := part.Get("isConfirmed")
	reason := confirmed.Get("type")
	if confirmed.Type == gjson.False || reason.Exists() && (reason.Int() == denied || reason.Int() == skipped) {
		return
	}
	switch data := part.Get("toolSpecificData"); {
	case data.Get("kind").Str == "terminal":
		line := data.Get("commandLine")
		r.Command(recorded.Exited(model.Command{
			CallID: part.Get("toolCallId").Str,
			Line:   cmp.Or(line.Get("userEdited").Str, line.Get("original").Str, data.Get("command").Str),
			Output: data.Get("terminalCommandOutput.text").Str, Background: data.Get("isBackground").Bool(),
		}, data.Get("terminalCommandState.exitCode").Raw))
	case data.Get("kind").Str == "todoList":
		r.thread.Todos = todos(data.Get("todoList"))
	case part.Get("toolId").Str == "copilot_readFile":
		for _, uri := range part.Get("invocationMessage.uris").ForEach {
			r.Read(storefile.WorkspacePath(uri))
		}
	}
}

// seenIn searches the rendered prompts and results, whose shape varies, for agentsync's text.
func (r *round) seenIn(metadata gjson.Result) {
	const maxDepth = 32
	var search func(value gjson.Result, depth int)
	search = func(value gjson.Result, depth int) {
		if value.Type == gjson.String {
			r.Seen(value.Str)
		} else if depth < maxDepth && strings.Contains(value.Raw, model.Marker) {
			for _, inner := range value.ForEach {
				search(inner, depth+1)
			}
		}
	}
	for _, key := range []string{"renderedUserMessage", "toolCallResults"} {
		search(metadata.Get(key), 0)
	}
}

func images(variables gjson.Result) []model.Image {
	var found []model.Image
	for _, variable := range variables.Array() {
		if variable.Get("kind").Str != "image" {
			continue
		}
		image := model.Image{Data: imageBytes(variable.Get("value")), Path: storefile.WorkspacePath(variable.Get("references.0.reference"))}
		if image.Data != nil {
			image.MediaType = cmp.Or(variable.Get("mimeType").Str, "image/png")
			found = append(found, image)
		} else if image.Path != "" {
			found = append(found, recorded.ImageFile(image.Path))
		}
	}
	return found
}

// imageBytes reads base64, or the forms that JSON gives a Buffer and a Uint8Array.
func imageBytes(value gjson.Result) []byte {
	if image, ok := recorded.Image("", cmp.Or(value.Str, value.Get("$base64").Str)); ok {
		return image.Data
	}
	if buffer := value.Get("data"); buffer.IsArray() {
		value = buffer
	}
	var data []byte
	for _, number := range value.ForEach {
		if number.Type != gjson.Number {
			return nil
		}
		data = append(data, byte(number.Int()))
	}
	return data
}
