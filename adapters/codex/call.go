package codex

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"agentsync/adapters/internal/recorded"
	"agentsync/internal/model"
)

// call is a tool call whose outcome only its output may tell.
type call struct {
	ID      string         `json:"id"`
	Edits   []model.Edit   `json:"edits,omitempty"`
	Command *model.Command `json:"command,omitempty"`
	Script  *script        `json:"script,omitempty"`
	// Session and Cell name the process, or the script, that it looks at again.
	Session string `json:"session,omitempty"`
	Cell    string `json:"cell,omitempty"`
	// Questions is the list that the question tool was given, as JSON.
	Questions string `json:"questions,omitempty"`
}

// item reads what the model saw or said.
func (s step) item(kind string) {
	switch kind {
	case "message":
		s.message()
	case "function_call":
		s.startCall(s.payload.Get("name").Str, gjson.Parse(s.payload.Get("arguments").Str))
	case "custom_tool_call":
		s.startCall(s.payload.Get("name").Str, s.payload.Get("input"))
	case "local_shell_call":
		s.startCall("shell", s.payload.Get("action"))
	case "function_call_output", "custom_tool_call_output":
		output := s.payload.Get("output")
		if c, ok := s.forgetCall(s.payload.Get("call_id").Str); ok {
			s.finishCall(c, output)
		}
		s.addIfMarked(output)
		s.showResult(s.Cwd, output.Raw)
	}
}

func (s step) startCall(tool string, input gjson.Result) {
	c := call{ID: s.payload.Get("call_id").Str}
	switch strings.TrimPrefix(tool, "functions.") {
	case "update_plan":
		s.replan(input)
	case "request_user_input":
		c.Questions = input.Get("questions").Raw
		s.Calls = append(s.Calls, c)
	case "write_stdin":
		c.Session = input.Get("session_id").String()
	case "wait":
		c.Cell = input.Get("cell_id").String()
	case "exec":
		c.Script = parseScript(c.ID, input.Str, s.Cwd)
		// A plan can be read only if it is written as JSON.
		if _, argument, ok := strings.Cut(input.Str, "tools.update_plan("); ok {
			s.replan(gjson.Parse(argument))
		}
	case "apply_patch":
		c.Edits = proposedEdits(cmp.Or(input.Str, input.Get("input").Str, input.Get("patch").Str), s.Cwd)
	case "shell", "shell_command", "exec_command", "container.exec":
		line := cmp.Or(input.Get("cmd").Str, commandLine(input.Get("command")))
		cwd := cmp.Or(recorded.Path(s.Cwd, input.Get("workdir").Str), s.Cwd)
		if c.Edits = proposedEdits(line, cwd); len(c.Edits) == 0 && line != "" {
			c.Command = &model.Command{CallID: c.ID, Line: line, Cwd: cwd}
		}
	}
	if s.Paginated {
		c.Edits, c.Session = nil, ""
	}
	if c.Command == nil && c.Script == nil && len(c.Edits) == 0 && c.Session == "" && c.Cell == "" {
		return
	}
	for _, command := range c.commands() {
		command.Running = true
		s.addCommand(command)
	}
	s.Calls = append(s.Calls, c)
}

func (c call) commands() []model.Command {
	switch {
	case c.Script != nil:
		return c.Script.commands()
	case c.Command != nil:
		return []model.Command{*c.Command}
	}
	return nil
}

func (s step) replan(arguments gjson.Result) {
	plan := arguments.Get("plan")
	if !plan.IsArray() || !recorded.Valid(plan.Raw) {
		return
	}
	s.Thread.Todos = model.NonNil(model.Map(plan.Array(), func(item gjson.Result) model.Todo {
		return model.Todo{Text: item.Get("step").Str, Done: item.Get("status").Str == "completed"}
	}))
}

// forgetCall stops waiting for a call's output, and returns the call.
func (s step) forgetCall(id string) (call, bool) {
	return model.Extract(&s.Calls, func(c call) bool { return c.ID == id })
}

func (s step) finishCall(c call, output gjson.Result) {
	switch {
	case c.Questions != "":
		s.answers(gjson.Parse(c.Questions), gjson.Get(textOf(output), "answers").Map())
	case c.Script != nil:
		s.finishScript(c.Script, output)
	case c.Cell != "":
		if sc := s.takeCell(c.Cell); sc != nil {
			s.finishScript(sc, output)
		}
	case c.Session != "":
		s.finishJob(c.Session, parseResult(textOf(output)))
	case c.Command != nil:
		s.finishCommand(*c.Command, parseResult(textOf(output)))
	default:
		if r := parseResult(textOf(output)); cmp.Or(r.Status, "0") == "0" && strings.Contains(r.Output, patchApplied) {
			s.addEdits(c.ID, c.Edits)
		}
	}
}

// abandonCalls gives up on the calls that an interrupted turn left.
func (s step) abandonCalls() {
	for _, c := range s.Calls {
		for _, command := range c.commands() {
			command.Aborted = true
			s.addCommand(command)
		}
	}
	s.Calls = nil
}

// commandLine reads a command that is a string, or a list of arguments, which
// mostly only hand a string to a shell.
func commandLine(command gjson.Result) string {
	words := recorded.Strings(command.Array())
	if last := len(words) - 1; last >= 2 && isShell(words[0]) && slices.Contains([]string{"-c", "-lc", "-Command", "/c"}, words[last-1]) {
		return words[last]
	}
	return strings.TrimSpace(strings.Join(words, " "))
}

func isShell(program string) bool {
	program = strings.TrimSuffix(path.Base(strings.ReplaceAll(program, `\`, "/")), ".exe")
	return slices.Contains([]string{"sh", "bash", "zsh", "fish", "pwsh", "powershell", "cmd"}, program)
}
