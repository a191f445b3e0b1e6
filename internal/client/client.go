// Package client calls the node, starting it if need be.
package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"agentsync/adapters/registry"
	"agentsync/internal/api"
	"agentsync/internal/proc"
	"agentsync/internal/rpc"
	"agentsync/internal/self"
)

const (
	startTimeout = 30 * time.Second
	// silence is how long the node may say nothing; at work it reports progress.
	silence = 30 * time.Second
)

// Client is where a caller stands. It is a value: copy it to change a field.
type Client struct {
	Home      self.Home
	Cwd       string
	Project   string // a path or name that overrides Cwd
	Vars      map[string]string
	Ancestors []int
	MCP       *rpc.MCPCaller
	// Watches, if set, outlast a call, so that the next reads only what has changed.
	Watches *Watches
	// Placeless is passed on in each request.
	Placeless bool
	// NoStart makes a call fail with rpc.ErrNoNode rather than start the node.
	NoStart bool
	// Notice and Progress, if set, are told what is not part of a result.
	// Progress gets "" when the wait is over.
	Notice   func(string)
	Progress func(string)

	seesThrough bool // see Write
}

// New returns a client for this process.
func New() (Client, error) {
	home, err := self.FindHome()
	if err != nil {
		return Client{}, err
	}
	cwd, err := os.Getwd()
	if err != nil {
		return Client{}, fmt.Errorf("find the current folder: %w", err)
	}
	return Client{Home: home, Cwd: cwd, Vars: rpc.Vars(), Ancestors: proc.Ancestors()}, nil
}

// Call runs an operation.
func Call[A, R any](ctx context.Context, c Client, op api.Op[A, R], args A) (R, error) {
	result, settle, err := Fetch(ctx, c, op, args)
	settle(err == nil)
	return result, err
}

// Fetch runs an operation whose result is to be passed on. The caller must
// then call settle, saying whether it was: only then does it count as delivered.
func Fetch[A, R any](ctx context.Context, c Client, op api.Op[A, R], args A) (result R, settle func(passedOn bool), err error) {
	conn, response, err := c.exchange(ctx, op.Name, args)
	if err != nil {
		return result, func(bool) {}, err
	}
	return result, func(passedOn bool) {
		if passedOn && response.WantAck {
			// The node closes once it has recorded the delivery.
			_ = conn.SetDeadline(time.Now().Add(time.Second))
			_, _ = io.WriteString(conn, rpc.Ack)
			_, _ = io.Copy(io.Discard, conn)
		}
		_ = conn.Close()
	}, json.Unmarshal(response.Result, &result)
}

// exchange sends a request until a node takes it, and leaves the connection open.
func (c Client) exchange(ctx context.Context, op string, args any) (rpc.Conn, rpc.Response, error) {
	encoded, err := json.Marshal(args)
	if err != nil {
		return nil, rpc.Response{}, err
	}
	request := rpc.Request{
		Op: op, Version: self.Version, Cwd: c.Cwd, Project: c.Project, Vars: c.Vars, Ancestors: c.Ancestors, MCP: c.MCP,
		Placeless: c.Placeless, Args: encoded, Path: os.Getenv("PATH"),
	}
	for deadline := time.Now().Add(startTimeout); ; {
		conn, err := c.dial(deadline)
		if err != nil {
			return nil, rpc.Response{}, err
		}
		response, err := c.await(ctx, conn, request)
		if err == nil && !response.Restart {
			return conn, response, nil
		}
		_ = conn.Close()
		if !response.Restart {
			return nil, response, err
		}
		if ctx.Err() != nil {
			return nil, response, ctx.Err()
		}
		if time.Now().After(deadline) {
			return nil, response, lostNode{err}
		}
	}
}

func (c Client) dial(deadline time.Time) (rpc.Conn, error) {
	if conn, err := rpc.Dial(c.Home); c.NoStart || !errors.Is(err, rpc.ErrNoNode) {
		return conn, err
	}
	if err := registry.CheckHome(c.Home, c.Vars); err != nil {
		return nil, err
	}
	return rpc.DialOrStart(c.Home, deadline)
}

func (c Client) await(ctx context.Context, conn rpc.Conn, request rpc.Request) (response rpc.Response, err error) {
	if !c.seesThrough {
		defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	}
	_ = conn.SetDeadline(time.Now().Add(silence))
	if err := json.NewEncoder(conn).Encode(request); err != nil {
		return rpc.Response{Restart: ctx.Err() == nil}, fmt.Errorf("write to the node: %w", err)
	}
	responses, waited := json.NewDecoder(conn), false
	for accepted := false; ; accepted = true {
		response = rpc.Response{}
		if err := responses.Decode(&response); ctx.Err() != nil && !c.seesThrough {
			return response, ctx.Err()
		} else if err != nil {
			// A node that leaves before taking a request has done nothing with it.
			response.Restart = !accepted && !errors.Is(err, os.ErrDeadlineExceeded)
			return response, lostNode{fmt.Errorf("the node did not answer: %w; see %s", err, c.Home.Log())}
		}
		if !response.Working {
			break
		}
		if c.seesThrough && !accepted { // any sooner, the node might read it along with the request
			defer context.AfterFunc(ctx, func() { _, _ = io.WriteString(conn, rpc.Cancel) })()
		}
		_ = conn.SetDeadline(time.Now().Add(silence))
		if response.Parked {
			_ = conn.SetDeadline(time.Time{})
		}
		if response.Progress != "" && c.Progress != nil {
			c.Progress(response.Progress)
			waited = true
		}
	}
	if waited {
		c.Progress("")
	}
	for i := 0; c.Notice != nil && i < len(response.Notices); i++ {
		c.Notice(response.Notices[i])
	}
	switch {
	case response.Usage:
		return response, api.UsageError(response.Error)
	case response.Error != "":
		return response, errors.New(response.Error)
	}
	return response, conn.SetDeadline(time.Time{})
}
