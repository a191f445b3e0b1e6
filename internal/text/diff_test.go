package text_test

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"agentsync/internal/text"
)

func TestHunksRebuildTheNewText(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	lines := func() []string {
		text := make([]string, random.IntN(1+random.IntN(600)))
		for i := range text {
			text[i] = strconv.Itoa(random.IntN(6))
		}
		return text
	}
	for range 500 {
		before, after := lines(), lines()
		var rebuilt []string
		next := 0
		for _, hunk := range text.Diff(before, after) {
			rebuilt = slices.Concat(rebuilt, before[next:hunk.OldStart], after[hunk.NewStart:hunk.NewEnd])
			next = hunk.OldEnd
		}
		if rebuilt = append(rebuilt, before[next:]...); !slices.Equal(rebuilt, after) {
			t.Fatalf("from %v: got %v, want %v", before, rebuilt, after)
		}
	}
}

func TestHunksLieWhereGitPutsThem(t *testing.T) {
	random, dir := rand.New(rand.NewPCG(3, 4)), t.TempDir()
	for range 100 {
		var texts [2][]string
		for range 40 {
			line := strconv.Itoa(random.IntN(1+random.IntN(20))) + "\n"
			for side := range texts {
				if random.IntN(5) > 0 {
					texts[side] = append(texts[side], line)
				}
			}
		}
		for side, lines := range texts {
			_ = os.WriteFile(filepath.Join(dir, strconv.Itoa(side)), []byte(strings.Join(lines, "")), 0o600)
		}
		// Without context git would first trim the common end, which a merge does not.
		git := exec.Command("git", "diff", "--no-index", "--histogram", "--no-indent-heuristic", "--unified=99", "--no-color", "0", "1")
		git.Dir = dir
		output, _ := git.Output()
		_, want, _ := strings.Cut(string(output), "@@\n")
		got, next := "", 0
		mark := func(sign string, lines []string) {
			for _, line := range lines {
				got += sign + line
			}
		}
		for _, hunk := range text.Diff(texts[0], texts[1]) {
			mark(" ", texts[0][next:hunk.OldStart])
			mark("-", texts[0][hunk.OldStart:hunk.OldEnd])
			mark("+", texts[1][hunk.NewStart:hunk.NewEnd])
			next = hunk.OldEnd
		}
		if mark(" ", texts[0][next:]); got != want {
			t.Fatalf("got  %q\nwant %q", got, want)
		}
	}
}

func TestAnAmbiguousInsertionGoesLast(t *testing.T) {
	got := text.Diff(text.SplitLines("a\n}\n"), text.SplitLines("a\n}\nb\n}\n"))
	if want := []text.Hunk{{OldStart: 2, OldEnd: 2, NewStart: 2, NewEnd: 4}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
