// Package hookclient serves `agentsync hook AGENT EVENT`. It does so from its
// init function and exits, because initialising the rest of the program would
// cost several times the hook itself, on every tool call of every agent. Go
// initialises packages in path order as their imports allow, so this one must
// keep to the standard library, less net; a test in acceptance checks the order.
package hookclient

import (
	"encoding/json"
	"io"
	"os"
	"os/signal"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"agentsync/adapters/shells"
	"agentsync/internal/rpc"
	"agentsync/internal/self"
)

const (
	// defaultTimeout leaves room for process start within the promised 250 ms.
	defaultTimeout = 200 * time.Millisecond
	noteTimeout    = 20 * time.Millisecond
	redialPause    = 10 * time.Millisecond
	maxPayload     = 64 << 20
)

func init() {
	if len(os.Args) >= 4 && os.Args[1] == "hook" && os.Args[3] != "--help" && os.Args[3] != "-h" {
		exit(run(os.Args[2], os.Args[3]))
	}
}

// owesAnswer is true while the agent needs an answer, and none has been printed.
var owesAnswer atomic.Bool

var exiting sync.Mutex

// exit is the only way out, so that no path leaves such an agent without an answer.
func exit(status int) {
	exiting.Lock() // the watchdog may get here too, and must not cut the answer off
	if owesAnswer.Swap(false) {
		signal.Ignore(syscall.SIGPIPE)
		_, _ = io.WriteString(os.Stdout, shells.NoDecision+"\n")
	}
	os.Exit(status)
}

// run returns the exit status, which is 0 on any trouble.
func run(agent, event string) int {
	owesAnswer.Store(shells.NeedsAnswer(agent, event, os.Getenv("CURSOR_VERSION") != ""))
	timeout, err := time.ParseDuration(os.Getenv("AGENTSYNC_HOOK_PATIENCE"))
	if err != nil || timeout <= 0 {
		timeout = defaultTimeout
	}
	deadline := time.Now().Add(timeout)
	home, err := self.FindHome()
	if err != nil || os.Getenv("AGENTSYNC_NO_HOOKS") != "" {
		return 0
	}
	noted := make(chan struct{})
	giveUp := sync.OnceFunc(func() {
		time.AfterFunc(noteTimeout, func() { exit(0) })
		self.NoteMissed(home)
		<-noted
		exit(0)
	})
	watchdog := time.AfterFunc(timeout, giveUp)
	payload, err := io.ReadAll(io.LimitReader(os.Stdin, maxPayload))
	if err != nil {
		return 0
	}
	answered := func() {}
	if shells.AnnouncesUnmarked(agent, event) {
		answered = self.NoteMissedSharing(home, payload)
	}
	close(noted)
	request, err := encodeRequest(rpc.HookArgs{Agent: agent, Event: event, Payload: payload, Deadline: deadline})
	if err != nil {
		return 0
	}
	for last := replaced; ; { // a node that leaves without a word is asked again, as one that says so is
		conn, err := rpc.DialOrStart(home, deadline)
		if err != nil {
			giveUp()
			return 0
		}
		status, next := exchange(conn, request, watchdog)
		_ = conn.Close()
		// The node that has just left can still accept a connection as it ends.
		again := next == unanswered && time.Now().Before(deadline)
		if again {
			next = last
		}
		if next == finished {
			answered()
		}
		if next == finished || next == unanswered || next == stopped && !awaitNode(home) {
			return status
		}
		if last = next; again {
			time.Sleep(redialPause)
		} else if next != replaced || time.Until(deadline) < 0 { // a background hook, whose node has left
			deadline = time.Now().Add(30 * time.Second)
		}
	}
}

func encodeRequest(args rpc.HookArgs) ([]byte, error) {
	cwd, _ := os.Getwd()
	request := struct {
		rpc.Request
		Args rpc.HookArgs `json:"args"` // in place of the raw field, so that a large payload is encoded once
	}{Args: args}
	request.Request = rpc.Request{
		Op: rpc.OpHook, Version: self.Version, Cwd: cwd, Vars: rpc.Vars(), Path: os.Getenv("PATH"),
		Ancestors: []int{os.Getppid()}, // the node finds the others, if it needs them
	}
	line, err := json.Marshal(request)
	return append(line, '\n'), err
}

// outcome is how an exchange ended. Only a background hook outlasts a node that is not replaced.
type outcome int

const (
	finished outcome = iota
	unanswered
	replaced
	crashed
	stopped
)

func exchange(conn io.ReadWriter, request []byte, watchdog *time.Timer) (status int, next outcome) {
	if _, err := conn.Write(request); err != nil {
		return 0, unanswered
	}
	next = unanswered
	for responses := json.NewDecoder(conn); ; {
		var response struct {
			rpc.Response
			Result *rpc.HookResult `json:"result"`
		}
		err := responses.Decode(&response)
		result := response.Result
		switch {
		case err != nil:
			return 0, next
		case result != nil:
		case response.Restart:
			return 0, replaced
		case response.Error != "":
			return 0, finished
		default:
			return 0, next
		}
		// Stopped before printing, so that no answer is cut in half.
		if watchdog.Stop(); result.Stopped {
			return 0, stopped
		} else if result.Wait {
			next = crashed
			continue
		}
		return deliver(conn, *result, response.WantAck), finished
	}
}

func deliver(conn io.Writer, result rpc.HookResult, wantAck bool) (status int) {
	if result.Stdout+result.Stderr != "" {
		owesAnswer.Store(false)
		signal.Ignore(syscall.SIGPIPE)
	}
	if _, err := io.WriteString(os.Stdout, result.Stdout); err != nil {
		return 0
	}
	_, _ = io.WriteString(os.Stderr, result.Stderr)
	if wantAck {
		_, _ = io.WriteString(conn, rpc.Ack)
	}
	return result.Exit
}

// awaitNode waits until something else starts a node, since this one was stopped on purpose.
func awaitNode(home self.Home) bool {
	const pause, longest = time.Second, 24 * time.Hour
	for agent, began := os.Getppid(), time.Now(); time.Since(began) < longest; {
		time.Sleep(pause)
		if _, err := os.Stat(home.State); err != nil || os.Getppid() != agent {
			break
		} else if conn, err := rpc.Dial(home); err == nil {
			return conn.Close() == nil
		}
	}
	return false
}
