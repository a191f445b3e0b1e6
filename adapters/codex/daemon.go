package codex

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"path/filepath"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/tidwall/gjson"

	"agentsync/internal/self"
)

// errNoDaemon is for a conversation whose terminal or editor runs it alone, where no other process can reach it.
var errNoDaemon = errors.New("it does not run on Codex's shared daemon")

// daemon is a connection to Codex's shared app server, which speaks JSON-RPC over a WebSocket.
type daemon struct {
	conn  *websocket.Conn
	calls int64
}

// dialDaemon connects to the daemon if one runs. It starts none.
func (a adapter) dialDaemon(ctx context.Context) (*daemon, error) {
	const longestAnswer = 16 << 20 // a queued prompt may hold pictures
	// The link's own path may be too long for a socket's address.
	socket, err := filepath.EvalSymlinks(filepath.Join(a.dir, "app-server-control", "app-server-control.sock"))
	if err != nil {
		return nil, errNoDaemon
	}
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", socket)
	}
	client := &http.Client{Transport: &http.Transport{DialContext: dial, DisableKeepAlives: true}}
	conn, _, err := websocket.Dial(ctx, "ws://localhost", &websocket.DialOptions{HTTPClient: client}) //nolint:bodyclose // Dial owns the body
	if err != nil {
		return nil, fmt.Errorf("connect to Codex's daemon: %w", err)
	}
	conn.SetReadLimit(longestAnswer)
	d := &daemon{conn: conn}
	_, err = d.call(ctx, "initialize", object{
		"clientInfo":   object{"name": "agentsync", "version": self.Version},
		"capabilities": object{"experimentalApi": true}, // for the queue
	})
	if err == nil {
		err = wsjson.Write(ctx, conn, object{"method": "initialized"})
	}
	if err != nil {
		d.close()
		return nil, err
	}
	return d, nil
}

func (d *daemon) close() { _ = d.conn.Close(websocket.StatusNormalClosure, "") } // every call has had its answer

// call returns a request's result, and skips what else the daemon sends meanwhile.
func (d *daemon) call(ctx context.Context, method string, params object) (gjson.Result, error) {
	d.calls++
	err := wsjson.Write(ctx, d.conn, object{"id": d.calls, "method": method, "params": params})
	for err == nil {
		var data []byte
		_, data, err = d.conn.Read(ctx)
		switch answer := gjson.ParseBytes(data); {
		case answer.Get("id").Int() != d.calls || answer.Get("method").Exists():
		case answer.Get("error").Exists():
			err = errors.New(answer.Get("error.message").Str)
		default:
			return answer.Get("result"), nil
		}
	}
	return gjson.Result{}, fmt.Errorf("%s on Codex's daemon: %w", method, err)
}
