package bus_test

import (
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"testing"
	"time"

	"agentsync/bus"
	"agentsync/internal/safewrite"
	"agentsync/kv"
)

func TestMemoPrunesByEachLifetimeAcrossARestart(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	with := func(use func(*kv.Memo) error) {
		t.Helper()
		local, err := bus.Open(t.Context(), bus.Options{
			Dir: filepath.Join(dir, "bus"), KeyFile: filepath.Join(dir, "key"), Guard: &safewrite.Guard{}, Log: slog.New(slog.DiscardHandler),
		})
		if err != nil {
			t.Fatal(err)
		}
		defer local.Close()
		if err := use(local.Memo()); err != nil {
			t.Fatal(err)
		}
	}
	with(func(m *kv.Memo) error { return errors.Join(m.Set("long", 1), m.SetFor("short", 2, time.Hour)) })
	with(func(m *kv.Memo) error {
		if err := m.Prune(t.Context(), time.Now()); !m.Get("short", new(int)) {
			return fmt.Errorf("pruned early: %w", err)
		}
		return m.Prune(t.Context(), time.Now().Add(2*time.Hour))
	})
	with(func(m *kv.Memo) error {
		if !m.Get("long", new(int)) || m.Get("short", new(int)) {
			return errors.New("want only the long-lived entry")
		}
		return nil
	})
}
