package bus

import (
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"agentsync/bus/hub"
	"agentsync/internal/model"
	"agentsync/kv"
)

// BenchmarkCatchUp times 10,000 facts, written one by one while the hub was
// away, from the writer's reconnecting until another node has them all.
func BenchmarkCatchUp(b *testing.B) {
	const count = 10_000
	for range b.N {
		b.StopTimer()
		server := startHub(b, hub.Options{})
		ann, bob := newPeer(b, "ann"), memberOf(b, server, "bob")
		for i := range count {
			id := fmt.Sprint(i)
			draft := model.Draft{Kind: model.KindEdit, Data: model.EditEvent{Session: "claude:1", Path: "internal/cart/" + id + ".go", Symbols: []string{"Cart.Total"}}}
			switch i % 10 {
			case 0:
				draft = kv.Changes.Put(model.Change{Checkout: "c", Path: id + ".go"})
			case 1:
				draft = kv.Notes.Put(model.Note{By: "person:ann", ID: id, Text: "keep cents as integers"})
			case 2, 3:
				draft = kv.Messages.Put(model.Message{ID: id, From: "person:ann", To: "claude:2", Text: "I am changing Cart.Total"})
			}
			check(b, ann.Publish(project, draft))
		}
		membership := invite(b, server, "ann")
		b.StartTimer()
		ann.join(membership)
		eventually(b, "every fact", func() bool { bob.mu.Lock(); defer bob.mu.Unlock(); return len(bob.arrived) == count })
	}
}

// BenchmarkRelayMessages has 32 senders offer 2,200 messages a second to one node,
// and times each through a hub until another node has it. All three sync each write.
func BenchmarkRelayMessages(b *testing.B) {
	const senders, each, rate = 32, 700, 2200
	server := startHub(b, hub.Options{})
	ann, bob := memberOf(b, server, "ann"), memberOf(b, server, "bob")
	ann.settle()
	bob.settle()
	var delays []time.Duration
	done := make(chan struct{})
	bob.writeMu.Lock()
	apply := bob.apply
	bob.apply = func(facts []model.Fact) {
		apply(facts)
		for _, fact := range facts {
			if delays = append(delays, time.Since(fact.Time)); len(delays) == senders*each {
				close(done)
			}
		}
	}
	bob.writeMu.Unlock()
	began := time.Now()
	var sending sync.WaitGroup
	for sender := range senders {
		sending.Go(func() {
			for i := range each {
				time.Sleep(time.Until(began.Add(time.Duration(i*senders+sender) * time.Second / rate)))
				message := model.Message{ID: fmt.Sprint(sender, "-", i), From: "person:ann", To: "claude:2", Text: "I am changing Cart.Total"}
				if err := ann.Publish(project, kv.Messages.Put(message)); err != nil {
					b.Error(err)
				}
			}
		})
	}
	if sending.Wait(); b.Failed() {
		return
	}
	<-done
	b.ReportMetric(float64(len(delays))/time.Since(began).Seconds(), "messages/s")
	slices.Sort(delays)
	b.ReportMetric(delays[len(delays)*99/100].Seconds()*1000, "p99-ms")
}

// BenchmarkPublishDuringErase times a writer's calls while 20,000 state facts and as many events are rewritten.
func BenchmarkPublishDuringErase(b *testing.B) {
	ann := newPeer(b, "ann")
	for i := range 20_000 {
		path := fmt.Sprint(i)
		check(b, ann.Publish(project, kv.Changes.Put(change(path)), edit(fmt.Sprint("claude:", i%10), path)))
	}
	erased := make(chan error)
	began := time.Now()
	go func() { erased <- ann.Erase(b.Context(), []string{"claude:0"}) }()
	var longest time.Duration
	for tick := time.Tick(10 * time.Millisecond); ; {
		select {
		case err := <-erased:
			check(b, err)
			b.ReportMetric(time.Since(began).Seconds()*1000, "erase-ms")
			b.ReportMetric(longest.Seconds()*1000, "longest-publish-ms")
			return
		case <-tick:
			called := time.Now()
			check(b, ann.Publish(project, goal("a", called.String()), edit("claude:a", "cart.go")))
			longest = max(longest, time.Since(called))
		}
	}
}
