package bench

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/testkit/testbed"
)

// The recorded session that generated stores repeat.
const (
	recordedID   = "45f50715-2309-4a57-ad98-10fac391b460"
	recordedFile = "../testdata/stores/claude/home/.claude/projects/-home-dev-shop-web/" + recordedID + ".jsonl"
)

// generate fills a host's store with sessions of about a size, over twenty projects.
func generate(b *testing.B, h *testbed.Host, sessions, size int) {
	b.Helper()
	recorded, err := os.ReadFile(recordedFile)
	if err != nil {
		b.Fatal(err)
	}
	for i := range sessions {
		id, dir := fmt.Sprintf("%08d%s", i, recordedID[8:]), h.Dir
		if i%20 != 0 {
			dir = filepath.Join(h.Home, fmt.Sprint("project", i%20))
		}
		// A year back, as most of a store is.
		year := fmt.Sprintf(`"timestamp":"%d-`, time.Now().Year()-1)
		one := replace(string(recorded), recordedID, id, "/home/dev/shop", dir, `"timestamp":"2026-`, year)
		var content bytes.Buffer
		for copies := 0; copies == 0 || content.Len()+len(one)/2 < size; copies++ {
			unique := fmt.Sprintf("%d-%d-", i, copies)
			content.WriteString(replace(one, `uuid":"`, `uuid":"`+unique, `msg_`, `msg_`+unique, `toolu_`, `toolu_`+unique))
		}
		h.Write(filepath.Join(h.Home, ".claude", "projects", fmt.Sprint("p", i%20), id+".jsonl"), content.String())
	}
}

// replace takes pairs as a strings.Replacer does, and is many times faster on a long text.
func replace(text string, pairs ...string) string {
	for pair := range slices.Chunk(pairs, 2) {
		text = strings.ReplaceAll(text, pair[0], pair[1])
	}
	return text
}

func timed(run func()) time.Duration {
	began := time.Now()
	run()
	return time.Since(began)
}

func repeat(times int, run func()) (samples []time.Duration) {
	for range times {
		samples = append(samples, timed(run))
	}
	return samples
}

func awaitSearchIndex(h *testbed.Host) {
	for strings.Contains(h.Try("search", "cart").Stderr, "incomplete") {
	}
}

// BenchmarkFirstList reads a cold store. AGENTSYNC_BENCH_RIVAL may hold a
// shell command that reads the same store, for a ratio.
func BenchmarkFirstList(b *testing.B) {
	for _, sessions := range []int{400, 4000} {
		b.Run(fmt.Sprint(sessions/2, "MB"), func(b *testing.B) {
			ann := testbed.New(b).Host("ann")
			generate(b, ann, sessions, 500_000)
			b.ReportMetric(timed(func() { ann.Run() }).Seconds(), "first-screen-s")
			ann.Run("uninstall", "--purge", "--yes")
			var listing api.Listing
			took := timed(func() { listing = testbed.JSON[api.Listing](ann, "list", "--all") })
			if listing.Total != sessions || len(listing.Problems) > 0 {
				b.Fatalf("listed %d, with %v", listing.Total, listing.Problems)
			}
			pid := call(b, ann, api.Status, api.None{}).PID
			used := cpuTime(b, pid)
			b.ReportMetric(took.Seconds(), "list-all-s")
			b.ReportMetric((took + timed(func() { awaitSearchIndex(ann) })).Seconds(), "searchable-s")
			b.ReportMetric(procField(b, pid, "status", "VmHWM:")/1024, "peak-MB")
			b.ReportMetric(percentile(repeat(40, func() { ann.Run("list") }), 0.5), "warm-list-ms")
			if ann.Run("node", "stop"); os.Getenv("AGENTSYNC_BENCH_RIVAL") != "" {
				rival := ann.Command(b.Context(), ann.Home, "sh", "-c", os.Getenv("AGENTSYNC_BENCH_RIVAL"))
				rivalTook := timed(func() {
					if output, err := rival.CombinedOutput(); err != nil {
						b.Fatal(err, string(output))
					}
				})
				b.ReportMetric(took.Seconds()/rivalTook.Seconds(), "x-rival")
				b.ReportMetric(float64(used)/float64(rival.ProcessState.UserTime()+rival.ProcessState.SystemTime()), "x-rival-CPU")
			}
		})
	}
}

