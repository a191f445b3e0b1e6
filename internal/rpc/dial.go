package rpc

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strconv"
	"time"

	"agentsync/internal/self"
)

// Conn is a connection to the node.
type Conn interface {
	io.ReadWriteCloser
	SetDeadline(time.Time) error
	SetReadDeadline(time.Time) error
	SetWriteDeadline(time.Time) error
}

// ErrNoNode means that no node answered.
var ErrNoNode = errors.New("the node is not running")

const sandboxAdvice = "inside an agent's sandbox, use the MCP tools, such as session_status"

// Dial connects to a running node.
func Dial(home self.Home) (Conn, error) {
	if dir := home.SocketDir(); dir != home.State {
		if err := self.CheckOwned(dir); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	conn, err := connect(home.Socket())
	switch {
	case errors.Is(err, fs.ErrPermission):
		return nil, fmt.Errorf("cannot reach the node: %w; %s", err, sandboxAdvice)
	case err != nil:
		return nil, ErrNoNode
	}
	return conn, nil
}

// DialOrStart connects to the node, starting it if there is none. Several
// callers may each start one: the lock lets one of them run.
func DialOrStart(home self.Home, deadline time.Time) (Conn, error) {
	var child *os.Process
	var exited <-chan int
	wasKilled := false
	for pause := time.Millisecond; ; pause = min(2*pause, 10*time.Millisecond) {
		conn, err := Dial(home)
		if !errors.Is(err, ErrNoNode) {
			dismissIfSpare(home, child)
			return conn, err
		}
		if time.Now().After(deadline) {
			return nil, errors.New("the node did not start in time; see " + home.Log())
		}
		if exited == nil {
			if child, exited, err = start(home); err != nil {
				return nil, fmt.Errorf("start the node: %w", err)
			}
		}
		select {
		case code := <-exited:
			// A node that was killed may have started well, so it gets one more try.
			if code == killed && !wasKilled {
				wasKilled = true
			} else if code != 0 {
				return nil, startFailure(home)
			}
			child, exited = nil, nil
		case <-time.After(pause):
		}
	}
}

const (
	startLog = "start.log"
	killed   = -1 // the exit code of a process that a signal ended
)

// start runs a detached node, and later reports its exit code.
func start(home self.Home) (*os.Process, <-chan int, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, nil, err
	}
	if err := os.MkdirAll(home.State, 0o700); err != nil {
		return nil, nil, err
	}
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return nil, nil, err
	}
	defer null.Close()
	stderr, err := os.OpenFile(home.File(startLog), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return nil, nil, fmt.Errorf("%w; %s", err, sandboxAdvice)
	}
	defer stderr.Close()
	if os.Getenv("AGENTSYNC_HOME") != "" {
		// The node runs in another folder, where a relative path would differ.
		if err := os.Setenv("AGENTSYNC_HOME", home.State); err != nil {
			return nil, nil, err
		}
	}
	process, err := startDetached([]string{program, "node", "run", "--on-demand"}, os.ProcAttr{
		Dir:   home.State,
		Files: []*os.File{null, null, stderr},
	})
	if err != nil {
		return nil, nil, err
	}
	exited := make(chan int, 1)
	go func() {
		state, _ := process.Wait() // without a state, it counts as killed
		exited <- state.ExitCode()
	}()
	return process, exited, nil
}

// dismissIfSpare ends a node that lost the race. Left alone, a slow one could
// take the lock after the winner was told to stop.
func dismissIfSpare(home self.Home, child *os.Process) {
	if child == nil {
		return
	}
	if running, err := os.ReadFile(home.PID()); err == nil && len(running) > 0 && string(running) != strconv.Itoa(child.Pid) {
		_ = child.Kill()
	}
}

func startFailure(home self.Home) error {
	reason, _ := os.ReadFile(home.File(startLog))
	if len(reason) == 0 {
		// On a full disk the node could not even say so.
		if err := os.WriteFile(home.File(startLog), []byte("\n"), 0o600); err != nil {
			return fmt.Errorf("the node could not start: %w", err)
		}
		return errors.New("the node could not start; see " + home.Log())
	}
	return errors.New("the node could not start:\n" + string(reason[:min(len(reason)-1, 2000)]))
}
