// Package copilot is the adapter for GitHub Copilot CLI, which keeps a folder
// for each session: a log of events, its title in a YAML file, and its to-dos
// in a database.
//
// eventlog*.go read the log of typed events that GitHub's agent runtime also writes for VS Code.
package copilot

import (
	"cmp"
	"context"
	"path/filepath"

	"github.com/tidwall/gjson"

	"agentsync/adapters"
	"agentsync/adapters/internal/recorded"
	"agentsync/internal/model"
	"agentsync/internal/readonly"
)

const (
	name          = "copilot"
	eventsFile    = "events.jsonl"
	workspaceFile = "workspace.yaml"
	databaseFile  = "session.db"
)

type adapter struct {
	dir string // the configuration folder
}

// New returns the adapter for GitHub Copilot CLI.
func New(env adapters.Env) adapters.Adapter {
	return adapter{dir: filepath.Clean(cmp.Or(env.Location, env.Dir("COPILOT_HOME", ".copilot")))}
}

func (adapter) Info() adapters.Info {
	return adapters.Info{
		Name:      name,
		Title:     "GitHub Copilot CLI",
		Tested:    adapters.TestedProgram,
		History:   true,
		Edits:     true,
		Results:   true,
		Relocator: "COPILOT_HOME",
	}
}

func (a adapter) sessions() string { return filepath.Join(a.dir, "session-state") }

func (a adapter) Roots() []adapters.Root { return []adapters.Root{{Path: a.sessions(), Depth: 2}} }

func (a adapter) Claim(path string) (string, bool) {
	path = readonly.MainDBFile(path)
	folder, file := filepath.Dir(path), filepath.Base(path)
	if folder == a.sessions() {
		return path, filepath.Ext(file) == ".jsonl" // before sessions had folders
	}
	return path, filepath.Dir(folder) == a.sessions() && (file == eventsFile || file == workspaceFile || file == databaseFile)
}

func (a adapter) Read(ctx context.Context, source string, cursor []byte, sink adapters.Sink) (adapters.Progress, error) {
	session, file := filepath.Base(filepath.Dir(source)), filepath.Base(source)
	switch file {
	case workspaceFile:
		return adapters.Progress{}, readWorkspace(source, session, sink)
	case databaseFile:
		return adapters.Progress{}, readTodos(ctx, source, session, sink)
	case eventsFile:
	default:
		session = file[:len(file)-len(filepath.Ext(file))]
	}
	log := EventLog{Path: source, Thread: model.Thread{ID: model.ThreadID{Session: session}}, Forks: true, Interpret: interpret}
	return log.Read(ctx, cursor, sink)
}

func interpret(tool string, args gjson.Result, dir string) Action {
	if tool == "str_replace_editor" { // older versions have one tool for all files
		tool = args.Get("command").Str
	}
	path := args.Get("path").Str
	switch tool {
	case "bash", "powershell":
		return Action{Command: args.Get("command").Str}
	case "read_bash", "write_bash", "read_powershell", "write_powershell":
		return Action{Polls: cmp.Or(args.Get("shellId").Str, args.Get("sessionId").Str)}
	case "grep", "rg":
		return Action{Search: args.Get("pattern").Str, Folder: args.Get("path").Str}
	case "ask_user":
		return Action{Question: cmp.Or(args.Get("question").Str, args.Get("message").Str)}
	case "view":
		return Action{Read: path}
	case "create":
		return Action{Edits: []model.Edit{{Path: path, Op: model.OpCreate, After: new(args.Get("file_text").Str)}}}
	case "edit", "str_replace", "insert":
		change := model.Patch{Old: args.Get("old_str").Str, New: args.Get("new_str").Str}
		return Action{Edits: []model.Edit{{Path: path, Op: model.OpModify, Patches: []model.Patch{change}}}}
	case "apply_patch":
		return Action{Edits: recorded.PatchEnvelope(cmp.Or(args.Str, args.Get("input").Str), dir)}
	}
	return Action{}
}
