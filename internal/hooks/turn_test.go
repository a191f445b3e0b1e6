package hooks_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"agentsync/internal/api"
	"agentsync/internal/index"
	"agentsync/internal/model"
	"agentsync/internal/rpc"
	"agentsync/internal/service"
	"agentsync/internal/testkit/servicetest"
)

// geminiChat plays Gemini CLI: it runs hooks, and writes the log in which its model's context shows.
type geminiChat struct {
	fixture
	t        *testing.T
	id, path string
}

func (f fixture) gemini(t *testing.T, id string) geminiChat {
	g := geminiChat{f, t, id, filepath.Join(t.TempDir(), "chat.jsonl")}
	g.log(`{"sessionId":"` + id + `"}`)
	g.run("BeforeAgent", `"prompt":"Hello"`)
	return g
}

func (g geminiChat) run(event, fields string) string {
	return g.hook("gemini", event, fmt.Sprintf(`{"session_id":%q,"cwd":%s,"transcript_path":%s,%s}`, g.id, quoted(g.Dir), quoted(g.path), fields))
}

func (g geminiChat) afterTool(output string) string {
	return g.run("AfterTool", `"tool_name":"run_shell_command","tool_input":{"command":"ls"},"tool_response":{"llmContent":`+quoted(output)+`}`)
}

func (g geminiChat) log(line string) {
	before, _ := os.ReadFile(g.path)
	servicetest.Check(g.t, os.WriteFile(g.path, append(before, line+"\n"...), 0o600))
}

func (g geminiChat) give(id, words string) {
	g.log(fmt.Sprintf(`{"id":%q,"type":"user","timestamp":%q,"content":[{"text":%s}]}`, id, time.Now().Format(time.RFC3339Nano), quoted(words)))
}

func (g geminiChat) mail(words string) string {
	return servicetest.Must(g.Mail.Send(g.Call(), api.SendArgs{Text: words, To: model.Ref("gemini", g.id)})).Messages[0].ID
}

func (g geminiChat) printInbox() {
	c := g.Call()
	c.Caller = model.Ref("gemini", g.id)
	g.readInbox(c)
}

func TestWhatGeminiDropsOfATurnComesWithTheNextPrompt(t *testing.T) {
	f := serve(t)
	routes := []string{"prompt", "result", "inbox", "stop"}
	for i, c := range []struct{ name, unsent, record, repeated string }{
		{name: "an answered turn"},
		{name: "a compaction", record: `{"$patch":{"removeIds":["prompt","result"],"orderIds":["stop"]}}`},
		{name: "Esc during a command", unsent: "result", repeated: "result"},
		{name: "Esc during a command that printed mail", unsent: "inbox", repeated: "inbox"},
		{name: "a failed request", record: `{"$patch":{"removeIds":["stop"]}}`, repeated: "stop"},
		{name: "Esc before a reply", record: `{"$rewindTo":"prompt"}`, repeated: strings.Join(routes, " ")},
	} {
		g := f.gemini(t, fmt.Sprint("session-", i))
		for _, route := range routes {
			id, told := g.mail("by the "+route), ""
			switch route {
			case "prompt":
				told = g.run("BeforeAgent", `"prompt":"Go"`)
			case "result":
				told = g.afterTool("ok")
			case "inbox":
				g.printInbox()
				told = api.MailNotice + id + " by the inbox"
				servicetest.Want(t, g.afterTool(told), "")
			case "stop":
				told = g.run("AfterAgent", `"prompt":"Go"`)
				servicetest.Want(t, g.run("BeforeAgent", `"prompt":"[agentsync] Message"`), "")
			}
			servicetest.WantText(t, told, id)
			if route != c.unsent {
				g.give(route, told)
			}
		}
		g.log(c.record)
		g.run("AfterAgent", `"stop_hook_active":true`)
		next := g.run("BeforeAgent", `"prompt":"Next"`)
		again := model.Filter(routes, func(route string) bool { return strings.Contains(next, "by the "+route) })
		if got := strings.Join(again, " "); got != c.repeated {
			t.Errorf("after %s, %q came again, want %q", c.name, got, c.repeated)
		}
	}
}

func TestMailInThePartOfAResultThatGeminiCutsComesByTheHook(t *testing.T) {
	g := serve(t).gemini(t, "s")
	filler := strings.Repeat("1234\n", 9000)
	for _, c := range []struct {
		before, words, after string
		missed               bool
	}{
		{words: frozen, after: filler},
		{before: filler, words: frozen},
		{before: filler, words: frozen, after: filler, missed: true},
		{words: "The plan: " + filler + "That is all.", missed: true},
	} {
		id := g.mail(c.words)
		g.printInbox()
		servicetest.Want(t, strings.Contains(g.afterTool(c.before+id+c.words+c.after), id), c.missed)
		servicetest.Want(t, g.stateOf(id), model.Delivered)
	}
}

