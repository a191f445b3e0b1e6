package hub

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"time"

	"agentsync/bus/protocol"
	"agentsync/internal/model"
)

// health is served without a login, so it names no host and no project.
type health struct {
	Status   string               `json:"status"`
	Problems []string             `json:"problems"`
	Members  int                  `json:"members"`
	Online   int                  `json:"online"`
	Streams  map[model.Lane]usage `json:"streams"`
}

type usage struct {
	Messages uint64 `json:"messages"`
	Bytes    uint64 `json:"bytes"`
	Limit    int64  `json:"limit"`
}

func (h *Hub) serveHealth() error {
	if h.options.Health == "" {
		return nil
	}
	listener, err := net.Listen("tcp", h.options.Health)
	if err != nil {
		return fmt.Errorf("the health endpoint: %w", err)
	}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /healthz", func(w http.ResponseWriter, r *http.Request) {
		report := h.check(r.Context())
		w.Header().Set("Content-Type", "application/json")
		if len(report.Problems) > 0 {
			report.Status = "failing"
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		_ = json.NewEncoder(w).Encode(report)
	})
	web := &http.Server{Handler: routes, ReadHeaderTimeout: 5 * time.Second}
	h.workers.Go(func() { _ = web.Serve(listener) })
	context.AfterFunc(h.ctx, func() { _ = web.Close() })
	return nil
}

func (h *Hub) checkStreams(ctx context.Context) health {
	h.streamsMu.Lock()
	defer h.streamsMu.Unlock()
	report := health{Status: "ok", Problems: []string{}, Streams: map[model.Lane]usage{}}
	for _, lane := range protocol.Lanes() {
		stream, err := h.js.Stream(ctx, protocol.StreamName(lane))
		if err != nil {
			report.Problems = append(report.Problems, fmt.Sprintf("%s: %v", lane, err))
			continue
		}
		info := stream.CachedInfo()
		report.Streams[lane] = usage{info.State.Msgs, info.State.Bytes, info.Config.MaxBytes}
		// Old events make room for new ones; the other lanes refuse writes.
		if lane != model.LaneEvents && int64(info.State.Bytes) > info.Config.MaxBytes/10*9 {
			report.Problems = append(report.Problems, fmt.Sprintf("%s: over 90%% full; raise --max-megabytes", lane))
		}
	}
	return report
}

func (h *Hub) check(ctx context.Context) health {
	report := h.checkStreams(ctx)
	h.auth.mu.Lock()
	defer h.auth.mu.Unlock()
	for _, member := range h.admitted() {
		if report.Members++; member.Online {
			report.Online++
		}
	}
	return report
}
