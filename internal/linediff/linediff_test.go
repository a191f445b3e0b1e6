package linediff_test

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"agentsync/internal/linediff"
)

func TestHunksRebuildTheNewText(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	lines := func() []string {
		text := make([]string, random.IntN(30))
		for i := range text {
			text[i] = strconv.Itoa(random.IntN(6))
		}
		return text
	}
	for range 3000 {
		before, after := lines(), lines()
		var rebuilt []string
		next := 0
		for _, hunk := range linediff.Diff(before, after) {
			rebuilt = slices.Concat(rebuilt, before[next:hunk.OldStart], after[hunk.NewStart:hunk.NewEnd])
			next = hunk.OldEnd
		}
		if rebuilt = append(rebuilt, before[next:]...); !slices.Equal(rebuilt, after) {
			t.Fatalf("from %v: got %v, want %v", before, rebuilt, after)
		}
	}
}

func TestAnAmbiguousInsertionGoesLast(t *testing.T) {
	got := linediff.Diff(linediff.Split("a\n}\n"), linediff.Split("a\n}\nb\n}\n"))
	if want := []linediff.Hunk{{OldStart: 2, OldEnd: 2, NewStart: 2, NewEnd: 4}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
