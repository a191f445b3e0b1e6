package hooks_test

import (
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"agentsync/adapters"
	"agentsync/internal/rpc"
	"agentsync/internal/testkit/servicetest"
	"agentsync/internal/text"
)

// decide returns a hook's decision on a command line, in a mode of permissions.
func (f fixture) decide(s *servicetest.Session, mode, line string) string {
	args, payload := s.HookCall(adapters.HookEvent{Phase: adapters.PhaseBeforeTool, CallID: text.NewID(), Command: line})
	payload = []byte(strings.Replace(string(payload), "{", `{"permission_mode":"`+mode+`",`, 1))
	call := rpc.HookArgs{Agent: args[1], Event: args[2], Payload: payload, Deadline: time.Now().Add(time.Hour)}
	return gjson.Get(servicetest.Must(f.Hooks.Answer(f.Call(), call)).Stdout, "hookSpecificOutput.permissionDecision").Str
}

func TestEveryTryToShareIsPutToThePersonOrRefused(t *testing.T) {
	f := serve(t)
	session := f.Session(f.Dir, "Set things up")
	for line, shares := range map[string]bool{
		"agentsync share --code":                        true,
		"cd shop && ~/bin/agentsync join agentsync1_x":  true,
		"agentsync --json --project shop invite":        true,
		`bash -lc "sudo agentsync link devbox"`:         true,
		"TOKEN=$(agentsync invite --reusable); echo ok": true,
		"agentsync share --admit bob --yes":             true,
		"agentsync share --dry-run && agentsync share":  true,
		"AGENTSYNC_JOIN=agentsync1_x agentsync list":    true,
		"agentsync share --dry-run":                     false,
		"agentsync invite --list":                       false,
		"agentsync link --remove devbox":                false,
		"agentsync unshare":                             false,
		"agentsync search share":                        false,
		"echo agentsync share":                          false,
		`git commit -m "agentsync share"`:               false,
	} {
		for mode, want := range map[string]string{"default": "ask", "dontAsk": "deny", "a later one": "deny"} {
			if !shares {
				want = ""
			}
			for try := range 3 {
				if got := f.decide(session, mode, line); got != want {
					t.Errorf("%s, in mode %s, try %d: got %q, want %q", line, mode, try, got, want)
				}
			}
		}
	}
}
