package bus

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"agentsync/bus/hub"
	"agentsync/internal/model"
	"agentsync/kv"
)

// BenchmarkSealedMessage sends single messages from node to node through a hub, in
// a plain project and a sealed one by turns, so that both meet the same load.
func BenchmarkSealedMessage(b *testing.B) {
	const count = 2000
	plainHub, sealedHub := startHub(b, hub.Options{}), startHub(b, hub.Options{})
	teams := [][]*peer{
		{memberOf(b, plainHub, "ann"), memberOf(b, plainHub, "bob")},
		sealedTeam(b, func(name string) Membership { return invite(b, sealedHub, name) }, "bob"),
	}
	var samples [2][]time.Duration
	for i := range 2 * count {
		ann, bob := teams[i%2][0], teams[i%2][1]
		ann.settle()
		bob.settle()
		message := model.Message{ID: fmt.Sprint(i), From: "person:ann", To: "claude:2", Text: "I am changing Cart.Total"}
		began := time.Now()
		check(b, ann.Publish(project, kv.Messages.Put(message)))
		check(b, bob.view.Wait(b.Context(), func() bool {
			_, arrived := kv.Messages.Get(bob.view.View, project, message.ID)
			return arrived
		}))
		samples[i%2] = append(samples[i%2], time.Since(began))
	}
	plain, sealed := slices.Sorted(slices.Values(samples[0]))[count/2], slices.Sorted(slices.Values(samples[1]))[count/2]
	b.ReportMetric(plain.Seconds()*1000, "plain-p50-ms")
	b.ReportMetric(sealed.Seconds()*1000, "sealed-p50-ms")
	b.ReportMetric(sealed.Seconds()/plain.Seconds(), "sealed/plain")
}