func TestGeminiIsGivenNoMailWhereItWouldDropIt(t *testing.T) {
	g := serve(t).gemini(t, "s")
	id := g.mail(frozen)
	servicetest.Want(t, g.run("SessionStart", `"source":"resume"`), "")
	servicetest.Want(t, g.run("AfterTool", `"tool_name":"read_file","tool_input":{},"tool_response":{"error":{"message":"No such file"}}`), "")
	servicetest.Want(t, g.stateOf(id), model.Queued)
	servicetest.WantText(t, g.afterTool("ok"), frozen)
}

func TestMailFollowsGeminiAcrossClear(t *testing.T) {
	f := serve(t)
	run := func(process int, id, event, fields string) {
		c := &service.Call{Ctx: f.Ctx, Request: rpc.Request{Vars: f.Vars, Ancestors: []int{process}}}
		payload := fmt.Appendf(nil, `{"session_id":%q,"cwd":%s%s}`, id, quoted(f.Dir), fields)
		servicetest.Must(f.Hooks.Answer(c, rpc.HookArgs{Agent: "gemini", Event: event, Payload: payload, Deadline: time.Now().Add(time.Hour)}))
		if c.OnAck != nil {
			c.OnAck(true)
		}
	}
	old, other, next := f.gemini(t, "old"), f.gemini(t, "other"), f.gemini(t, "next")
	run(os.Getpid(), old.id, "SessionStart", "")
	run(os.Getppid(), other.id, "SessionStart", "")
	own, others := old.mail(frozen), other.mail(frozen)
	run(os.Getpid(), old.id, "SessionEnd", `,"reason":"clear"`)
	run(os.Getpid(), next.id, "SessionStart", `,"source":"clear"`)
	told := next.run("BeforeAgent", `"prompt":"Go"`)
	servicetest.Want(t, []bool{strings.Contains(told, own), strings.Contains(told, others)}, []bool{true, false})
}

// geminiInStore begins a chat that the node reads, and runs no hook.
func (f fixture) geminiInStore(t *testing.T) geminiChat {
	project := filepath.Join(f.Vars["HOME"], ".gemini", "tmp", "shop")
	servicetest.Check(t, os.MkdirAll(filepath.Join(project, "chats"), 0o700))
	servicetest.Check(t, os.WriteFile(filepath.Join(project, ".project_root"), []byte(f.Dir), 0o600))
	g := geminiChat{f, t, "12345678-90", filepath.Join(project, "chats", "session-2027-12345678.jsonl")}
	g.log(`{"sessionId":"` + g.id + `"}`)
	g.give("hello", "Hello")
	g.read()
	return g
}

func (g geminiChat) read() { servicetest.Check(g.t, g.Stores.Reader.Settle(g.Ctx, index.DepthHistory)) }

func (g geminiChat) showResult(id, words string) {
	const record = `{"id":%q,"type":"user","timestamp":%q,"content":[{"functionResponse":{}},{"text":%s}]}`
	g.log(fmt.Sprintf(record, id, time.Now().Format(time.RFC3339Nano), quoted(words)))
	g.read()
}

// escape drops a record as the key does.
func (g geminiChat) escape(id string) {
	g.log(fmt.Sprintf(`{"id":"notice","type":"info","timestamp":%q,"content":"Request cancelled."}`, time.Now().Format(time.RFC3339Nano)))
	g.log(fmt.Sprintf(`{"$patch":{"removeIds":[%q,"notice"]}}`, id))
	g.read()
}

func TestWithoutHooksWhatGeminiDropsIsQueuedAgain(t *testing.T) {
	g := serve(t).geminiInStore(t)
	kept := g.mail("the fee has changed")
	g.showResult("first", api.MailNotice+kept+" the fee has changed")
	g.give("next", "Look again")
	dropped := g.mail(frozen)
	g.showResult("second", api.MailNotice+kept+" the fee has changed "+dropped+" "+frozen)
	servicetest.Want(t, g.stateOf(dropped), model.Seen)
	g.escape("second")
	servicetest.Want(t, g.View.Wait(t.Context(), func() bool { return g.stateOf(dropped) == model.Queued }), nil)
	servicetest.Want(t, g.stateOf(kept), model.Seen)
}

func TestWhatGeminiDropsComesInTheNextTurnThoughItsPromptsHookIsMissed(t *testing.T) {
	g := serve(t).geminiInStore(t)
	g.mail(frozen)
	told := g.run("BeforeAgent", `"prompt":"Slow"`)
	servicetest.WantText(t, told, frozen)
	g.give("slow", "Slow<hook_context>"+told+"</hook_context>")
	g.read()
	servicetest.Want(t, g.afterTool("ok"), "")
	g.escape("slow")
	g.give("next", "Next")
	g.read()
	servicetest.WantText(t, g.afterTool("ok"), frozen)
}
