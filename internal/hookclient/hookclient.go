// Package hookclient serves `agentsync hook AGENT EVENT`. It does so from its
// init function and exits, because initialising the rest of the program would
// cost several times the hook itself, on every tool call of every agent. Go
// initialises packages in path order as their imports allow, so this one must
// keep to a few standard packages; a test in cmd/agentsync checks the order.
package hookclient

import (
	"encoding/json"
	"io"
	"os"
	"time"

	"agentsync/internal/paths"
	"agentsync/internal/version"
	"agentsync/internal/wire"
)

const (
	// defaultPatience leaves room for process start within the promised 250 ms.
	defaultPatience = 200 * time.Millisecond
	maxPayload      = 64 << 20
)

func init() {
	if len(os.Args) >= 4 && os.Args[1] == "hook" && os.Args[3] != "--help" && os.Args[3] != "-h" {
		os.Exit(run(os.Args[2], os.Args[3]))
	}
}

// run returns the exit status, which is 0 on any trouble.
func run(agent, event string) int {
	patience, err := time.ParseDuration(os.Getenv("AGENTSYNC_HOOK_PATIENCE"))
	if err != nil || patience <= 0 {
		patience = defaultPatience
	}
	deadline := time.Now().Add(patience)
	watchdog := time.AfterFunc(patience, func() { os.Exit(0) })
	home, err := paths.Find()
	if err != nil || os.Getenv("AGENTSYNC_NO_HOOKS") != "" {
		return 0
	}
	payload, err := io.ReadAll(io.LimitReader(os.Stdin, maxPayload))
	if err != nil {
		return 0
	}
	args, _ := json.Marshal(wire.HookArgs{Agent: agent, Event: event, Payload: payload, Deadline: deadline})
	cwd, _ := os.Getwd()
	request := wire.Request{Op: wire.OpHook, Version: version.Current, Cwd: cwd, Vars: wire.Vars(), Args: args}
	for {
		conn, err := wire.DialOrStart(home, deadline)
		if err != nil {
			return 0
		}
		exit, again := exchange(conn, request, watchdog)
		_ = conn.Close()
		if !again {
			return exit
		}
		if time.Until(deadline) < 0 { // a background hook, whose node has left
			deadline = time.Now().Add(30 * time.Second)
		}
	}
}

func exchange(conn io.ReadWriter, request wire.Request, watchdog *time.Timer) (exit int, again bool) {
	if json.NewEncoder(conn).Encode(request) != nil {
		return 0, false
	}
	for responses := json.NewDecoder(conn); ; {
		var response wire.Response
		var result wire.HookResult
		if responses.Decode(&response) != nil || json.Unmarshal(response.Result, &result) != nil {
			return 0, response.Restart
		}
		// Stopped before printing, so that no answer is cut in half.
		watchdog.Stop()
		if result.Wait {
			continue
		}
		if _, err := io.WriteString(os.Stdout, result.Stdout); err != nil {
			return 0, false
		}
		_, _ = io.WriteString(os.Stderr, result.Stderr)
		if response.WantAck {
			_, _ = io.WriteString(conn, wire.Ack)
		}
		return result.Exit, false
	}
}
