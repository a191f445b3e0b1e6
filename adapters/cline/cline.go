// Package cline is the adapter for Cline and for Roo Code, its fork. The
// command-line program keeps sessions, and the editor extensions keep tasks.
// Both are JSON documents, written whole at each change.
package cline

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"agentsync/adapters"
	"agentsync/adapters/internal/storefile"
)

const (
	name           = "cline"
	extensionID    = "saoudrizwan.claude-dev"
	forkID         = "rooveterinaryinc.roo-cline"
	messagesSuffix = ".messages.json"
	historyFile    = "api_conversation_history.json"
	screenFile     = "ui_messages.json"
	taskItemFile   = "history_item.json"
)

type adapter struct {
	home     string
	data     string   // the command-line program's folder
	sessions string   // holds a folder for each session
	storages []string // each holds a "tasks" folder
	// conversations caches the session of each conversation that a hook has named.
	conversations *sync.Map
}

// New returns the adapter for Cline. Its location is the folder that holds "sessions" or "tasks".
func New(env adapters.Env) adapters.Adapter {
	data := filepath.Clean(cmp.Or(env.Location, env.Vars["CLINE_DATA_DIR"], filepath.Join(env.Dir("CLINE_DIR", ".cline"), "data")))
	a := adapter{home: env.Home, data: data, sessions: filepath.Join(data, "sessions"), storages: []string{data}, conversations: &sync.Map{}}
	if env.Location != "" {
		return a
	}
	a.sessions = filepath.Clean(cmp.Or(env.Vars["CLINE_SESSION_DATA_DIR"], a.sessions))
	editors := []string{filepath.Join(env.Home, ".vscode-server", "data")}
	for _, editor := range []string{"Code", "Code - Insiders", "VSCodium", "Cursor", "Windsurf"} {
		editors = append(editors, env.AppDir(editor))
	}
	for _, editor := range editors {
		storage := filepath.Join(editor, "User", "globalStorage")
		a.storages = append(a.storages, filepath.Join(storage, extensionID), filepath.Join(storage, forkID))
	}
	return a
}

func (adapter) Info() adapters.Info {
	return adapters.Info{Name: name, Title: "Cline", Tested: adapters.TestedDescription, History: true, Edits: true}
}

func (a adapter) Roots() []adapters.Root {
	roots := []adapters.Root{{Path: a.sessions, Depth: 2}}
	for _, storage := range a.storages {
		roots = append(roots, adapters.Root{Path: filepath.Join(storage, "tasks"), Depth: 2})
	}
	return roots
}

func (a adapter) Claim(path string) (string, bool) {
	folder, file := filepath.Dir(path), filepath.Base(path)
	switch root := filepath.Dir(folder); {
	case root == a.sessions && file == filepath.Base(folder)+".json":
		return filepath.Join(folder, filepath.Base(folder)+messagesSuffix), true
	case root == a.sessions:
		return path, strings.HasSuffix(file, messagesSuffix)
	case filepath.Base(root) == "tasks" && slices.Contains(a.storages, filepath.Dir(root)):
		return filepath.Join(folder, historyFile), file == historyFile || file == screenFile || file == taskItemFile
	}
	return "", false
}

func (adapter) Read(_ context.Context, source string, cursor []byte, sink adapters.Sink) (adapters.Progress, error) {
	read := readSession
	if filepath.Base(source) == historyFile {
		read = readTask
	}
	var c storefile.Conversation
	if err := read(source, &c); err != nil {
		return adapters.Progress{}, err
	}
	return c.Send(cursor, sink)
}
