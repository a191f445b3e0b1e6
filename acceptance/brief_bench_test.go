package acceptance

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"agentsync/internal/api"
	"agentsync/internal/demo"
	"agentsync/internal/model"
	"agentsync/internal/testkit/testbed"
)

// BenchmarkBrief times the whole command on an indexed transcript of 100 MB.
// On Linux it also reports the peak memory of a node that did not index it.
func BenchmarkBrief(b *testing.B) {
	for name, sizes := range map[string]struct{ reply, output int }{"tool-output": {600, 40_000}, "all-talk": {40_000, 600}, "many-rounds": {600, 4000}} {
		b.Run(name, func(b *testing.B) {
			ann := testbed.New(b).Host("ann")
			session := ann.Unhooked("claude", "Move all money to cents.")
			rounds := grow(b, session, sizes.reply, sizes.output)
			testbed.Eventually(b, "the search index", func() bool { return ann.Try("search", "cents").Stderr == "" })
			ann.Run("node", "stop")
			ann.Run("brief", session.Ref)
			for b.Loop() {
				ann.Run("brief", session.Ref)
			}
			b.ReportMetric(float64(rounds), "rounds")
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", testbed.JSON[api.NodeStatus](ann, "node", "status").PID))
			if peak := regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status); peak != nil {
				kilobytes, _ := strconv.ParseFloat(string(peak[1]), 64)
				b.ReportMetric(kilobytes/1024, "peak-MB")
			}
		})
	}
}

// grow adds rounds, each with an edit and a command, until the transcript has 100 MB.
func grow(b *testing.B, session *testbed.Session, reply, output int) (rounds int) {
	words := func(length int) string { return strings.Repeat("The cart keeps its total in cents now.\n", length/40) }
	for ; ; rounds++ {
		if info, err := os.Stat(session.Transcript); err != nil {
			b.Fatal(err)
		} else if info.Size() >= 100<<20 {
			return rounds
		}
		id, line := fmt.Sprint(rounds), fmt.Sprintf("sum := %d", rounds+1)
		session.Record(
			model.Entry{Kind: model.EntryPrompt, Text: "Convert step " + id + ", and keep its callers compiling."},
			model.Entry{Kind: model.EntryEdit, Edit: &model.Edit{
				Path: filepath.Join(session.Cwd, fmt.Sprintf("cart%d.go", rounds%200)), CallID: "e" + id, Before: new(demo.Cart), Patches: []model.Patch{{Old: startLine, New: line}},
			}},
			model.Entry{Kind: model.EntryCommand, Command: &model.Command{CallID: id, Line: "go test -run Step" + id, Running: true}},
			model.Entry{Kind: model.EntryCommand, Command: &model.Command{CallID: id, Output: words(output)}},
			model.Entry{Kind: model.EntryReply, Text: words(reply)},
			model.Entry{Kind: model.EntryTurnEnd},
		)
	}
}
