package bench

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"agentsync/adapters"
	"agentsync/internal/api"
	"agentsync/internal/client"
	"agentsync/internal/testkit/testbed"
)

// BenchmarkMessages sends through one stock server that syncs every write,
// from 32 senders on one host, and times each message until another host's bus has it.
func BenchmarkMessages(b *testing.B) {
	senders, each := 32, 200*scale()
	bed := testbed.New(b)
	hub := bed.NATS()
	ann, bob := bed.Host("ann"), bed.Host("bob")
	ann.Run("join", hub)
	bob.Run("join", hub)
	recipient := bob.Session("codex", "Listen.")
	testbed.Eventually(b, "the recipient", func() bool { return ann.Try("send", "--to", recipient.Ref, "0").Exit == 0 })
	ctx, stop := context.WithCancel(b.Context())
	defer stop()
	began := time.Now()
	var sending sync.WaitGroup
	for range senders {
		sending.Go(func() {
			for range each {
				if _, err := client.Call(ctx, ann.Client(ann.Dir), api.Send, api.SendArgs{To: recipient.Ref, Text: fmt.Sprint(time.Now().UnixNano())}); err != nil {
					b.Error(err)
					stop()
				}
			}
		})
	}
	var samples []time.Duration
	_ = bob.Client(bob.Dir).Tail(ctx, client.TailOptions{Since: time.Minute, Kinds: []string{"message"}, Follow: true}, func(event client.Event) error {
		if sent, _ := strconv.ParseInt(event.Text, 10, 64); sent > 0 {
			if samples = append(samples, time.Since(time.Unix(0, sent))); len(samples) == senders*each {
				return context.Canceled
			}
		}
		return nil
	})
	b.ReportMetric(float64(len(samples))/time.Since(began).Seconds(), "messages/s")
	b.ReportMetric(percentile(samples, 0.99), "p99-ms")
	sending.Wait()
}

// BenchmarkManyNodes runs real nodes on one hub, ten to a project and with five
// live sessions each, and times alerts between them. AGENTSYNC_BENCH_NODES sets their number.
func BenchmarkManyNodes(b *testing.B) {
	nodes, _ := strconv.Atoi(os.Getenv("AGENTSYNC_BENCH_NODES"))
	if nodes < 2 {
		b.Skip("set AGENTSYNC_BENCH_NODES, to 200 for instance; each takes about 40 MB")
	}
	bed := testbed.New(b)
	hub := bed.NATS()
	sessions := make([]*testbed.Session, nodes)
	for i := range nodes {
		host := bed.Host(fmt.Sprint("host", i))
		host.Git("config", "agentsync.project", fmt.Sprint("project", i/10))
		for range 5 {
			sessions[i] = host.Unhooked("claude", "Work.")
			sessions[i].Reply("Ready.")
		}
		host.Run("join", hub)
	}
	var samples []time.Duration
	for i := 0; i+1 < nodes; i += 2 {
		editor, listener, name := sessions[i], sessions[i+1], fmt.Sprintf("file%d.txt", i)
		wait := adapters.HookEvent{Phase: adapters.PhasePrompt}
		listener.Write(name, "one\n")
		askHook(b, listener, wait)
		samples = append(samples, timed(func() {
			for editor.Write(name, "two\n"); !strings.Contains(askHook(b, listener, wait), name); {
				time.Sleep(time.Millisecond)
			}
		}))
	}
	b.ReportMetric(percentile(samples, 0.5), "p50-ms")
	b.ReportMetric(percentile(samples, 0.99), "p99-ms")
}
