package acceptance

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/nats-io/nats.go"

	"agentsync/adapters"
	"agentsync/internal/api"
	"agentsync/internal/client"
	"agentsync/internal/model"
	"agentsync/internal/rpc"
	"agentsync/internal/testkit/testbed"
)

func status(h *testbed.Host) api.NodeStatus { return testbed.JSON[api.NodeStatus](h, "node", "status") }

func TestTwentyAtOnceGiveOneNode(t *testing.T) {
	ann := solo(t)
	if status(ann); status(ann).Running {
		t.Fatal("status started the node")
	}
	pids := make([]int, 20)
	var starters sync.WaitGroup
	for i := range pids {
		starters.Go(func() { pids[i] = testbed.JSON[api.NodeStatus](ann, "node", "start").PID })
	}
	starters.Wait()
	if want := strings.Repeat(fmt.Sprint(pids[0], " "), 20); strings.Trim(fmt.Sprint(pids), "[]")+" " != want {
		t.Fatalf("several nodes: %v", pids)
	}
	wantFailure(t, ann.Try("node", "run"), 1, "already running")
}

func TestTheNodeOpensNoPortAndOnlyAPrivateSocket(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("reads /proc")
	}
	ann := solo(t)
	ann.Run("changes")
	tcp, _ := os.ReadFile("/proc/net/tcp")
	tcp6, _ := os.ReadFile("/proc/net/tcp6")
	descriptors, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", status(ann).PID))
	for _, descriptor := range descriptors {
		target, _ := os.Readlink(descriptor)
		if inode, isSocket := strings.CutPrefix(target, "socket:["); isSocket && strings.Contains(string(tcp)+string(tcp6), " "+strings.TrimSuffix(inode, "]")+" ") {
			t.Errorf("the node holds the TCP socket %s", target)
		}
	}
	if info, err := os.Stat(ann.Client("").Home.Socket()); err != nil || info.Mode().Perm() != 0o600 || len(descriptors) == 0 {
		t.Fatalf("socket %v, error %v, %d descriptors", info, err, len(descriptors))
	}
}

func TestTheNodeExitsOnlyWhenUnused(t *testing.T) {
	ann := solo(t)
	ann.Configure("[node]\nidle_exit = '1s'\n")
	session := ann.Session("claude", "Stay.")
	idle := testbed.New(t).Host("bob") // a second node, with no session, is the clock
	idle.Configure("[node]\nidle_exit = '2s'\n")
	idle.Run("node", "start")
	testbed.Eventually(t, "the unused node to exit", func() bool { return !status(idle).Running })
	if !status(ann).Running {
		t.Fatal("the node left a live session")
	}
	session.Hook(adapters.PhaseEnd)
	testbed.Eventually(t, "the node to exit", func() bool { return !status(ann).Running })
}

func TestTheNodeGivesWayToANewerProgram(t *testing.T) {
	ann := solo(t)
	old := testbed.JSON[api.NodeStatus](ann, "node", "start")
	conn, err := rpc.Dial(ann.Client("").Home)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	var response rpc.Response
	_ = json.NewEncoder(conn).Encode(rpc.Request{Op: api.List.Name, Version: "99.0.0"})
	if err := json.NewDecoder(conn).Decode(&response); err != nil || !response.Restart {
		t.Fatalf("got %+v, %v", response, err)
	}
	if ann.Run("list"); status(ann).PID == old.PID {
		t.Fatal("the old node stayed")
	}
}

func TestALongHomeAndADeletedSocket(t *testing.T) {
	ann := solo(t)
	ann.Vars["AGENTSYNC_HOME"] = filepath.Join(ann.Home, strings.Repeat("long name/", 20))
	session := ann.Session("claude", "One.")
	before := status(ann)
	if err := os.Remove(ann.Client("").Home.Socket()); err != nil {
		t.Fatal(err)
	}
	if testbed.WantText(t, ann.Run("list", "--json"), session.Ref); status(ann).PID != before.PID {
		t.Fatal("a second node started")
	}
}

