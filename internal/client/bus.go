package client

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"time"

	"github.com/nats-io/nats.go"

	"agentsync/bus"
	"agentsync/internal/api"
	"agentsync/internal/rpc"
)

// ErrNodeLeft means that the node stopped while its bus was being read.
var ErrNodeLeft = errors.New("the node stopped")

// existingConn gives the NATS client a connection that is already open.
type existingConn struct{ rpc.Conn }

func (c existingConn) Dial(string, string) (net.Conn, error) { return c, nil }
func (existingConn) LocalAddr() net.Addr                     { return &net.UnixAddr{} }
func (existingConn) RemoteAddr() net.Addr                    { return &net.UnixAddr{} }

// connectBus connects to the node's bus over its socket. Closed is called when that connection ends.
func (c Client) connectBus(ctx context.Context, closed func()) (link *nats.Conn, err error) {
	conn, response, err := c.exchange(ctx, rpc.OpNATS, api.None{})
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = conn.Close()
		}
	}()
	var token string
	if err := json.Unmarshal(response.Result, &token); err != nil {
		return nil, err
	}
	if _, err := io.WriteString(conn, rpc.Ack); err != nil {
		return nil, err
	}
	return nats.Connect("nats://node", nats.SetCustomDialer(existingConn{conn}), nats.SkipHostLookup(), nats.NoReconnect(),
		nats.Timeout(10*time.Second), nats.Token(token), nats.ClosedHandler(func(*nats.Conn) { closed() }))
}

// ReadBus connects to the node's bus for as long as read runs.
func (c Client) ReadBus(ctx context.Context, read func(context.Context, bus.Reader) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	link, err := c.connectBus(ctx, func() { cancel(ErrNodeLeft) })
	if err != nil {
		return err
	}
	defer link.Close()
	reader, err := bus.NewReader(link)
	if err == nil {
		err = read(ctx, reader)
	}
	if err != nil && link.IsClosed() {
		return ErrNodeLeft
	}
	return err
}
