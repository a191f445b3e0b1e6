package hooks_test

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"agentsync/internal/rpc"
	"agentsync/internal/service"
	"agentsync/internal/testkit/servicetest"
)

// streamed starts what passes for a Claude Code on streamed input that runs no MCP server. It returns a function that
// runs its background hook to the end.
func (f fixture) streamed(t *testing.T, s *servicetest.Session, flags ...string) func(event string) {
	process := exec.Command("sh", append([]string{"-c", "echo; read line", "claude", "--input-format", "stream-json"}, flags...)...)
	input, output := servicetest.Must(process.StdinPipe()), servicetest.Must(process.StdoutPipe())
	servicetest.Check(t, process.Start())
	t.Cleanup(func() { _, _ = input.Close(), process.Wait() })
	servicetest.Must(output.Read(make([]byte, 1))) // it has its arguments by now
	vars := maps.Clone(f.Vars)
	vars["CLAUDE_PID"] = fmt.Sprint(process.Process.Pid)
	folder := filepath.Join(filepath.Dir(s.Transcript), "..", "..", "sessions")
	servicetest.Check(t, os.MkdirAll(folder, 0o700))
	servicetest.Check(t, os.WriteFile(filepath.Join(folder, vars["CLAUDE_PID"]+".json"), fmt.Appendf(nil, `{"sessionId":%q,"status":"idle"}`, s.ID), 0o600))
	return func(event string) {
		c := &service.Call{Ctx: f.Ctx, Request: rpc.Request{Vars: vars}, Send: func(rpc.Response, bool) {}}
		payload := fmt.Appendf(nil, `{"session_id":%q,"hook_event_name":%q}`, s.ID, event)
		servicetest.Must(f.Hooks.Answer(c, rpc.HookArgs{Agent: "claude", Event: "Sleep", Payload: payload, Deadline: time.Now().Add(time.Hour)}))
	}
}

func TestNoHookWaitsForAServerThatIsNotComing(t *testing.T) {
	f := serve(t)
	s := f.Session(f.Dir, "Add VAT")
	s.Reply("Done.")
	sleeps := func() bool { return f.Mail.WhyUnwakeable(s.Ref) == "" }
	ended := make(chan struct{})
	awaitEnd := func(meanwhile func()) {
		for {
			select {
			case <-ended:
				return
			case <-time.After(time.Millisecond):
				meanwhile()
			}
		}
	}
	start := func(hook func(string)) { hook("SessionStart"); ended <- struct{}{} }

	go start(f.streamed(t, s, "--strict-mcp-config"))
	awaitEnd(func() { servicetest.Want(t, sleeps(), false) })

	// Without the flag, the start of a turn shows it. The hook here would wait for ever.
	go func() { f.Mail.Sleep(f.Ctx, s.Call(), s.Ref); ended <- struct{}{} }()
	hook := f.streamed(t, s)
	awaitEnd(func() { hook("UserPromptSubmit") })
}
