package sharing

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
	known := contents{numbers: map[string]int{}}
	look := func() error { known.look(b.Context(), root); return nil }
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
	b.ReportMetric(float64(len(known.index.first)+len(known.index.later))*8/1e6, "MB")
}
