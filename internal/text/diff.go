package text

import (
	"bytes"
	"strings"
	"time"

	"github.com/sergi/go-diff/diffmatchpatch"
)

// Hunk replaces old lines [OldStart, OldEnd) by new lines [NewStart, NewEnd),
// counted from 0.
type Hunk struct{ OldStart, OldEnd, NewStart, NewEnd int }

// IsBinary is git's test: a zero byte near the start.
func IsBinary(content []byte) bool {
	return bytes.IndexByte(content[:min(len(content), 8000)], 0) >= 0
}

// SplitLines returns a text's lines, each with its line end if it has one.
func SplitLines(text string) []string {
	lines := strings.SplitAfter(text, "\n")
	if last := len(lines) - 1; lines[last] == "" {
		return lines[:last]
	}
	return lines
}

// Diff returns the hunks that turn before into after.
func Diff(before, after []string) []Hunk {
	ids := make(map[string]rune, len(before))
	a, b := intern(ids, before), intern(ids, after)
	changedA, changedB := make([]bool, len(a)+1), make([]bool, len(b)+1)
	h := histogram{a: a, b: b, changedA: changedA, changedB: changedB, next: make([]int, len(a))}
	h.first, h.count = make([]int, runeFor(len(ids))), make([]int, runeFor(len(ids)))
	h.mark(Hunk{0, len(a), 0, len(b)})
	compact(a, changedA, changedB)
	compact(b, changedB, changedA)

	var hunks []Hunk
	for i, j := 0, 0; i < len(a) || j < len(b); i, j = i+1, j+1 {
		hunk := Hunk{OldStart: i, NewStart: j}
		i, j = runEnd(changedA, i), runEnd(changedB, j)
		if hunk.OldEnd, hunk.NewEnd = i, j; i > hunk.OldStart || j > hunk.NewStart {
			hunks = append(hunks, hunk)
		}
	}
	return hunks
}

// intern gives each distinct line one valid rune, which is what the library compares.
func intern(ids map[string]rune, lines []string) []rune {
	runes := make([]rune, len(lines))
	for i, line := range lines {
		id, known := ids[line]
		if !known {
			id = runeFor(len(ids))
			ids[line] = id
		}
		runes[i] = id
	}
	return runes
}

func runeFor(count int) rune {
	const firstSurrogate, surrogates = 0xD800, 0x800
	if count+1 >= firstSurrogate {
		count += surrogates
	}
	return rune(count + 1)
}

// markShortest is the classic diff, for stretches without a rare line. It first
// sets aside lines that only one side has, which spares it quadratic time.
func markShortest(a, b []rune, changedA, changedB []bool) {
	keptA, placeA := shared(a, b, changedA)
	keptB, placeB := shared(b, a, changedB)
	differ := diffmatchpatch.New()
	differ.DiffTimeout = time.Second
	for _, diff := range differ.DiffMainRunes(keptA, keptB, false) {
		for range diff.Text {
			if diff.Type != diffmatchpatch.DiffInsert {
				changedA[placeA[0]], placeA = diff.Type == diffmatchpatch.DiffDelete, placeA[1:]
			}
			if diff.Type != diffmatchpatch.DiffDelete {
				changedB[placeB[0]], placeB = diff.Type == diffmatchpatch.DiffInsert, placeB[1:]
			}
		}
	}
}

func shared(lines, other []rune, changed []bool) (kept []rune, places []int) {
	inOther := make(map[rune]bool, len(other))
	for _, id := range other {
		inOther[id] = true
	}
	for i, id := range lines {
		if changed[i] = !inOther[id]; !changed[i] {
			kept, places = append(kept, id), append(places, i)
		}
	}
	return kept, places
}

func runEnd(changed []bool, i int) int {
	for i < len(changed) && changed[i] {
		i++
	}
	return i
}

// compact settles runs of changed lines that could lie in several places:
// each joins its neighbours where it can, and then goes as far down as
// possible, unless it can face a change on the other side.
func compact(lines []rune, changed, otherChanged []bool) {
	// faces[k] says that the other side has a change after k unchanged lines.
	faces := []bool{false}
	for _, isChanged := range otherChanged {
		if isChanged {
			faces[len(faces)-1] = true
		} else {
			faces = append(faces, false)
		}
	}
	for start, unchanged := 0, 0; start < len(lines); {
		if !changed[start] {
			start, unchanged = start+1, unchanged+1
			continue
		}
		run := slidingRun{lines: lines, changed: changed, start: start, end: runEnd(changed, start), above: unchanged}
		facing := -1
		for size := -1; size != run.end-run.start; {
			size, facing = run.end-run.start, -1
			for run.up() {
			}
			for more := true; more; more = run.down() {
				if faces[run.above] {
					facing = run.end
				}
			}
		}
		for moved := true; moved && facing >= 0 && run.end > facing; {
			moved = run.up()
		}
		start, unchanged = run.end, run.above
	}
}

// slidingRun is a run of changed lines, with the unchanged ones above it counted.
type slidingRun struct {
	lines             []rune
	changed           []bool
	start, end, above int
}

func (r *slidingRun) up() bool {
	if r.start == 0 || r.lines[r.start-1] != r.lines[r.end-1] {
		return false
	}
	r.start, r.end, r.above = r.start-1, r.end-1, r.above-1
	r.changed[r.start], r.changed[r.end] = true, false
	for r.start > 0 && r.changed[r.start-1] {
		r.start--
	}
	return true
}

func (r *slidingRun) down() bool {
	if r.end == len(r.lines) || r.lines[r.start] != r.lines[r.end] {
		return false
	}
	r.changed[r.start], r.changed[r.end] = false, true
	r.start, r.end, r.above = r.start+1, runEnd(r.changed, r.end), r.above+1
	return true
}
