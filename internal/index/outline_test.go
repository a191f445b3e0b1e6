package index

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"agentsync/internal/model"
)

func TestOutlineAgreesWithRounds(t *testing.T) {
	dir := t.TempDir()
	x, _, err := Open(t.Context(), filepath.Join(dir, "index.db"), &rules{})
	if err != nil {
		t.Fatal(err)
	}
	defer x.Close()
	r, batch := rand.New(rand.NewPCG(1, 1)), NewBatch(Source{Agent: "one", Path: "log"})
	main, subagent := model.ThreadID{Session: "s"}, model.ThreadID{Session: "s", Subagent: "a"}
	for i := range 300 {
		thread, entry := main, model.Entry{Kind: model.EntryReply, Time: time.Unix(1.7e9+int64(i), 0), Text: fmt.Sprint(i)}
		switch kind := r.IntN(10); {
		case kind < 2:
			if entry.Kind = model.EntryPrompt; r.IntN(5) == 0 {
				entry.Images = []model.Image{{Data: []byte(entry.Text)}}
			}
		case kind < 7:
			entry.Kind, thread = model.EntryEdit, []model.ThreadID{main, subagent}[r.IntN(2)]
			entry.Edit = &model.Edit{Path: filepath.Join(dir, fmt.Sprint(r.IntN(6))), Op: model.OpModify, Before: new("a\n"), After: new("b\nc\n")}
		}
		batch.Add(thread, entry)
	}
	if _, err := x.Commit(t.Context(), batch); err != nil {
		t.Fatal(err)
	}
	// What an outline keeps of all rounds: lines added by file, and images by round.
	sums := func(rounds []model.Round) map[string]int {
		all := map[string]int{"first prompt " + rounds[0].Prompt: 1}
		for _, round := range rounds {
			for _, edit := range round.Edits {
				all[edit.Path] += edit.Added
			}
			for _, image := range round.Images {
				all[image.Hash] = round.Number
			}
		}
		return all
	}
	whole, _ := x.Rounds(t.Context(), "one:s")
	for _, latest := range []int{1, 7, len(whole) - 1, len(whole), len(whole) + 1} {
		got, unread, err := x.Outline(t.Context(), "one:s", latest)
		if err != nil || unread != max(len(whole)-latest, 0) {
			t.Fatalf("the latest %d: %d unread, %v", latest, unread, err)
		}
		if diff := cmp.Diff(whole[unread:], got[len(got)-len(whole)+unread:]) + cmp.Diff(sums(whole), sums(got)); diff != "" {
			t.Errorf("the latest %d:\n%s", latest, diff)
		}
	}
}
