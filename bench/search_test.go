package bench

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"agentsync/adapters"
	"agentsync/internal/testkit/testbed"
)

// BenchmarkHookAfterASearch runs the hook that follows a search of a repository
// with 10,000 folders in node_modules: before the host knows of a seal, and after.
func BenchmarkHookAfterASearch(b *testing.B) {
	bed := testbed.New(b)
	ann, earlier := bed.Host("ann"), time.Now().Add(-time.Hour)
	ann.Write(".git/info/exclude", "node_modules\n")
	for i := range 8000 {
		for file := range 5 {
			ann.Write(fmt.Sprintf("node_modules/%d/%d/%d.js", i/4, i%4, file), "")
		}
	}
	err := filepath.WalkDir(ann.Dir+"/node_modules", func(path string, _ os.DirEntry, _ error) error { return os.Chtimes(path, earlier, earlier) })
	if err != nil {
		b.Fatal(err)
	}
	vault := ann.In(filepath.Join(ann.Home, "vault"))
	ann.Git("init", vault.Dir)
	vault.Git("commit", "--allow-empty", "-m", "Begin")
	ann.Run("join", bed.NATS())
	session := ann.Session("claude", "Work.")
	measure := func(name string) {
		var samples []time.Duration
		for range 50 {
			args, payload := session.HookCall(adapters.HookEvent{Phase: adapters.PhaseAfterTool, Command: "grep -rn total .", CallID: "call"})
			cmd := ann.Command(b.Context(), ann.Dir, "agentsync", args...)
			cmd.Stdin = bytes.NewReader(payload)
			samples = append(samples, timed(func() {
				if err := cmd.Run(); err != nil {
					b.Fatal(err)
				}
			}))
		}
		b.ReportMetric(percentile(samples[:1], 0.5), name+"-first-ms")
		b.ReportMetric(percentile(samples, 0.5), name+"-ms")
	}
	measure("no-seal")
	vault.Run("share", "--sealed")
	measure("seal")
}