func TestChangedSettingsApplyAndBadOnesAreNamed(t *testing.T) {
	ann := solo(t)
	session := ann.Session("claude", "One.")
	ann.Run("send", "Still there?")
	ann.Configure("[node]\n\nidle_exti = '1m'\n")
	wantFailure(t, ann.Try("list"), 1, "config.toml, line 3", "idle_exti")
	testbed.WantText(t, session.Prompt("Hooks go on."), "Still there?")
	ann.Configure("owner = 'someone'\n")
	testbed.WantText(t, ann.Run("hosts"), "someone")
}

func TestAHookNeverFailsItsAgent(t *testing.T) {
	ann := solo(t)
	quiet := func(input string, args ...string) {
		t.Helper()
		if result := ann.Pipe(input, append([]string{"hook"}, args...)...); result != (testbed.Result{}) {
			t.Errorf("hook %q given %.40q: %+v", args, input, result)
		}
	}
	for _, input := range []string{"", "\x00\xff garbage", "[]", `{"session_id":5}`, `{"session_id":"a b","cwd":null}`, strings.Repeat("[", 1<<20)} {
		quiet(input, "claude", "UserPromptSubmit")
		quiet(input, "codex", "PreToolUse")
	}
	quiet("{}", "nobody", "Stop")
	quiet("{}", "claude")
	quiet("{}")

	ann.Run("node", "stop")
	ann.Configure("not = [toml")
	quiet(`{"session_id":"a"}`, "claude", "Stop")
	home := ann.Vars["AGENTSYNC_HOME"]
	ann.Vars["AGENTSYNC_HOME"] = filepath.Join(ann.Dir, "cart.go", "below a file")
	quiet(`{"session_id":"a"}`, "claude", "Stop")
	ann.Vars["AGENTSYNC_HOME"] = home
}

// The hook's speed rests on Go's order of initialisation, which an import can change.
func TestAHookAnswersBeforeCostlyPackagesInitialise(t *testing.T) {
	ann := solo(t)
	ann.Run("node", "start")
	ann.Vars["GODEBUG"] = "inittrace=1"
	trace := ann.Pipe("{}", "hook", "claude", "Stop").Stderr
	testbed.WantText(t, trace, "init os ")
	for _, costly := range []string{
		"jsonschema", "nats-server/v2/server ", "modernc.org/libc ", "mcp-go", "init net ", "crypto/tls ", "regexp ",
	} {
		if strings.Contains(trace, costly) {
			t.Errorf("%s initialises before the hook", costly)
		}
	}
	imports, err := exec.Command("go", "list", "-deps", "-f", "{{if not .Standard}}{{.ImportPath}}{{end}}", "agentsync/internal/hookclient").Output()
	if want := "agentsync/adapters/shells agentsync/internal/self agentsync/internal/rpc agentsync/internal/hookclient"; err != nil || strings.Join(strings.Fields(string(imports)), " ") != want {
		t.Errorf("the hook imports %s (%v)", imports, err)
	}
}

func TestTheLoopbackListenerServesScripts(t *testing.T) {
	ann := solo(t)
	ann.Configure(fmt.Sprintf("[node]\nlisten = '%s'\n", testbed.FreeAddress(t)))
	node := testbed.JSON[api.NodeStatus](ann, "node", "start")
	if _, err := nats.Connect(node.Listen); err == nil {
		t.Fatal("connected without the token")
	}
	conn, err := nats.Connect(node.Listen, nats.Token(strings.TrimSpace(ann.Read(node.TokenFile))))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	events, _ := conn.SubscribeSync("agentsync.events.>")
	_ = conn.Flush()
	ann.Session("claude", "One.").Edit("cart.go", startLine, "sum := 1")
	for {
		message, err := events.NextMsgWithContext(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		if strings.Contains(string(message.Data), `"kind":"edit"`) {
			testbed.WantText(t, string(message.Data), `"path":"cart.go"`, `"host":"ann"`)
			break
		}
	}
	if changes := testbed.JSON[client.Changes](ann, "changes").Changes; len(changes) != 1 || changes[0].Op != model.OpModify {
		t.Fatalf("got %+v", changes)
	}
}
