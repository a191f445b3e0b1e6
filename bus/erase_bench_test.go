package bus

import (
	"fmt"
	"testing"

	"agentsync/internal/model"
	"agentsync/kv"
)

// BenchmarkErase times each way of erasing, in a lane of 10,000 messages.
func BenchmarkErase(b *testing.B) {
	const messages = 10_000
	ann := newPeer(b, "ann")
	for i := range messages {
		id := fmt.Sprint(i)
		check(b, ann.Publish(project, edit("claude:a", id), note(id, "some words"),
			kv.Messages.Put(model.Message{ID: id, From: "person:ann", To: "person:all", Text: "some words"})))
	}
	for _, lane := range []model.Lane{model.LaneEvents, model.LaneRecords} {
		b.Run("rewrite the "+string(lane), func(b *testing.B) {
			for b.Loop() {
				check(b, ann.rewrite(b.Context(), lane))
			}
		})
	}
	removed := 0
	b.Run("remove a note", func(b *testing.B) {
		for ; b.Loop(); removed++ {
			check(b, ann.Publish(project, note(fmt.Sprint(removed), "")))
			check(b, ann.eraseNow(b.Context()))
		}
	})
}
