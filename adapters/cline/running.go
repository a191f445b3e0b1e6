package cline

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"agentsync/adapters/internal/recorded"
	"agentsync/adapters/internal/storefile"
	"agentsync/internal/readonly"
)

const (
	// conversationPrefix starts an id that goes on with the time of its making, in milliseconds.
	conversationPrefix = "conv_"
	// startGap is within how long of its start a session makes its first conversation.
	startGap = 10 * time.Second
)

// storedID returns the session that the command-line program names beside the conversation.
func storedID(payload gjson.Result) string {
	id := payload.Get("sessionContext.rootSessionId").Str
	if strings.HasPrefix(id, conversationPrefix) {
		return ""
	}
	return id
}

// sessionOf finds a conversation's session: the only one that runs in the
// workspace, or else the only one that began with it. It is "" if there is no telling.
func (a adapter) sessionOf(conversation, workspace string) string {
	if known, ok := a.conversations.Load(conversation); ok {
		return known.(string)
	}
	digits, _, _ := strings.Cut(strings.TrimPrefix(conversation, conversationPrefix), "_")
	millis, _ := strconv.ParseInt(digits, 10, 64)
	made := time.UnixMilli(millis)
	running := a.runningSince(made.Add(-startGap), workspace)
	if len(running) > 1 {
		running = slices.DeleteFunc(running, func(s runningSession) bool { return made.Sub(s.started).Abs() > startGap })
	}
	if len(running) != 1 {
		return ""
	}
	a.conversations.Store(conversation, running[0].id)
	return running[0].id
}

type runningSession struct {
	id      string
	started time.Time
}

// runningSince lists a workspace's sessions that are in a turn. A turn begins by
// writing the manifest, so an older one was left by a crash.
func (a adapter) runningSince(since time.Time, workspace string) (running []runningSession) {
	folders, _ := readonly.ReadDir(a.sessions)
	for _, folder := range folders {
		path := filepath.Join(a.sessions, folder.Name(), folder.Name()+".json")
		if info, err := readonly.Stat(path); err != nil || info.ModTime().Before(since) {
			continue
		}
		manifest, _ := storefile.ReadDocument(path)
		root := cmp.Or(manifest.Get("workspace_root").Str, manifest.Get("cwd").Str)
		if manifest.Get("status").Str == "running" && recorded.Path("", root) == recorded.Path("", workspace) {
			running = append(running, runningSession{folder.Name(), recorded.Time(manifest.Get("started_at").Str)})
		}
	}
	return running
}
