package claude

import (
	"path/filepath"

	"github.com/tidwall/gjson"

	"agentsync/internal/readonly"
)

// movedFrom returns the id that a conversation had before /background or ← made it a job, or "".
// The job's file says so only until its first turn.
func (a adapter) movedFrom(session string) string {
	const jobIDLength = 8
	data, _ := readonly.ReadFile(filepath.Join(a.dir, "jobs", session[:min(len(session), jobIDLength)], "state.json"))
	if job := gjson.ParseBytes(data); job.Get("sessionId").Str == session {
		return job.Get("movedFromSessionId").Str
	}
	return ""
}
