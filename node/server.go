package node

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"agentsync/internal/api"
	"agentsync/internal/rpc"
	"agentsync/internal/self"
)

const (
	maxRequest   = 96 << 20 // a hook's payload may hold a whole file
	writeTimeout = 10 * time.Second
)

// server is the node's socket.
type server struct {
	clients  atomic.Int64
	lastUsed atomic.Int64 // Unix time

	listenerMu sync.Mutex
	listener   net.Listener
	closed     bool
}

func (s *server) touch() { s.lastUsed.Store(time.Now().Unix()) }

func (s *server) idleFor() time.Duration { return time.Since(time.Unix(s.lastUsed.Load(), 0)) }

func (s *server) close() {
	s.listenerMu.Lock()
	defer s.listenerMu.Unlock()
	s.closed = true
	if s.listener != nil {
		_ = s.listener.Close()
	}
}

// listen opens the socket, in place of any before. The lock is held, so no
// other node is behind an existing file.
func (n *node) listen() error {
	if dir := n.Home.SocketDir(); dir != n.Home.State {
		if err := errors.Join(os.MkdirAll(dir, 0o700), self.CheckOwned(dir)); err != nil {
			return err
		}
	}
	s := &n.server
	s.listenerMu.Lock()
	defer s.listenerMu.Unlock()
	if s.closed {
		return nil
	}
	if s.listener != nil {
		_ = s.listener.Close()
	}
	_ = os.Remove(n.Home.Socket())
	listener, err := listenPrivately(n.Home.Socket())
	if err != nil {
		return err
	}
	s.listener = listener
	n.workers.Go(func() { n.accept(listener) })
	return nil
}

func (n *node) accept(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil:
			n.report(err)
			time.Sleep(50 * time.Millisecond) // out of descriptors, most likely
		case !n.workers.Go(func() { n.serve(conn) }):
			n.refuse(conn)
		}
	}
}

// refuse tells a client that came as the node stops to ask the next one.
func (n *node) refuse(conn net.Conn) {
	defer conn.Close()
	(&client{conn: conn}).send(rpc.Response{Restart: true, Error: context.Cause(n.run.Ctx).Error()}, true)
}

func (n *node) serve(conn net.Conn) {
	defer conn.Close()
	var request rpc.Request
	interrupt := context.AfterFunc(n.run.Ctx, func() { _ = conn.Close() })
	line, err := bufio.NewReader(io.LimitReader(conn, maxRequest)).ReadBytes('\n')
	if !interrupt() || err != nil || json.Unmarshal(line, &request) != nil {
		return
	}
	if request.Op != api.Status.Name { // to ask whether it runs is not to use it
		n.server.clients.Add(1)
		defer n.server.clients.Add(-1)
		defer n.server.touch()
	}
	c := &client{conn: conn}
	switch err := n.admit(request); {
	case err != nil:
		c.send(rpc.Response{Restart: n.run.Ctx.Err() != nil, Error: err.Error()}, true)
	case request.Op == rpc.OpNATS:
		n.pipeBus(c)
	case request.Op == api.OpCarry:
		n.carryLink(c)
	default:
		n.answer(c, request)
	}
}

// admit decides whether this node, as it is, should take a request.
func (n *node) admit(request rpc.Request) error {
	if request.Op == api.Status.Name || request.Op == api.Stop.Name {
		return nil
	}
	if self.IsNewerVersion(request.Version, self.Version) {
		n.stop(errReplaced)
	}
	isHook := request.Op == rpc.OpHook
	if !isHook {
		n.reopenAfterFailure()
	}
	// A hook goes on with the last good settings; a command says what is wrong.
	if err := n.checkStamps(); err != nil && !isHook {
		return err
	}
	return context.Cause(n.run.Ctx)
}

// pipeBus joins a client to the embedded server.
func (n *node) pipeBus(c *client) {
	token, _ := json.Marshal(n.token)
	if !c.upgrade(rpc.Response{Result: token}) {
		return
	}
	pipe, err := n.bus.Pipe()
	if err != nil {
		n.report(err)
		return
	}
	hangUp := func() { _, _ = pipe.Close(), c.conn.Close() }
	defer context.AfterFunc(n.run.Ctx, hangUp)()
	defer hangUp()
	n.workers.Go(func() {
		defer hangUp()
		_, _ = io.Copy(pipe, c.conn)
	})
	_, _ = io.Copy(c.conn, pipe)
}

// carryLink gives the relay a connection that ssh brought.
func (n *node) carryLink(c *client) {
	if err := n.Team.CheckFarEnd(); err != nil {
		c.send(rpc.Response{Error: err.Error()}, true)
	} else if c.upgrade(rpc.Response{}) {
		n.Team.Carry(c.conn)
	}
}
