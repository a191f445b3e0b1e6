package node

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"agentsync/internal/api"
	"agentsync/internal/paths"
	"agentsync/internal/version"
	"agentsync/internal/wire"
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

// listen opens the socket, in place of any before. The lock is held, so no
// other node is behind an existing file.
func (n *node) listen() error {
	socket := n.Home.Socket()
	if dir := n.Home.SocketDir(); dir != n.Home.State {
		if err := errors.Join(os.MkdirAll(dir, 0o700), paths.CheckOwned(dir)); err != nil {
			return err
		}
	}
	n.server.listenerMu.Lock()
	defer n.server.listenerMu.Unlock()
	if n.server.closed {
		return nil
	} else if n.server.listener != nil {
		_ = n.server.listener.Close()
	}
	_ = os.Remove(socket)
	listener, err := listenPrivately(socket)
	if err != nil {
		return err
	}
	n.server.listener = listener
	n.workers.Go(func() {
		for {
			conn, err := listener.Accept()
			if errors.Is(err, net.ErrClosed) {
				return
			} else if err != nil {
				n.report(err)
				time.Sleep(50 * time.Millisecond) // out of descriptors, most likely
				continue
			}
			n.workers.Go(func() { n.serve(conn) })
		}
	})
	return nil
}

func (s *server) close() {
	s.listenerMu.Lock()
	defer s.listenerMu.Unlock()
	if s.closed = true; s.listener != nil {
		_ = s.listener.Close()
	}
}

// call is one request while it is answered.
type call struct {
	wire.Request
	ctx     context.Context // ends when the client goes or the node stops
	conn    net.Conn
	acked   chan struct{} // closed when the client has passed the result on
	notices []string
	// settle, if set, is told whether the client passed the result on.
	settle func(passedOn bool)

	writeMu sync.Mutex
	done    bool
}

func (c *call) notice(format string, args ...any) {
	c.notices = append(c.notices, fmt.Sprintf(format, args...))
}

func (c *call) send(response wire.Response, last bool) {
	c.writeMu.Lock()
	defer c.writeMu.Unlock()
	if !c.done {
		c.done = last
		_ = c.conn.SetWriteDeadline(time.Now().Add(writeTimeout))
		_ = json.NewEncoder(c.conn).Encode(response) // a client that has gone never acknowledges
	}
}

func (n *node) serve(conn net.Conn) {
	defer conn.Close()
	c := &call{conn: conn, acked: make(chan struct{})}
	interrupt := context.AfterFunc(n.ctx, func() { _ = conn.Close() })
	line, err := bufio.NewReader(io.LimitReader(conn, maxRequest)).ReadBytes('\n')
	if !interrupt() || err != nil || json.Unmarshal(line, &c.Request) != nil {
		return
	}
	if c.Op != api.Status.Name { // to ask whether it runs is not to use it
		n.server.clients.Add(1)
		defer func() {
			n.server.lastUsed.Store(time.Now().Unix())
			n.server.clients.Add(-1)
		}()
	}
	if err := n.admit(c); err != nil {
		c.send(wire.Response{Restart: n.ctx.Err() != nil, Error: err.Error()}, true)
		return
	}
	if c.Op == wire.OpNATS {
		n.pipeBus(c)
		return
	}
	if c.Op == api.OpCarry {
		n.carry(c)
		return
	}
	var hangUp context.CancelFunc
	c.ctx, hangUp = context.WithCancel(n.ctx)
	defer hangUp()
	gone := make(chan struct{})
	go func() {
		defer close(gone)
		defer hangUp()
		if readAck(conn) {
			close(c.acked)
		}
	}()
	n.answer(c, gone)
}

func readAck(conn net.Conn) bool {
	ack := make([]byte, len(wire.Ack))
	_, err := io.ReadFull(conn, ack)
	return err == nil && string(ack) == wire.Ack
}

// admit decides whether this node, as it is, should take a request.
func (n *node) admit(c *call) error {
	if c.Op == api.Status.Name || c.Op == api.Stop.Name {
		return nil
	}
	if version.Newer(c.Version, version.Current) {
		n.stop(errReplaced)
	}
	if c.Op != wire.OpHook {
		n.reopenAfterFailure()
	}
	// A hook goes on with the last good settings; a command says what is wrong.
	if err := n.checkStamps(); err != nil && c.Op != wire.OpHook {
		return err
	}
	return context.Cause(n.ctx)
}

func (n *node) answer(c *call, gone <-chan struct{}) {
	if c.Op != wire.OpHook {
		c.send(wire.Response{Working: true}, false)
		working, finished := context.WithCancel(context.Background())
		defer finished()
		go n.showProgress(working, c)
	}
	response := wire.Response{}
	result, err := n.dispatch(c)
	if err == nil {
		response.Result, err = json.Marshal(result)
	}
	if err != nil {
		_, response.Usage = errors.AsType[api.UsageError](err)
		response.Error = err.Error()
		n.reportIfDamage(err)
		// Work that the node's own leaving cut short had only read so far.
		response.Restart = n.ctx.Err() != nil && (errors.Is(err, context.Canceled) || errors.Is(context.Cause(n.ctx), errReindex))
	}
	response.Notices, response.WantAck = c.notices, c.settle != nil
	c.send(response, true)
	if c.settle != nil {
		_ = c.conn.SetReadDeadline(time.Now().Add(writeTimeout))
		<-gone
		select {
		case <-c.acked:
			c.settle(true)
		default:
			c.settle(false)
		}
	}
}

func (n *node) dispatch(c *call) (result any, err error) {
	defer func() {
		if fault := recover(); fault != nil {
			n.log.Error("a request panicked", "op", c.Op, "fault", fault, "stack", string(debug.Stack()))
			err = fmt.Errorf("a fault in agentsync: %v; see %s", fault, n.Home.Log())
		}
	}()
	handle, known := routes[c.Op]
	if !known {
		return nil, fmt.Errorf("the running node, version %s, does not know %q; `agentsync node stop` ends it", version.Current, c.Op)
	}
	return handle(n, c)
}

// showProgress also tells the client that the node is not stuck.
func (n *node) showProgress(ctx context.Context, c *call) {
	ticker := time.NewTicker(500 * time.Millisecond)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			c.send(wire.Response{Working: true, Progress: n.stores.Progress()}, false)
		}
	}
}

// pipeBus joins a client to the embedded server.
func (n *node) pipeBus(c *call) {
	token, _ := json.Marshal(n.token)
	c.send(wire.Response{Result: token}, true)
	_ = c.conn.SetDeadline(time.Now().Add(writeTimeout))
	if !readAck(c.conn) || c.conn.SetDeadline(time.Time{}) != nil {
		return
	}
	pipe, err := n.bus.Pipe()
	if err != nil {
		n.report(err)
		return
	}
	hangUp := func() { _, _ = pipe.Close(), c.conn.Close() }
	defer context.AfterFunc(n.ctx, hangUp)()
	n.workers.Go(func() {
		defer hangUp()
		_, _ = io.Copy(pipe, c.conn)
	})
	defer hangUp()
	_, _ = io.Copy(c.conn, pipe)
}
