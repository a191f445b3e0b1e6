package node

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"agentsync/internal/service"
)

func TestAFailureWhileStoppingIsStillLogged(t *testing.T) {
	var log strings.Builder
	ctx, stop := context.WithCancelCause(t.Context())
	n := &node{run: &service.Run{Ctx: ctx, Log: slog.New(slog.NewTextHandler(&log, nil))}, stop: stop}
	stop(errStopped)
	n.report(fmt.Errorf("read: %w", context.Canceled))
	n.report(fmt.Errorf("ask: %w", errStopped))
	n.report(errors.New("close the index: disk I/O error"))
	if got := log.String(); strings.Count(got, "\n") != 1 || !strings.Contains(got, "close the index") {
		t.Fatalf("logged:\n%s", got)
	}
}
