package cursor_test

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"agentsync/internal/model"
	"agentsync/internal/testkit/adaptertest"
)

// countingSink keeps no entries, so that the memory measured is the reader's.
type countingSink struct {
	adaptertest.Recorder
	entries int
}

func (s *countingSink) Add(model.ThreadID, model.Entry) { s.entries++ }
func (s *countingSink) Rewind(model.ThreadID, int)      {}

// BenchmarkNewMessage times picking up one bubble in a 1 GB database: 2,000
// composers of 50 bubbles, each of 10 kB, and a live one of 1,000.
func BenchmarkNewMessage(b *testing.B) {
	const composers, bubbles, liveBubbles = 2000, 50, 1000
	e := newEditor(b)
	padding := `,"padding":"` + strings.Repeat("x", 10_000) + `"}`
	talk := make([]string, liveBubbles)
	for i := range talk {
		talk[i] = strings.TrimSuffix([]func(string) string{asks, says, says, says, says}[i%5](strings.Repeat("word ", 60)), "}") + padding
	}
	members := func(minute int) string {
		return fmt.Sprintf(`%s,"lastUpdatedAt":%d`, inShop, 1800000000000+60_000*int64(minute))
	}
	for i := range composers {
		e.Exec(`BEGIN`)
		e.compose(fmt.Sprint("old", i), members(i), talk[:bubbles]...)
		e.Exec(`COMMIT`)
	}
	e.compose("c", members(composers), talk...)

	var sink countingSink
	var position []byte
	read := func() {
		for more := true; more; {
			progress, err := e.adapter.Read(b.Context(), e.Path, position, &sink)
			if err != nil {
				b.Fatal(err)
			}
			position, more = progress.Cursor, progress.More
		}
	}
	start := time.Now()
	read()
	first := time.Since(start)

	for n := liveBubbles; b.Loop(); n++ {
		b.StopTimer()
		e.put(fmt.Sprint("bubbleId:c:b", n), talk[1])
		e.Exec(`UPDATE cursorDiskKV SET value = json_insert(value, '$.fullConversationHeadersOnly[#]', json(?)) WHERE key = 'composerData:c'`,
			fmt.Sprintf(`{"bubbleId":"b%d","type":2}`, n))
		before := sink.entries
		b.StartTimer()
		if read(); sink.entries != before+1 {
			b.Fatalf("one message gave %d entries", sink.entries-before)
		}
	}
	info, err := os.Stat(e.Path)
	if err != nil {
		b.Fatal(err)
	}
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	b.ReportMetric(float64(info.Size())/1e6, "database-MB")
	b.ReportMetric(float64(memory.Sys)/1e6, "go-MB")
	b.ReportMetric(float64(len(position))/1e3, "cursor-kB")
	b.ReportMetric(first.Seconds(), "first-read-s")
}
