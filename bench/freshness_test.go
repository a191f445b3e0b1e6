package bench

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"agentsync/adapters"
	"agentsync/internal/model"
	"agentsync/internal/testkit/testbed"
)

// BenchmarkHookWithoutABarrier runs a quiet hook among 10,000 sessions in 100 projects,
// of which eight are live, turn about on nodes that keep fresh as each system does.
func BenchmarkHookWithoutABarrier(b *testing.B) {
	bed := testbed.New(b)
	systems := []string{"linux", "darwin", "windows"}
	hooks, samples := map[string]func(){}, map[string][]time.Duration{}
	for _, goos := range systems {
		host := bed.Host(goos)
		host.Vars["AGENTSYNC_WATCH_AS"] = goos
		hooks[goos] = hookAmongOldSessions(b, host)
	}
	for range 500 {
		for _, goos := range systems {
			samples[goos] = append(samples[goos], timed(hooks[goos]))
		}
	}
	linux := percentile(samples["linux"], 0.5)
	b.ReportMetric(linux, "linux-ms")
	for _, goos := range systems[1:] {
		b.ReportMetric(percentile(samples[goos], 0.5)/linux, goos+"-x-linux")
	}
}

func hookAmongOldSessions(b *testing.B, host *testbed.Host) (hook func()) {
	lastMonth := time.Now().AddDate(0, -1, 0)
	for i := range 10_000 - 8 {
		actor, err := host.Actor("claude", filepath.Join(host.Home, fmt.Sprint("project", i%100)))
		if err == nil {
			err = actor.Record(model.Entry{Kind: model.EntryPrompt, Text: "Earlier.", Time: lastMonth})
		}
		if err == nil {
			err = os.Chtimes(actor.Transcript, lastMonth, lastMonth)
		}
		if err != nil {
			b.Fatal(err)
		}
	}
	var session *testbed.Session
	for i := range 8 {
		session = host.Session("claude", "Work.")
		session.Write(fmt.Sprint("file", i), "mine\n")
	}
	host.Run("agents") // waits until all is read
	args, payload := session.HookCall(adapters.HookEvent{Phase: adapters.PhaseBeforeTool, Command: "ls", CallID: "call"})
	return func() {
		cmd := host.Command(b.Context(), host.Dir, "agentsync", args...)
		cmd.Stdin = bytes.NewReader(payload)
		if printed, err := cmd.Output(); err != nil || len(printed) > 0 {
			b.Fatalf("%s: %v", printed, err)
		}
	}
}
