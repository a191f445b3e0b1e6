package claude

import (
	"cmp"

	"agentsync/adapters/internal/recorded"
	"agentsync/adapters/internal/storefile"
	"agentsync/internal/model"
)

// call is a tool call that has no result yet, and so may still fail.
type call struct {
	ID      string         `json:"id"`
	Tool    string         `json:"tool,omitempty"`
	Edit    *model.Edit    `json:"edit,omitempty"`
	Command *model.Command `json:"command,omitempty"`
	Read    string         `json:"read,omitempty"`
	Search  string         `json:"search,omitempty"`
	Folder  string         `json:"folder,omitempty"` // of a search
	Polls   string         `json:"polls,omitempty"`  // the task whose output it asks for
	// Input is kept for the tools that plan.
	Input string `json:"input,omitempty"`
}

func (s step) startCall(block storefile.Value) {
	tool, input := block.Get("name").Str(), block.Get("input")
	c := call{ID: block.Get("id").Str(), Tool: tool, Polls: polledTask(tool, input)}
	cwd := cmp.Or(recorded.Path("", s.cwd), s.Thread.Cwd)
	edit, isEdit := proposedEdit(tool, input, cwd)
	switch line := commandLine(tool, input); {
	case isEdit:
		edit.CallID = c.ID
		c.Edit = &edit
	case line != "":
		c.Command = &model.Command{CallID: c.ID, Line: line, Cwd: cwd}
		running := *c.Command
		running.Running = true
		s.add(model.Entry{Kind: model.EntryCommand, Command: &running})
		c.Command.Background = input.Get("run_in_background").Bool()
	case tool == "Read":
		c.Read = recorded.Path(cwd, input.Get("file_path").Str())
	case tool == "Grep":
		c.Search, c.Folder = input.Get("pattern").Str(), input.Get("path").Str()
	case (isPlanningTool(tool) || tool == planApproval) && s.isOwnThread():
		c.Input = string(input.Raw())
	}
	s.Calls = append(s.Calls, c)
}

const planApproval = "ExitPlanMode"

// String names the call, for the words with which the person refused it.
func (c call) String() string {
	switch {
	case c.Command != nil:
		return c.Command.Line
	case c.Edit != nil:
		return c.Tool + " " + recorded.Base(c.Edit.Path)
	case c.Tool == planApproval:
		return "a plan"
	default:
		return cmp.Or(c.Tool, "a tool")
	}
}

func commandLine(tool string, input storefile.Value) string {
	if tool != "Bash" && tool != "PowerShell" {
		return ""
	}
	return input.Get("command").Str()
}

func (s step) finishCall(result storefile.Value) {
	id := result.Get("tool_use_id").Str()
	c, _ := model.Extract(&s.Calls, func(c call) bool { return c.ID == id })
	failed := result.Get("is_error").Bool()
	switch {
	case c.Command != nil:
		s.finishCommand(*c.Command, textOf(result.Get("content")), failed)
	case failed:
	case c.Polls != "":
		s.finishPoll(c.Polls, textOf(result.Get("content")))
	case c.Edit != nil:
		completeEdit(c.Edit, s.toolResult)
		s.add(model.Entry{Kind: model.EntryEdit, Edit: c.Edit})
	case c.Read != "":
		s.add(model.Entry{Kind: model.EntryRead, Text: c.Read})
		return // a file that mentions the marker is not a message
	case c.Search != "":
		s.add(model.Entry{Kind: model.EntrySearch, Text: c.Search, Folder: c.Folder})
	case s.isOwnThread():
		s.finishOwnCall(c)
	}
	if failed {
		s.interject(recorded.Feedback(textOf(result.Get("content"))), model.Occasion{Refused: c.String()})
	}
	output := textOf(result.Get("content"))
	if s.addIfInjected(output); c.Edit == nil {
		s.show(model.Shown{Result: output})
	}
}

// finishOwnCall takes the result of a tool that acts on the session itself.
func (s step) finishOwnCall(c call) {
	switch c.Tool {
	case "AskUserQuestion":
		s.answers()
	case planApproval:
		s.addPlan(cmp.Or(s.toolResult.Get("plan").Str(), storefile.TreeOf(c.Input).Get("plan").Str()))
	case "EnterWorktree":
		s.Thread.MovedTo = cmp.Or(recorded.Path("", s.toolResult.Get("worktreePath").Str()), s.Thread.MovedTo)
	case "ExitWorktree":
		s.Thread.MovedTo = cmp.Or(recorded.Path("", s.toolResult.Get("originalCwd").Str()), s.Thread.Cwd)
	default:
		s.Tasks = replan(s.Tasks, c.Tool, storefile.TreeOf(c.Input), s.toolResult)
	}
}

// abandonCalls gives up on the calls that an interrupted or killed turn left.
func (s step) abandonCalls() {
	for _, c := range s.Calls {
		if c.Command != nil {
			c.Command.Aborted = true
			s.add(model.Entry{Kind: model.EntryCommand, Command: c.Command})
		}
	}
	s.Calls = nil
}
