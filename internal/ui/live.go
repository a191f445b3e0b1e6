package ui

import (
	"context"
	"io"
	"net/http"
	"time"

	"agentsync/internal/api"
	"agentsync/internal/client"
)

const (
	// liveGap gathers a burst of facts into one line.
	liveGap = 100 * time.Millisecond
	// livePulse covers what changes with time alone, such as a host that falls silent.
	livePulse = 15 * time.Second
)

// feedOf checks the project first, so that a mistyped one is not followed for ever.
func (s *server) feedOf(ctx context.Context, c client.Client) (*feed, error) {
	if _, err := client.Call(ctx, c, api.Watch, ""); err != nil {
		return nil, err
	}
	return s.feeds.of(c), nil
}

// live writes a server-sent event at once, and then whenever the project may
// have changed. It carries no data: a page that missed some has nothing to replay.
func (s *server) live(w http.ResponseWriter, r *http.Request) {
	source, err := s.feedOf(r.Context(), s.clientFor(r))
	if err != nil {
		writeFailure(w, err)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for {
		changed := source.changed.Next()
		if _, err := io.WriteString(w, "data: changed\n\n"); err != nil || http.NewResponseController(w).Flush() != nil {
			return
		}
		select {
		case <-r.Context().Done():
			return
		case <-time.After(livePulse):
		case <-changed:
			time.Sleep(liveGap)
		}
	}
}
