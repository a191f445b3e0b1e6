package acceptance

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"agentsync/internal/api"
	"agentsync/internal/testkit/testbed"
)

func awaitPrinted(t *testing.T, printed func() string, part string) {
	t.Helper()
	testbed.Eventually(t, part, func() bool { return strings.Contains(printed(), part) })
}

func running(h *testbed.Host, args ...string) func() string {
	return func() string { return h.Run(args...) }
}

func nodePID(h *testbed.Host) int {
	return int(gjson.Get(h.Try("node", "status", "--json").Stdout, "pid").Int())
}

func killNode(t *testing.T, h *testbed.Host) (pid int) {
	t.Helper()
	testbed.Eventually(t, "the node", func() bool {
		pid = nodePID(h)
		return pid > 0
	})
	node, _ := os.FindProcess(pid)
	if err := node.Kill(); err != nil {
		t.Fatal(err)
	}
	return pid
}

func TestAWaitOutlastsItsNodeAndEndsWithAnotherHostsTask(t *testing.T) {
	ann, bob := pair(t)
	anns, bobs := ann.Session("claude", "Work."), bob.Session("codex", "Work too.")
	ann.Run("task", "add", "VAT", "--queue")
	ann.Run("task", "add", "Invoice", "--after", "vat", "--goal", "Print the VAT")
	ann.Run("task", "next", "--session", anns.Ref)
	awaitPrinted(t, running(bob, "task", "list"), "held")
	wantFailure(t, bob.Try("wait", "for", "VAT"), 2, "cannot wait for")
	if timedOut := bob.Try("wait", "task", "VAT", "--timeout", "1ms"); timedOut.Exit != 1 || !strings.Contains(timedOut.Stdout, "timed out") {
		t.Errorf("got %+v", timedOut)
	}

	printed := bob.Start("wait", "task", "VAT", "--session", bobs.Ref)
	awaitPrinted(t, running(ann, "list"), `waits for the task "VAT"`)
	killNode(t, bob)
	anns.Edit("cart.go", startLine, "sum := 99")
	ann.Run("context", "--session", anns.Ref, "--decision", "Round half up")
	ann.Run("task", "done", "VAT")
	awaitPrinted(t, printed, `Done: the task "VAT" is done.`)
	awaitPrinted(t, running(bob, "changes"), "cart.go")
	testbed.WantText(t, bob.Run("task", "next", "--session", bobs.Ref), "Print the VAT", "Round half up", "take_changes ref=")
	awaitPrinted(t, running(bob, "tail", "--kind", "task", "--since", "1h", "--no-follow"), `task "VAT" done`)
}

func TestAWaitEndsWhenWorkLands(t *testing.T) {
	ann := solo(t)
	waits := map[string]func() string{}
	for _, branch := range []string{"kept", "removed"} {
		tree := ann.Worktree(branch)
		tree.Session("claude", "Add a file.").Write(branch+".go", "package shop\n")
		tree.Git("add", ".")
		tree.Git("commit", "-m", "Add a file")
		if early := ann.Try("wait", "landed", branch, "--timeout", "1ms"); !strings.Contains(early.Stdout, "timed out") {
			t.Fatalf("got %+v", early)
		}
		waits[branch] = ann.Start("wait", "landed", branch)
	}
	ann.Git("worktree", "remove", ann.In("removed").Dir)
	for branch := range waits {
		ann.Git("merge", "--squash", branch)
		ann.Git("commit", "-m", "Land "+branch)
	}
	ann.Run("changes")
	for branch, printed := range waits {
		awaitPrinted(t, printed, fmt.Sprintf("Done: main has all the work on %q", branch))
	}
}

func TestAnAgentAsksItsPerson(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the notifier is a shell line")
	}
	ann := solo(t)
	const question = `Which rate? $(touch x) "<b>`
	ann.Write(ann.State("shown"), "")
	ann.Configure(fmt.Sprintf("[notifications]\ncommand = ['sh', '-c', 'printf \"%%s|%%s\" \"$1\" \"$2\" >> \"$0\"', %q]", ann.State("shown")))
	session := ann.Session("claude", "Add VAT.")
	printed := ann.Start("send", "--from", session.Ref, "--to", "user", "--wait", "1m", question)
	awaitPrinted(t, printed, "on their first screen")
	awaitPrinted(t, func() string { return ann.Read(ann.State("shown")) }, " in shop|"+question)
	testbed.WantText(t, ann.Run(), "1 message for you", question)
	testbed.WantText(t, ann.Run("statusline"), "1 for you")
	ann.Run("send", "--reply-to", testbed.JSON[api.FirstScreen](ann).Messages[0].ID, "Nineteen percent")
	awaitPrinted(t, printed, "Nineteen percent")
	if screen := ann.Run(); strings.Contains(screen, "for you") {
		t.Errorf("the question is still shown:\n%s", screen)
	}
}

func TestWaitsHoldUpNoOtherToolCall(t *testing.T) {
	const waits = 120 // more than the MCP library could have workers
	ann := solo(t)
	ann.Run("task", "add", "VAT", "--queue")
	server := ann.MCP()
	server.Send(map[string]any{"method": "notifications/initialized"})
	for id := 1000; id < 1000+waits; id++ {
		server.Send(map[string]any{"id": id, "method": "tools/call", "params": map[string]any{
			"name": "wait_for", "arguments": map[string]any{"what": "task", "name": "VAT", "seconds": 600},
			"_meta": map[string]any{"progressToken": map[bool]any{true: "first"}[id == 1000]},
		}})
	}
	readUntil := func(path, want string) (message gjson.Result) {
		for message.Get(path).String() != want {
			if message = server.Read(); message.Get("id").Int() > 1000 {
				t.Fatalf("a wait ended early: %s", message.Raw)
			}
		}
		return message
	}
	readUntil("params.progressToken", "first")
	server.Send(map[string]any{"method": "notifications/cancelled", "params": map[string]any{"requestId": 1000}})
	testbed.WantText(t, readUntil("id", "1000").Raw, "canceled")
	testbed.WantText(t, server.Call("session_status", nil), "VAT", "ready")

	ann.Run("task", "done", "VAT")
	for range waits - 1 {
		testbed.WantText(t, server.Read().Raw, "Done")
	}
}

func TestASleepingSessionsServerStartsANodeThatDiedAgain(t *testing.T) {
	ann := solo(t)
	ann.MCP()
	first := killNode(t, ann)
	testbed.Eventually(t, "the next node", func() bool { return !slices.Contains([]int{0, first}, nodePID(ann)) })
}
