package ui_test

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"agentsync/internal/model"
	"agentsync/internal/testkit/testbed"
)

// BenchmarkPage times a page from the opening of its link until its view is
// drawn, with 1,000 sessions and 100,000 edits in the last hours. A "cold" one
// also counts the start of `agentsync ui`, which reads the events from the bus.
func BenchmarkPage(b *testing.B) {
	const sessions, editsEach = 1000, 100
	p := newPage(b)
	ann := testbed.New(b).Host("ann")
	for i := range sessions {
		entries := make([]model.Entry, editsEach)
		for j := range entries {
			entries[j] = model.Entry{Kind: model.EntryEdit, Time: time.Now().Add(-time.Duration(j)*time.Minute - time.Duration(i)*time.Second), Edit: &model.Edit{
				Path: filepath.Join(ann.Dir, fmt.Sprintf("part%d.go", (i+j)%200)), Op: model.OpModify, CallID: fmt.Sprint(i, "-", j),
				Patches: []model.Patch{{Old: priceLine, New: fmt.Sprint("sum += ", i*editsEach+j)}},
			}}
		}
		ann.Unhooked("claude", fmt.Sprint("Convert part ", i)).Record(entries...)
	}
	ann.Run("task", "list") // which waits until all is indexed
	warm := serve(b, ann)
	testbed.Eventually(b, "all the events", func() bool { return gjson.Get(warm.get("/api/timeline"), "events").Int() >= sessions*editsEach })

	for _, view := range []struct{ name, selector, words string }{
		{"overview", ".session", "Convert part"},
		{"sessions", ".session", "Convert part"},
		{"timeline", "main:has(.mark) .summary", " events in 1,000 lanes"},
	} {
		for _, start := range []string{"warm", "cold"} {
			b.Run(view.name+"/"+start, func(b *testing.B) {
				for b.Loop() {
					d := warm
					if start == "cold" {
						d = serve(b, ann)
					}
					p.open(d.link + "#/" + view.name)
					p.see(view.selector, view.words)
					b.StopTimer()
					p.open("about:blank")
					d.get("/api/timeline") // so that its reading does not slow the next round
					b.StartTimer()
				}
			})
		}
	}
}