// BenchmarkAppendedLine times a reply from the transcript into the index.
func BenchmarkAppendedLine(b *testing.B) {
	ann := testbed.New(b).Host("ann")
	small, large := ann.Unhooked("claude", "Small."), ann.Unhooked("claude", "Large.")
	for session, megabytes := range map[*testbed.Session]int{small: 1, large: 500 * scale()} {
		for i := range megabytes * 20 {
			call := model.Command{CallID: fmt.Sprint(i), Line: "make", Running: true}
			done := model.Command{CallID: call.CallID, Output: strings.Repeat("output ", 7000)}
			session.Record(model.Entry{Kind: model.EntryPrompt, Text: "Go on."},
				model.Entry{Kind: model.EntryCommand, Command: &call}, model.Entry{Kind: model.EntryCommand, Command: &done})
		}
	}
	ann.Run("list")
	samples := map[*testbed.Session][]time.Duration{}
	for range 200 {
		for _, session := range []*testbed.Session{small, large} {
			samples[session] = append(samples[session], timed(func() {
				session.Record(model.Entry{Kind: model.EntryReply, Text: "More."})
				call(b, ann, api.List, api.ListArgs{})
			}))
		}
	}
	b.ReportMetric(percentile(samples[small], 0.5), "1MB-ms")
	b.ReportMetric(percentile(samples[large], 0.5)/percentile(samples[small], 0.5), "large-x")
}

// BenchmarkIdleWithHistory has a live session, an MCP server and 10,000 sessions on disk.
func BenchmarkIdleWithHistory(b *testing.B) {
	ann := testbed.New(b).Host("ann")
	generate(b, ann, 10_000*scale(), 1)
	took := timed(func() { awaitSearchIndex(ann) })
	b.ReportMetric(took.Seconds(), "searchable-s")
	b.ReportMetric(procField(b, call(b, ann, api.Status, api.None{}).PID, "status", "VmHWM:")/1024, "indexing-MB")
	ann.Run("node", "stop")
	ann.Session("claude", "Stay.").Reply("Done.")
	server := ann.MCP()
	server.Call("list_sessions", nil)
	pid := call(b, ann, api.Status, api.None{}).PID
	// The embedded server's clock ticks as often, so no node can cost less than this.
	ticking := exec.CommandContext(b.Context(), goProgram(b, `import "time"; func main() { for range time.Tick(100 * time.Millisecond) {} }`))
	if err := ticking.Start(); err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = ticking.Wait() })
	floor := idleCPU(b, ticking.Process.Pid, 30*time.Second) // the node tidies up meanwhile
	used := idleCPU(b, pid, time.Minute)
	b.ReportMetric(used, "%CPU")
	b.ReportMetric(used/floor, "x-ticking")
	b.ReportMetric(residentMB(b, pid), "node-MB")
	b.ReportMetric(residentMB(b, server.PID), "mcp-MB")
	b.ReportMetric(privateMB(b, pid), "node-private-MB")
	b.ReportMetric(privateMB(b, server.PID), "mcp-private-MB")
}

// goProgram builds a program from what follows its package clause.
func goProgram(b *testing.B, source string) string {
	dir := b.TempDir()
	_ = os.WriteFile(filepath.Join(dir, "main.go"), []byte("package main\n"+source), 0o600)
	build := exec.Command("go", "build", "-ldflags=-s -w", "-o", "program", "main.go")
	build.Dir = dir
	if output, err := build.CombinedOutput(); err != nil {
		b.Fatal(err, string(output))
	}
	return filepath.Join(dir, "program")
}
