package text

const (
	// commonest is how often a line may occur and still anchor a match.
	commonest = 64
	// effort bounds the lines that are indexed in all, since a file with
	// thousands of evenly spread changes would take quadratic time.
	effort = 20_000_000
)

// histogram is the diff that git merges with: it matches the stretch whose
// rarest line is rarest, and goes on to either side of it. Another diff is as
// short, but puts some hunks a line away, and so mispredicts which ones touch.
type histogram struct {
	a, b               []rune
	changedA, changedB []bool
	first, count       []int // by line id, within the region being indexed
	next               []int // by position in a: the same line's next, or -1
	spent              int
}

// mark sets which lines of a region have changed.
func (h *histogram) mark(region Hunk) {
	for {
		match, rarity, shared := h.bestMatch(region)
		if shared && rarity > commonest || h.spent > effort {
			a, b := region.OldStart, region.NewStart
			markShortest(h.a[a:region.OldEnd], h.b[b:region.NewEnd], h.changedA[a:], h.changedB[b:])
			return
		}
		if !shared {
			fill(h.changedA[region.OldStart:region.OldEnd])
			fill(h.changedB[region.NewStart:region.NewEnd])
			return
		}
		h.mark(Hunk{region.OldStart, match.OldStart, region.NewStart, match.NewStart})
		region.OldStart, region.NewStart = match.OldEnd, match.NewEnd
	}
}

func fill(changed []bool) {
	for i := range changed {
		changed[i] = true
	}
}

// bestMatch also reports whether the two sides of the region share any line.
func (h *histogram) bestMatch(region Hunk) (best Hunk, rarity int, shared bool) {
	h.spent += region.OldEnd - region.OldStart + region.NewEnd - region.NewStart
	for i := region.OldEnd - 1; i >= region.OldStart; i-- {
		id := h.a[i]
		if h.next[i] = h.first[id]; h.count[id] == 0 {
			h.next[i] = -1
		}
		h.first[id] = i
		h.count[id]++
	}
	rarity = commonest + 1
	for j := region.NewStart; j < region.NewEnd; {
		occurrences, resume := h.count[h.b[j]], j+1
		shared = shared || occurrences > 0
		usable := occurrences > 0 && occurrences <= rarity
		for i := h.first[h.b[j]]; usable && i >= 0; {
			match, rarest := h.grow(region, i, j)
			if resume = max(resume, match.NewEnd); match.OldEnd-match.OldStart > max(best.OldEnd-best.OldStart, 1) || rarest < rarity {
				best, rarity = match, rarest
			}
			for i >= 0 && i < match.OldEnd {
				i = h.next[i]
			}
		}
		j = resume
	}
	for _, id := range h.a[region.OldStart:region.OldEnd] {
		h.count[id] = 0
	}
	return best, rarity, shared
}

// grow extends a pair of equal lines both ways, and counts its rarest line.
func (h *histogram) grow(region Hunk, i, j int) (match Hunk, rarest int) {
	match, rarest = Hunk{i, i + 1, j, j + 1}, h.count[h.a[i]]
	for match.OldStart > region.OldStart && match.NewStart > region.NewStart && h.a[match.OldStart-1] == h.b[match.NewStart-1] {
		match.OldStart, match.NewStart = match.OldStart-1, match.NewStart-1
		rarest = min(rarest, h.count[h.a[match.OldStart]])
	}
	for match.OldEnd < region.OldEnd && match.NewEnd < region.NewEnd && h.a[match.OldEnd] == h.b[match.NewEnd] {
		rarest = min(rarest, h.count[h.a[match.OldEnd]])
		match.OldEnd, match.NewEnd = match.OldEnd+1, match.NewEnd+1
	}
	h.spent += match.OldEnd - match.OldStart
	return match, rarest
}
