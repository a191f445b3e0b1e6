// Package vscode is the adapter for Copilot Chat in VS Code. The editor keeps
// each chat as a JSON document or as a log of changes to one, and the extension
// keeps a log of events beside it.
package vscode

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"

	"agentsync/adapters"
	"agentsync/adapters/copilot"
	"agentsync/adapters/internal/storefile"
	"agentsync/internal/model"
)

const (
	name         = "vscode"
	extensionDir = "GitHub.copilot-chat"
)

// One chat can be in all three forms. The events have no title and no pictures,
// and a document stays behind when its log takes over.
const (
	rankEvents = iota + 1
	rankDocument
	rankChanges
)

type adapter struct {
	home  string
	users []string // the "User" folder of each edition, the usual one first
}

// New returns the adapter for Copilot Chat. Its location is the editor's "User" folder.
func New(env adapters.Env) adapters.Adapter {
	a := adapter{home: env.Home}
	if env.Location != "" {
		a.users = []string{filepath.Clean(env.Location)}
		return a
	}
	for _, edition := range []string{"Code", "Code - Insiders", "VSCodium"} {
		a.users = append(a.users, filepath.Join(env.AppDir(edition), "User"))
	}
	for _, server := range []string{".vscode-server", ".vscode-server-insiders"} {
		a.users = append(a.users, filepath.Join(env.Home, server, "data", "User"))
	}
	return a
}

func (adapter) Info() adapters.Info {
	return adapters.Info{Name: name, Title: "VS Code Copilot Chat", Tested: adapters.TestedRecordings, History: true, Edits: true}
}

func (a adapter) Roots() []adapters.Root {
	var roots []adapters.Root
	for _, user := range a.users {
		roots = append(roots,
			adapters.Root{Path: filepath.Join(user, "workspaceStorage"), Depth: 4},
			adapters.Root{Path: filepath.Join(user, "globalStorage", "emptyWindowChatSessions"), Depth: 1})
	}
	return roots
}

func (a adapter) Claim(path string) (string, bool) {
	for _, user := range a.users {
		below, inside := strings.CutPrefix(path, user+string(filepath.Separator))
		for _, pattern := range []string{
			"workspaceStorage/*/chatSessions/*", "globalStorage/emptyWindowChatSessions/*", "workspaceStorage/*/" + extensionDir + "/transcripts/*.jsonl",
		} {
			if matches, _ := filepath.Match(filepath.FromSlash(pattern), below); inside && matches {
				return path, filepath.Ext(path) == ".json" || filepath.Ext(path) == ".jsonl"
			}
		}
	}
	return "", false
}

func (adapter) Read(ctx context.Context, source string, cursor []byte, sink adapters.Sink) (adapters.Progress, error) {
	folder, extension := filepath.Dir(source), filepath.Ext(source)
	id := model.ThreadID{Session: strings.TrimSuffix(filepath.Base(source), extension)}
	if filepath.Base(folder) == "transcripts" {
		thread := model.Thread{ID: id, Rank: rankEvents, Cwd: storefile.WorkspaceFolder(filepath.Dir(filepath.Dir(folder)))}
		return copilot.EventLog{Path: source, Thread: thread, Interpret: interpret}.Read(ctx, cursor, sink)
	}
	var c storefile.Conversation
	session, err := loadSession(ctx, source, &c)
	if err != nil {
		return adapters.Progress{}, err
	}
	c.Thread.ID.Session = cmp.Or(session.Get("sessionId").Str, id.Session)
	c.Thread.Cwd = cmp.Or(storefile.WorkspaceFolder(filepath.Dir(folder)), storefile.WorkspacePath(session.Get("workingDirectory")))
	readSession(session, &c)
	return c.Send(cursor, sink)
}
