package copilot

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"agentsync/adapters"
	"agentsync/internal/proc"
	"agentsync/internal/readonly"
)

// maxOpen is how long a session can stay open and still be probed. It spares
// listing the folders of all past sessions every few seconds.
const maxOpen = 14 * 24 * time.Hour

// holders lists, by session, the processes named by its inuse.<pid>.lock files.
func (a adapter) holders() map[string][]int {
	holders := map[string][]int{}
	folders, _ := readonly.ReadDir(a.sessions())
	for _, folder := range folders {
		if info, err := folder.Info(); err != nil || time.Since(info.ModTime()) > maxOpen {
			continue
		}
		files, _ := readonly.ReadDir(filepath.Join(a.sessions(), folder.Name()))
		for _, file := range files {
			number, isLock := strings.CutPrefix(strings.TrimSuffix(file.Name(), ".lock"), "inuse.")
			if pid, err := strconv.Atoi(number); isLock && err == nil {
				holders[folder.Name()] = append(holders[folder.Name()], pid)
			}
		}
	}
	return holders
}

func (a adapter) Probe() map[string]adapters.Liveness {
	sessions := map[string]adapters.Liveness{}
	for session, pids := range a.holders() {
		sessions[session] = adapters.Liveness{Alive: slices.ContainsFunc(pids, proc.Alive)}
	}
	return sessions
}

// Identify prefers the lock of a server's parent, as its variable may be stale after /clear.
func (a adapter) Identify(caller adapters.Caller) (string, bool) {
	session := caller.Vars["COPILOT_AGENT_SESSION_ID"]
	if session == "" || caller.Client != "" && caller.Client != "copilot-cli" {
		return "", false
	}
	if !caller.MCP {
		return session, true
	}
	var held []string
	for candidate, pids := range a.holders() {
		if slices.ContainsFunc(pids, func(pid int) bool { return slices.Contains(caller.Ancestors, pid) }) {
			held = append(held, candidate)
		}
	}
	if len(held) == 1 {
		return held[0], true
	}
	return session, len(held) == 0 || slices.Contains(held, session)
}

func (adapter) Launch(prompt string) []string { return []string{name, "--interactive=" + prompt} }

func (adapter) Resume(session string) []string { return []string{name, "--resume=" + session} }
