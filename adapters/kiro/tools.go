package kiro

import (
	"cmp"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"agentsync/adapters/internal/recorded"
	"agentsync/internal/model"
)

// call is a use of a tool, reduced to what it will have done if it succeeds.
// It waits for its result in a cursor.
type call struct {
	ID      string         `json:"id"`
	Edits   []model.Edit   `json:"edits,omitempty"`
	Reads   []string       `json:"reads,omitempty"`
	Command *model.Command `json:"command,omitempty"`
}

// newCall reads a call in any format. Their names differ only in being in
// camel or snake case.
func newCall(id, tool string, args gjson.Result) call {
	c, path := call{ID: id}, field(args, "path", "targetFile").Str
	switch plain(tool) {
	case "shell", "executebash", "executecmd", "executepwsh":
		c.Command = &model.Command{CallID: id, Line: args.Get("command").Str, Cwd: field(args, "working_dir", "cwd").Str}
	case "read", "fsread", "readfile", "readmultiplefiles":
		for _, operation := range append(args.Get("operations").Array(), args) {
			if mode := operation.Get("mode").Str; mode == "" || mode == "Line" {
				c.Reads = append(c.Reads, operation.Get("path").Str)
			}
		}
		c.Reads = append(c.Reads, recorded.Strings(args.Get("paths").Array())...)
	case "write", "fswrite":
		c.Edits = []model.Edit{written(path, cmp.Or(args.Get("command").Str, "create"), args)}
	case "strreplace", "fsappend":
		c.Edits = []model.Edit{written(path, tool, args)}
	case "deletefile":
		c.Edits = []model.Edit{{Path: path, Op: model.OpDelete}}
	}
	return c
}

func written(path, action string, args gjson.Result) model.Edit {
	text := field(args, "newStr", "new_str", "content", "file_text", "text").Str
	edit := model.Edit{Path: path, Op: model.OpModify, Patches: []model.Patch{{New: text}}}
	switch plain(action) {
	case "create":
		edit.Op, edit.Patches, edit.After = model.OpCreate, nil, &text
	case "strreplace":
		edit.Patches[0].Old = field(args, "oldStr", "old_str").Str
		edit.Patches[0].All = field(args, "replaceAll", "replace_all").Bool()
	case "insert":
		if after := field(args, "insertLine", "insert_line"); after.Exists() {
			edit.Patches[0].Line = int(after.Int()) + 1
		}
	}
	return edit
}

func plain(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }

// field returns the first of the members that an object has.
func field(object gjson.Result, paths ...string) gjson.Result {
	for _, path := range paths {
		if value := object.Get(path); value.Type != gjson.Null {
			return value
		}
	}
	return gjson.Result{}
}

// openCalls are the calls that await a result.
type openCalls []call

func (o *openCalls) start(b *recorded.Builder, c call) {
	*o = append(*o, c)
	if c.Command != nil {
		b.Running(*c.Command)
	}
}

func (o *openCalls) finish(b *recorded.Builder, id string, succeeded bool, result gjson.Result) {
	output, status := resultText(result)
	if c, known := model.Extract(o, func(c call) bool { return c.ID == id }); known {
		if c.Command != nil {
			c.Command.Failed, c.Command.Output = !succeeded, output
			b.Command(recorded.Exited(*c.Command, status))
		}
		if succeeded {
			for _, edit := range c.Edits {
				edit.Path = cmp.Or(recorded.Path(b.Dir, edit.Path), fullPathIn(output, edit.Path))
				b.Edits(id, edit)
			}
			for _, path := range c.Reads {
				b.Read(path)
			}
		}
	}
	b.Seen(output)
}

// fullPathIn finds a relative path written out in a tool's confirmation, for a
// log whose folder is not known.
func fullPathIn(output, relative string) string {
	end := strings.LastIndex(output, filepath.Base(relative))
	for start := range max(end, 0) {
		if (start == 0 || output[start-1] == ' ') && recorded.IsAbs(output[start:end]) {
			return output[start:end] + filepath.Base(relative)
		}
	}
	return ""
}

// abandon ends the calls that an interruption left without a result.
func (o *openCalls) abandon(b *recorded.Builder) {
	for len(*o) > 0 {
		if command := (*o)[0].Command; command != nil {
			command.Aborted = true
		}
		o.finish(b, (*o)[0].ID, false, gjson.Result{})
	}
}

// closingStatus ends the text of a command's result in the editor.
var closingStatus = regexp.MustCompile(`^\nExit Code: (-?\d+)\s*$`)

// resultText reads a result that is text, or a list of text and JSON items, and any exit status in it.
func resultText(result gjson.Result) (text, status string) {
	var texts []string
	for _, item := range result.Array() {
		if item.IsObject() {
			item = field(item, "data", "Text", "Json", "text")
		}
		if exit := item.Get("exit_status"); item.IsObject() && exit.Exists() {
			status = strings.TrimPrefix(strings.TrimPrefix(exit.String(), "exit status: "), "exit code: ")
			texts = append(texts, item.Get("stdout").Str, item.Get("stderr").Str)
		} else {
			texts = append(texts, item.String())
		}
	}
	text = strings.Join(texts, "\n")
	if match := closingStatus.FindStringSubmatch(text[max(strings.LastIndex(text, "\nExit Code: "), 0):]); match != nil {
		status = cmp.Or(status, match[1])
	}
	return text, status
}

// image reads a picture given as a list of bytes, in base64 or as a data URL.
func image(item gjson.Result) []model.Image {
	if item.IsObject() {
		item = field(item, "source.Bytes", "source.data", "imageUrl.url", "data")
	}
	picture, _ := recorded.Image("", item.Str) // empty for a list
	if item.IsArray() {
		for _, value := range item.ForEach {
			picture.Data = append(picture.Data, byte(value.Int()))
		}
	}
	if picture.MediaType = http.DetectContentType(picture.Data); !strings.HasPrefix(picture.MediaType, "image/") {
		return nil
	}
	return []model.Image{picture}
}

func images(items []gjson.Result) (all []model.Image) {
	for _, item := range items {
		all = append(all, image(item)...)
	}
	return all
}
