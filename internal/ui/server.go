// Package ui serves the dashboard: an embedded page, and JSON routes that are
// thin over the same calls as the CLI.
package ui

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"time"

	"agentsync/adapters/registry"
	"agentsync/internal/api"
	"agentsync/internal/client"
	"agentsync/internal/git"
)

type server struct {
	person client.Client
	feeds  *feeds
}

// Links open the dashboard.
type Links struct {
	Lasting string // holds the token, and is for the person's eyes alone
	Once    string // works once and for a moment, and so may be in a command line
}

// Serve runs the dashboard of c's project on loopback until the context ends.
// Port 0 means any. It calls ready with the links once they can be opened.
func Serve(ctx context.Context, c client.Client, port int, ready func(Links) error) error {
	person, err := asPerson(ctx, c)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
	if err != nil {
		return fmt.Errorf("serve the dashboard: %w", err)
	}
	defer listener.Close()
	s := &server{person: person, feeds: newFeeds(ctx)}
	defer s.feeds.close()
	s.feeds.of(person) // reads the history while the browser starts

	door := gate{port: listener.Addr().(*net.TCPAddr).Port, token: rand.Text()}
	once := newTicket(door.token)
	mux := http.NewServeMux()
	mux.Handle("POST /api/token", once)
	mux.Handle("/api/", door.requireToken(s.routes()))
	mux.Handle("/", assets())
	web := &http.Server{Handler: door.requireOwnPage(mux), ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = web.Close() })()

	page := "http://" + listener.Addr().String() + "/"
	if err := ready(Links{Lasting: page + "?token=" + door.token, Once: page + "?ticket=" + once.code}); err != nil {
		return err
	}
	if err := web.Serve(listener); ctx.Err() == nil {
		return err
	}
	return nil
}

// asPerson drops all that could identify a session. An agent may start the
// dashboard from its shell, and the page must not speak or read mail as that agent.
func asPerson(ctx context.Context, c client.Client) (client.Client, error) {
	c.Vars, c.Ancestors, c.MCP = registry.Locations(c.Vars), nil, nil
	scope, err := client.Call(ctx, c, api.Sync, api.SyncArgs{})
	if c.Project != "" {
		c.Project = scope.Project // a relative path would not survive the next line
	}
	c.Placeless = true
	c.Cwd = git.Locate(c.Cwd).Root // the page names files from the root
	c.Notice, c.Progress = nil, nil
	return c, err
}
