package index

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"agentsync/adapters"
	"agentsync/internal/model"
)

// play gives a sink a random course of all that an adapter may say, the same for a seed.
func play(seed uint64, sink adapters.Sink) {
	random := rand.New(rand.NewPCG(seed, 0))
	kinds := []model.EntryKind{model.EntryPrompt, model.EntryPrompt, model.EntryReply, model.EntryTurnEnd, model.EntryTakeBack}
	for step := range 30 {
		id := model.ThreadID{Session: fmt.Sprint(seed, "-", random.IntN(2)), Subagent: []string{"", "", "sub"}[random.IntN(3)]}
		at, words := time.Unix(1e9+random.Int64N(1000), 0), fmt.Sprint("step ", step)
		switch random.IntN(20) {
		case 0:
			sink.Reset()
		case 1:
			sink.Remove(id)
		case 2:
			sink.Rewind(id, 0)
		case 3:
			sink.Annotate(id.Session, model.Annotation{Title: words})
		case 4:
			sink.Thread(model.Thread{ID: id, ForkedFrom: "parent", Started: at})
		case 5, 6:
			sink.Thread(model.Thread{ID: id, Branch: words, Updated: at})
		case 7:
			sink.Add(id, model.Entry{Kind: model.EntryTurnEnd, Time: at, Stop: &model.Stop{Kind: model.StopUsageLimit}})
		case 8:
			sink.Add(id, model.Entry{Kind: model.EntryPrompt, Time: at, Images: []model.Image{{Path: "a.png"}}})
		default:
			sink.Add(id, model.Entry{Kind: kinds[random.IntN(len(kinds))], Time: at, Text: words, Count: 1})
		}
	}
}

func TestASkimGivesTheSessionsOfAFullRead(t *testing.T) {
	whole, skimmed := newFixture(t), newFixture(t)
	for seed := range uint64(100) {
		path := fmt.Sprint("/", seed)
		batch, skim := NewBatch(Source{Agent: "a", Path: path}), NewSkim("a", path)
		play(seed, batch)
		play(seed, skim)
		want, err := whole.Commit(t.Context(), batch)
		whole.must(nil, err)
		got, err := skimmed.Commit(t.Context(), skim.Batch)
		skimmed.must(nil, err)
		same(t, fmt.Sprint("sessions of seed ", seed), toJSON(want.Sessions), toJSON(got.Sessions))
	}
}
