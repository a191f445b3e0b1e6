package bench

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"agentsync/internal/api"
	"agentsync/internal/client"
	"agentsync/internal/model"
	"agentsync/internal/testkit/testbed"
)

// BenchmarkListSessions calls the MCP tool turn about in a project without
// notes and in one with 10,000, in this version and in the release.
func BenchmarkListSessions(b *testing.B) {
	bed, servers := testbed.New(b), map[string]*testbed.MCP{}
	for version, program := range map[string]string{"now": testbed.Program(b), "release": testbed.Released(b)} {
		for _, count := range []int{0, 10_000} {
			name := fmt.Sprint(version, "-", count)
			host := bed.Host(name)
			host.Program = program
			for i := range 8 {
				host.Session("claude", "Work.").Write(fmt.Sprint("file", i), "mine\n")
			}
			notes := make([]model.Note, count)
			for i := range notes {
				notes[i] = model.Note{Kind: model.NoteDecision, Text: fmt.Sprint("Decision ", i, ", with the reason for it")}
			}
			call(b, host, api.AddNotes, api.NoteArgs{Notes: notes})
			servers[name] = host.MCP()
		}
	}
	samples := map[string][]time.Duration{}
	for range 50 {
		for name, server := range servers {
			began := time.Now()
			server.Call("list_sessions", map[string]any{})
			samples[name] = append(samples[name], time.Since(began))
		}
	}
	for name := range servers {
		b.ReportMetric(percentile(samples[name], 0.5), name+"-notes-ms")
	}
}

// BenchmarkInbox runs `inbox --unread` for ten new messages after 10,000 that were read.
func BenchmarkInbox(b *testing.B) {
	besideRelease(b, func(b *testing.B, ann *testbed.Host) {
		session := ann.Session("claude", "Listen.")
		send := func(to string, senders, each int) {
			var sending sync.WaitGroup
			for sender := range senders {
				sending.Go(func() {
					for i := range each {
						message := api.SendArgs{To: to, Text: fmt.Sprint("Message ", sender, " ", i)}
						if _, err := client.Call(b.Context(), ann.Client(ann.Dir), api.Send, message); err != nil {
							b.Error(err)
						}
					}
				})
			}
			sending.Wait()
		}
		send(api.ToUser, 20, 500)
		ann.Run("inbox")
		send(session.Ref, 1, 10)
		samples := repeat(20, func() {
			if unread := testbed.JSON[api.MessageList](ann, "inbox", "--unread").Messages; len(unread) != 10 {
				b.Fatalf("%d messages are unread", len(unread))
			}
		})
		b.ReportMetric(percentile(samples, 0.5), "ms")
	})
}
