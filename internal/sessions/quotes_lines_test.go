package sessions

import (
	"os"
	"testing"
	"time"

	"agentsync/internal/git"
)

func BenchmarkLookAtASealedCheckout(b *testing.B) {
	root := os.Getenv("AGENTSYNC_BENCH_REPO")
	if root == "" {
		b.Skip("AGENTSYNC_BENCH_REPO names no clone")
	}
	timed := func(work func() error) float64 {
		began := time.Now()
		if err := work(); err != nil {
			b.Fatal(err)
		}
		return time.Since(began).Seconds()
	}
	var known contents
	look := func() error { return known.look(b.Context(), root) }
	status := func() error {
		_, err := git.Locate(root).Git(b.Context(), "status", "--porcelain")
		return err
	}
	first, later, baseline := timed(look), 0.0, 0.0
	for b.Loop() {
		later, baseline = later+timed(look), baseline+timed(status)
	}
	b.ReportMetric(first, "s/first")
	b.ReportMetric(later/float64(b.N), "s/later")
	b.ReportMetric(later/baseline, "later/status")
	b.ReportMetric(float64(len(known.lines.tracked)+len(known.lines.others))*8/1e6, "MB")
}
