package hooks_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/testkit/servicetest"
)

func TestOfTwoWaitingCallsOnlyTheOneThatRunsIsOver(t *testing.T) {
	f := serve(t)
	s := f.Session(f.Dir, "Add VAT")
	f.reportStatus(t, s, `"status":"waiting"`)
	script := filepath.Join(t.TempDir(), "npm")
	servicetest.Check(t, os.WriteFile(script, []byte("echo; read line"), 0o600))
	const command = "cd web && CI=1 npm test"
	ask := func(subagent string) {
		f.hook("claude", "PermissionRequest", fmt.Sprintf(`{"session_id":%q,"agent_id":%q,"tool_name":"Bash","tool_input":{"command":%q}}`, s.ID, subagent, command))
	}
	ask("a")
	ask("b")
	process := exec.Command("sh", script, "test") // as it is once a shell has given its place to the script
	process.Env = []string{"CLAUDE_CODE_SESSION_ID=" + s.ID}
	input, output := servicetest.Must(process.StdinPipe()), servicetest.Must(process.StdoutPipe())
	servicetest.Check(t, process.Start())
	t.Cleanup(func() { _, _ = input.Close(), process.Wait() })
	servicetest.Must(output.Read(make([]byte, 1))) // it has its arguments by now
	for range 2 {
		f.Sessions.Review()
		servicetest.Want(t, len(f.Sessions.RequestsOf(s.Ref)), 1)
	}
}

// codexThread names a thread that was created some time ago. If locked, this process holds it as a terminal's Codex would.
func (f fixture) codexThread(t *testing.T, age time.Duration, locked bool) (id string) {
	millis := fmt.Sprintf("%012x", time.Now().Add(-age).UnixMilli())
	id = millis[:8] + "-" + millis[8:] + "-7000-8000-000000000000"
	if locked {
		folder := filepath.Join(f.Vars["HOME"], ".codex", "thread-writer-locks")
		servicetest.Check(t, os.MkdirAll(folder, 0o700))
		lock := servicetest.Must(os.Create(filepath.Join(folder, id+".lock")))
		t.Cleanup(func() { _ = lock.Close() })
		servicetest.Check(t, syscall.Flock(int(lock.Fd()), syscall.LOCK_EX))
	}
	return id
}

func (f fixture) startCodex(id, source string) string {
	return f.hook("codex", "SessionStart", fmt.Sprintf(`{"session_id":%q,"cwd":%s,"source":%q}`, id, quoted(f.Dir), source))
}

func (f fixture) isLive(thread string) bool {
	f.Sessions.Review()
	session, _ := f.Sessions.Get(model.Ref("codex", thread))
	return session.Live()
}

func TestAClearedCodexConversationEndsAndItsMailFollowsTheTerminal(t *testing.T) {
	for name, inTerminal := range map[string]bool{"in the terminal's process": true, "in the daemon": false} {
		t.Run(name, func(t *testing.T) {
			f := serve(t)
			old := f.codexThread(t, time.Hour, inTerminal)
			f.startCodex(old, "startup")
			servicetest.Want(t, f.isLive(old), true)
			servicetest.Must(f.Mail.Send(f.Call(), api.SendArgs{Text: frozen, To: model.Ref("codex", old)}))
			servicetest.WantText(t, f.startCodex(f.codexThread(t, 0, inTerminal), "clear"), frozen)
			servicetest.Want(t, f.isLive(old), false)
		})
	}
}

func TestAClearedCodexConversationEndsBeforeTheNextHasAPrompt(t *testing.T) {
	f := serve(t)
	old := f.codexThread(t, time.Hour, true)
	f.startCodex(old, "startup")
	f.codexThread(t, -10*time.Millisecond, true)
	for deadline := time.Now().Add(time.Minute); f.isLive(old); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("it is still live")
		}
	}
}

func TestNoCodexConversationIsEndedOnAGuess(t *testing.T) {
	f := serve(t)
	first, second := f.codexThread(t, time.Hour, false), f.codexThread(t, time.Minute, false)
	f.startCodex(first, "startup")
	f.startCodex(second, "startup")
	f.startCodex(f.codexThread(t, 0, false), "clear")
	servicetest.Want(t, f.isLive(first) && f.isLive(second), true)
}
