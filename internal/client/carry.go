package client

import (
	"context"
	"errors"
	"io"

	"agentsync/internal/api"
	"agentsync/internal/rpc"
)

// Carry returns a connection on which the node will speak to the hub at the other end of a link.
func (c Client) Carry(ctx context.Context) (rpc.Conn, error) {
	conn, _, err := c.exchange(ctx, api.OpCarry, api.None{})
	if err != nil {
		return nil, err
	}
	if _, err := io.WriteString(conn, rpc.Ack); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	return conn, nil
}
