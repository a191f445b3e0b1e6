package hookclient

import (
	"io"
	"os"

	"agentsync/adapters/shells"
	"agentsync/internal/base/rpc"
)

// inbox takes a hook's answer to a socket of its agent's. The hook posts it, and not the
// node, so that the agent's token stays in the process that it was given to.
type inbox struct{ socket, greeting string }

// answerTo returns where a hook's answer goes. It is false if that is an inbox which the agent has not opened.
func answerTo(agent, event string) (io.Writer, bool) {
	socket, greeting, posts := shells.InboxOf(agent, event, os.Getenv)
	if !posts {
		return os.Stdout, true
	}
	return inbox{socket, greeting}, socket != ""
}

// Write posts one answer, on a connection of its own.
func (i inbox) Write(answer []byte) (int, error) {
	if len(answer) == 0 {
		return 0, nil
	}
	conn, err := rpc.Connect(i.socket)
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	if _, err := io.WriteString(conn, i.greeting+string(answer)); err != nil {
		return 0, err
	}
	return len(answer), nil
}
