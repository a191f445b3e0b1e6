package sessions

import (
	"encoding/json"
	"maps"
	"os"
	"reflect"
	"slices"

	"agentsync/internal/api"
)

// waitingFile holds the calls that wait for the person, by session. They stay off the
// bus and out of the memo, where a command's text would outlast its wait.
const waitingFile = "waiting.json"

// RequestsOf returns the known calls of a session of this host that wait for the person, the oldest first.
func (s *Service) RequestsOf(ref string) (requests []api.ToolRequest) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if kept := s.byRef[ref]; kept != nil && kept.published.Waiting {
		for _, call := range kept.calls.waiting {
			if !call.isBlank() {
				requests = append(requests, call.ToolRequest)
			}
		}
	}
	return requests
}

// asks reports whether hooks say that the session waits.
func (s *session) asks() bool { return len(s.calls.waiting) > 0 && !s.wentOn() }

// wentOn reports whether the transcript has grown with no hook to explain it. Most agents have
// no hook for the person's answer. Beside subagents it shows nothing, as they write all the while.
func (s *session) wentOn() bool {
	return !s.evidence.Delegated && s.Updated.After(s.evidence.Hooked.Add(lateWrites))
}

// loadWaiting reads the file. The caller holds mu.
func (s *Service) loadWaiting() {
	content, _ := os.ReadFile(s.env.Home.File(waitingFile)) // mostly there is none
	if json.Unmarshal(content, &s.waiting) != nil || s.waiting == nil {
		s.waiting = map[string][]toolCall{}
	}
}

// saveWaiting writes a session's waiting calls, if they have changed. The caller holds mu.
func (s *Service) saveWaiting(ref string, calls []toolCall) {
	if len(calls)+len(s.waiting[ref]) == 0 || reflect.DeepEqual(calls, s.waiting[ref]) {
		return
	}
	s.waiting[ref] = slices.Clone(calls)
	maps.DeleteFunc(s.waiting, func(_ string, calls []toolCall) bool { return len(calls) == 0 })
	s.env.Report(s.env.Guard.WriteJSON(s.env.Home.File(waitingFile), s.waiting))
}
