package bench

import (
	"bytes"
	"fmt"
	"testing"
	"time"

	"agentsync/adapters"
	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/testkit/testbed"
)

// BenchmarkQuietHook runs a hook with nothing to say, turn about with an empty
// Go program, among recent sessions of which eight are live: before a command, and after it.
func BenchmarkQuietHook(b *testing.B) {
	const calls = 500
	empty := goProgram(b, "func main() {}")
	for _, sessions := range []int{200, 2000} {
		b.Run(fmt.Sprint(sessions, "-sessions"), func(b *testing.B) {
			ann := testbed.New(b).Host("ann")
			for range sessions - 8 {
				actor, err := ann.Actor("claude", ann.Dir)
				if err == nil {
					err = actor.Record(model.Entry{Kind: model.EntryPrompt, Text: "Earlier.", Time: time.Now().Add(-time.Hour)})
				}
				if err != nil {
					b.Fatal(err)
				}
			}
			var session *testbed.Session
			for i := range 8 {
				session = ann.Session("claude", "Work.")
				session.Write(fmt.Sprint("file", i), "mine\n")
			}
			ann.Run("list")
			samples, used := map[string][]time.Duration{}, map[string][]time.Duration{}
			node := call(b, ann, api.Status, api.None{}).PID
			before := cpuTime(b, node)
			for range calls {
				for _, run := range []struct {
					name, program string
					phase         adapters.Phase
				}{{empty, empty, adapters.PhaseBeforeTool}, {"agentsync", "agentsync", adapters.PhaseBeforeTool}, {"after", "agentsync", adapters.PhaseAfterTool}} {
					args, payload := session.HookCall(adapters.HookEvent{Phase: run.phase, Command: "ls", CallID: "call"})
					cmd := ann.Command(b.Context(), ann.Dir, run.program, args...)
					cmd.Stdin = bytes.NewReader(payload)
					samples[run.name] = append(samples[run.name], timed(func() {
						if printed, err := cmd.Output(); err != nil || len(printed) > 0 {
							b.Fatalf("%s: %v", printed, err)
						}
					}))
					used[run.name] = append(used[run.name], cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime())
				}
			}
			b.ReportMetric(percentile(samples["after"], 0.5)/percentile(samples[empty], 0.5), "after-x-empty")
			b.ReportMetric(percentile(samples["agentsync"], 0.5), "ms")
			b.ReportMetric(percentile(samples["agentsync"], 0.5)/percentile(samples[empty], 0.5), "x-empty")
			b.ReportMetric(percentile(used["agentsync"], 0.5)/percentile(used[empty], 0.5), "own-CPU-x-empty")
			b.ReportMetric(float64((cpuTime(b, node)-before).Milliseconds())/(2*calls), "node-CPU-ms")
		})
	}
}
