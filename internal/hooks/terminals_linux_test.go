package hooks_test

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"agentsync/adapters"
	"agentsync/internal/api"
	"agentsync/internal/index"
	"agentsync/internal/model"
	"agentsync/internal/testkit/servicetest"
)

// codexHome plays Codex's daemon and its terminals, by the locks that they hold and the log that they write.
type codexHome struct {
	fixture
	t *testing.T
}

func (h codexHome) touch(name string, at time.Time) (path string) {
	path = filepath.Join(h.Vars["HOME"], ".codex", name)
	servicetest.Check(h.t, os.MkdirAll(filepath.Dir(path), 0o700))
	servicetest.Check(h.t, os.WriteFile(path, nil, 0o600))
	servicetest.Check(h.t, os.Chtimes(path, at, at))
	return path
}

// hold starts a process with some arguments that keeps a file locked.
func (h codexHome) hold(name string, since time.Time, arguments ...string) (pid int, end func()) {
	process := exec.Command("flock", append([]string{"--no-fork", h.touch(name, since), "sh", "-c", "echo; read line"}, arguments...)...)
	input, output := servicetest.Must(process.StdinPipe()), servicetest.Must(process.StdoutPipe())
	servicetest.Check(h.t, process.Start())
	end = func() { _, _ = input.Close(), process.Wait() }
	h.t.Cleanup(end)
	servicetest.Must(output.Read(make([]byte, 1)))
	return process.Process.Pid, end
}

func (h codexHome) terminal(name string, since time.Time, arguments ...string) (pid int, quit func()) {
	return h.hold("tmp/arg0/"+name+"/.lock", since, arguments...)
}

// open has the daemon load a thread for some terminal.
func (h codexHome) open(thread string, at time.Time) (unload func()) {
	h.touch("tui-thread-reference-capabilities/"+thread, at)
	_, unload = h.hold("thread-writer-locks/"+thread+".lock", at, "app-server", "unix://")
	return unload
}

// openFor is open for now, and in the log too, without which a slow machine would leave the terminal in doubt.
func (h codexHome) openFor(pid int, thread string) {
	now := time.Now()
	h.open(thread, now)
	h.log(pid, now)
}

// log records that a thread connected to a terminal.
func (h codexHome) log(pid int, opened time.Time) {
	db := servicetest.Must(sql.Open("sqlite", filepath.Join(h.Vars["HOME"], ".codex", "logs_2.sqlite")))
	defer db.Close()
	servicetest.Must(db.Exec("CREATE TABLE IF NOT EXISTS logs (ts, ts_nanos, target, feedback_log_body, process_uuid)"))
	at := opened.Add(20 * time.Millisecond)
	servicetest.Must(db.Exec("INSERT INTO logs VALUES (?, ?, 'rmcp::transport::streamable_http_server::session::local', 'create new session', ?)",
		at.Unix(), at.Nanosecond(), fmt.Sprintf("pid:%d:id", pid)))
}

// record gives a thread a finished turn, without which it could not be found once it has ended.
func (h codexHome) record(thread string, at time.Time) {
	const turn = `{"timestamp":%[1]q,"type":"session_meta","payload":{"id":%[2]q,"cwd":%[3]s}}
{"timestamp":%[1]q,"type":"event_msg","payload":{"type":"user_message","message":"Hello"}}
{"timestamp":%[1]q,"type":"event_msg","payload":{"type":"task_complete"}}
`
	rollout := h.touch("sessions/2027/01/01/rollout-"+thread+"-.jsonl", at)
	servicetest.Check(h.t, os.WriteFile(rollout, fmt.Appendf(nil, turn, at.Format(time.RFC3339Nano), thread, quoted(h.Dir)), 0o600))
	servicetest.Check(h.t, h.Stores.Reader.Settle(h.Ctx, index.DepthHistory))
}

func (h codexHome) sendTo(thread string) api.Mail {
	return servicetest.Must(h.Mail.Send(h.Call(), api.SendArgs{Text: frozen, To: model.Ref("codex", thread)})).Messages[0]
}

func (h codexHome) run(thread, event string) string {
	return h.hook("codex", event, fmt.Sprintf(`{"session_id":%q,"cwd":%s,"prompt":"Go"}`, thread, quoted(h.Dir)))
}

