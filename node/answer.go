package node

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"agentsync/internal/api"
	"agentsync/internal/index"
	"agentsync/internal/proc"
	"agentsync/internal/rpc"
	"agentsync/internal/self"
	"agentsync/internal/service"
)

// client is one connection to the socket.
type client struct {
	conn net.Conn

	parked atomic.Bool // it expects no more signs of life

	writeMu sync.Mutex
	done    bool // the last response has been sent
}

func (c *client) send(response rpc.Response, last bool) {
	c.writeMu.Lock()
	defer c.writeMu.Unlock()
	if !c.done && (!c.parked.Load() || !response.Working) {
		c.parked.Store(response.Parked)
		c.done = last
		_ = c.conn.SetWriteDeadline(time.Now().Add(writeTimeout))
		_ = json.NewEncoder(c.conn).Encode(response) // a client that has gone never acknowledges
	}
}

func (c *client) readAck() bool {
	ack := make([]byte, len(rpc.Ack))
	_, err := io.ReadFull(c.conn, ack)
	return err == nil && string(ack) == rpc.Ack
}

// upgrade sends the last response, and reports whether the client is ready to speak another protocol.
func (c *client) upgrade(response rpc.Response) bool {
	c.send(response, true)
	_ = c.conn.SetDeadline(time.Now().Add(writeTimeout))
	return c.readAck() && c.conn.SetDeadline(time.Time{}) == nil
}

// answer runs a request's handler, and sends its result.
func (n *node) answer(c *client, request rpc.Request) {
	ctx, hangUp := context.WithCancel(n.run.Ctx)
	defer hangUp()
	acked := make(chan bool, 1)
	go func() { // it ends when serve closes the connection
		acked <- c.readAck()
		hangUp()
	}()
	if request.Op != rpc.OpHook {
		c.send(rpc.Response{Working: true}, false)
		working, finished := context.WithCancel(context.Background())
		defer finished()
		go n.showProgress(working, c)
	}
	call := &service.Call{Ctx: ctx, Request: request, Send: c.send}
	c.send(n.respond(call), true)
	if call.OnAck != nil {
		_ = c.conn.SetReadDeadline(time.Now().Add(writeTimeout))
		call.OnAck(<-acked)
	}
}

func (n *node) respond(call *service.Call) (response rpc.Response) {
	result, err := n.dispatch(call)
	if err == nil {
		response.Result, err = json.Marshal(result)
	}
	response.Notices, response.WantAck = call.Notices, call.OnAck != nil
	if err == nil {
		return response
	}
	if index.IsDamage(err) {
		n.report(err)
	}
	_, response.Usage = errors.AsType[api.UsageError](err)
	response.Error = err.Error()
	// Work that the node's own stopping cut short had only read so far, and can be asked again.
	stopping := context.Cause(n.run.Ctx)
	response.Restart = stopping != nil && errors.Is(err, context.Canceled) || errors.Is(stopping, errReindex)
	return response
}

func (n *node) dispatch(call *service.Call) (result any, err error) {
	op := call.Request.Op
	defer func() {
		if fault := recover(); fault != nil {
			n.run.Log.Error("a request panicked", "op", op, "fault", fault, "stack", string(debug.Stack()))
			err = fmt.Errorf("a fault in agentsync: %v; see %s", fault, n.Home.Log())
		}
	}()
	proc.BorrowFromPath("git", call.Request.Path)
	handle, known := n.routes[op]
	if !known {
		return nil, fmt.Errorf("the running node, version %s, does not know %q; `agentsync node stop` ends it", self.Version, op)
	}
	return handle(call)
}

// showProgress also tells the client that the node is not stuck.
func (n *node) showProgress(ctx context.Context, c *client) {
	ticker := time.NewTicker(500 * time.Millisecond)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			if c.parked.Load() {
				return
			}
			c.send(rpc.Response{Working: true, Progress: n.Stores.Reader.Progress()}, false)
		}
	}
}
