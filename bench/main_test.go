// Package bench measures the built program. docs/performance.md and
// docs/conflicts.md give the results, and how to repeat them.
package bench

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"agentsync/internal/api"
	"agentsync/internal/client"
	"agentsync/internal/testkit/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

// call runs an operation without the cost of starting a process.
func call[A, R any](b *testing.B, h *testbed.Host, op api.Op[A, R], args A) R {
	b.Helper()
	result, err := client.Call(b.Context(), h.Client(h.Dir), op, args)
	if err != nil {
		b.Fatal(err)
	}
	return result
}

// percentile gives a share of the samples, in milliseconds.
func percentile(samples []time.Duration, share float64) float64 {
	slices.Sort(samples)
	return float64(samples[int(share*float64(len(samples)-1))]) / float64(time.Millisecond)
}

// procField reads a number from a file of /proc/PID, after a label.
func procField(b *testing.B, pid int, file, label string) float64 {
	b.Helper()
	content, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/" + file)
	_, rest, found := strings.Cut(string(content), label)
	if err != nil || !found {
		b.Skip("needs Linux's /proc")
	}
	value, _ := strconv.ParseFloat(strings.Fields(rest)[0], 64)
	return value
}

func residentMB(b *testing.B, pid int) float64 { return procField(b, pid, "status", "VmRSS:") / 1024 }

// privateMB leaves out the program's own file, which all its processes share.
func privateMB(b *testing.B, pid int) float64 { return procField(b, pid, "status", "RssAnon:") / 1024 }

// cpuTime is what a process and the children that it has waited for have used.
func cpuTime(b *testing.B, pid int) time.Duration {
	b.Helper()
	stat, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	if err != nil {
		b.Skip("needs Linux's /proc")
	}
	var ticks int
	for _, field := range strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')'):]))[12:16] {
		n, _ := strconv.Atoi(field)
		ticks += n
	}
	return time.Duration(ticks) * 10 * time.Millisecond
}

// idleCPU is the percentage of a core that a process uses over a span.
func idleCPU(b *testing.B, pid int, span time.Duration) float64 {
	before := cpuTime(b, pid)
	time.Sleep(span)
	return 100 * float64(cpuTime(b, pid)-before) / float64(span)
}

// scale multiplies the sizes of the benchmarks that do not try several.
func scale() int {
	factor, _ := strconv.Atoi(os.Getenv("AGENTSYNC_BENCH_SCALE"))
	return max(factor, 1)
}

// repository returns the git repository that a benchmark is to work on.
func repository(b *testing.B) string {
	b.Helper()
	if os.Getenv("AGENTSYNC_BENCH_REPO") == "" {
		b.Skip("set AGENTSYNC_BENCH_REPO to a git repository, which is only read")
	}
	return os.Getenv("AGENTSYNC_BENCH_REPO")
}