func TestCodexIsLiveOnlyInTheConversationThatItsTerminalShows(t *testing.T) {
	h, long := codexHome{serve(t), t}, time.Now().Add(-time.Hour)
	pid, quit := h.terminal("only", long)
	h.record("a", long)
	unload := h.open("a", long)
	h.startCodex("a", "startup")
	servicetest.Want(t, h.isLive("a"), true)

	h.openFor(pid, "empty") // /new, twice
	servicetest.Want(t, h.isLive("a"), false)
	h.openFor(pid, "b")
	servicetest.Want(t, h.isLive("a"), false)
	servicetest.Want(t, h.sendTo("a").Outlook, api.OutlookReplaced)
	h.record("b", long)
	servicetest.WantText(t, h.startCodex("b", "startup"), frozen)

	h.run("b", "UserPromptSubmit")
	unload()
	h.openFor(pid, "a") // /resume in mid-turn
	h.isLive("a")
	servicetest.Want(t, []bool{h.isLive("a"), h.isLive("b")}, []bool{true, true})
	h.run("b", "Stop")
	servicetest.Want(t, []bool{h.isLive("a"), h.isLive("b")}, []bool{true, false})
	servicetest.Want(t, h.sendTo("b").To, "codex:a")

	quit()
	servicetest.Want(t, h.isLive("a"), false)
	servicetest.Want(t, h.sendTo("a").Outlook, api.OutlookEnded)
	h.terminal("again", time.Now(), "codex", "resume", "a")
	servicetest.Want(t, h.isLive("a"), true)
}

func TestCodexsLogTellsItsTerminalsApart(t *testing.T) {
	h, long := codexHome{serve(t), t}, time.Now().Add(-time.Hour)
	first, quitFirst := h.terminal("first", long)
	second, _ := h.terminal("second", long)
	for i, pid := range []int{first, second} {
		thread, at := fmt.Sprint("thread-", i), long.Add(time.Duration(i+1)*time.Minute)
		h.open(thread, at)
		h.log(pid, at)
		h.startCodex(thread, "startup")
		h.isLive(thread)
	}
	stays, follows := h.sendTo("thread-0"), h.sendTo("thread-1")

	opened := time.Now().Add(time.Minute) // so that it stays recent, however slow the machine
	h.open("new", opened)
	servicetest.Want(t, h.isLive("thread-0") && h.isLive("thread-1"), true)
	ctx, cancel := context.WithTimeout(h.Ctx, 50*time.Millisecond)
	defer cancel()
	h.Sessions.AwaitTerminal(ctx, "codex:thread-1")
	servicetest.Want(t, ctx.Err() != nil, true) // a wake-up waits for the log

	h.log(second, opened)
	h.Sessions.AwaitTerminal(h.Ctx, "codex:thread-1")
	servicetest.Want(t, []bool{h.isLive("thread-0"), h.isLive("thread-1")}, []bool{true, false})
	told := h.startCodex("new", "startup")
	servicetest.Want(t, []bool{strings.Contains(told, stays.ID), strings.Contains(told, follows.ID)}, []bool{false, true})

	quitFirst()
	servicetest.Want(t, []bool{h.isLive("thread-0"), h.isLive("new")}, []bool{false, true})
}

func TestACodexTerminalThatQuitsBeforeItsLogIsWrittenEndsNoOthersConversation(t *testing.T) {
	h, long := codexHome{serve(t), t}, time.Now().Add(-time.Hour)
	h.terminal("first", long)
	h.open("a", long)
	h.startCodex("a", "startup")
	_, quit := h.terminal("second", time.Now())
	h.open("brief", time.Now())
	servicetest.Want(t, h.isLive("a"), true)
	quit()
	servicetest.Want(t, h.isLive("a"), true)
}

func TestACodexSubagentTakesNoConversationsPlace(t *testing.T) {
	h := codexHome{serve(t), t}
	main := h.codexThread(t, time.Hour, true)
	h.startCodex(main, "startup")
	h.isLive(main)
	subagent := h.codexThread(t, 0, true)
	rollout := h.touch("sessions/2027/01/01/rollout-"+subagent+".jsonl", time.Now())
	servicetest.Check(t, os.WriteFile(rollout, []byte(`{"type":"session_meta","payload":{"thread_source":"subagent"}}`+"\n"), 0o600))
	h.touch("tui-thread-reference-capabilities/"+subagent, time.Now())
	h.touch("thread-writer-locks/"+subagent+".lock", time.Now())
	servicetest.Want(t, h.isLive(main), true)
}

func TestMailFollowsClaudeCodeAcrossClearWithoutHooks(t *testing.T) {
	f := serve(t)
	old := f.Session(f.Dir, "Add VAT")
	folder := filepath.Join(filepath.Dir(old.Transcript), "..", "..", "sessions")
	servicetest.Check(t, os.MkdirAll(folder, 0o700))
	show := func(id string) {
		file := filepath.Join(folder, fmt.Sprint(os.Getpid(), ".json"))
		servicetest.Check(t, os.WriteFile(file, fmt.Appendf(nil, `{"sessionId":%q,"status":"idle"}`, id), 0o600))
		f.Sessions.Review()
	}
	show(old.ID)
	f.send(old, frozen)
	show("empty")
	servicetest.Want(t, old.Local().State, model.StateEnded)
	next := f.Session(f.Dir, "Start over")
	show(next.ID)
	servicetest.WantText(t, f.run(next, adapters.HookEvent{Phase: adapters.PhasePrompt}), frozen)
}
