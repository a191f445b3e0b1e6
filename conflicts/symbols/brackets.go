package symbols

// pairBrackets sets each lexeme's last index, and counts the brackets left
// without a partner. With byIndent, for files that do not balance, a closer that
// starts a line prefers the opener that it lines up with.
func pairBrackets(code []lexeme, byIndent bool) (faults int) {
	type opener struct{ index, anchor int }
	var (
		open     []opener
		unclosed []opener
		anchor   int // starts the line whose indentation the current text hangs from
	)
	for i := range code {
		t := &code[i]
		t.last, t.unclosed = i, false
		if t.first {
			anchor = i
		}
		if t.opens != 0 {
			open = append(open, opener{i, headerStart(code, anchor, i)})
		}
		if t.closes == 0 {
			continue
		}
		partner := -1
		for n := len(open) - 1; n >= max(0, len(open)-maxNesting); n-- {
			if code[open[n].index].opens != t.closes {
				continue
			}
			indent := code[open[n].anchor].indent
			trusted := !byIndent || !t.first || indent == t.indent
			if trusted || partner < 0 && (indent > t.indent || t.closes == '(') {
				partner = n
			}
			if trusted || indent < t.indent {
				break
			}
		}
		if partner < 0 {
			faults++
			continue
		}
		code[open[partner].index].last = i
		if code[open[partner].anchor].indent < code[anchor].indent {
			anchor = open[partner].anchor
		}
		unclosed = append(unclosed, open[partner+1:]...)
		open = open[:partner]
	}
	if unclosed = append(unclosed, open...); len(unclosed) > 0 {
		ends := indentedBlockEnds(code)
		for _, o := range unclosed {
			code[o.index].last, code[o.index].unclosed = max(o.index, ends[o.anchor]), true
		}
	}
	return faults + len(unclosed)
}

// headerStart moves anchor to the first line of a wrapped header, which shows
// itself by ending further right than the body that the opener starts.
func headerStart(code []lexeme, anchor, opener int) int {
	const maxHeader = 256
	if opener+1 == len(code) {
		return anchor
	}
	body := code[opener+1]
	if !body.first || body.closes != 0 || body.indent >= code[anchor].indent {
		return anchor
	}
	for i := anchor; i >= max(0, anchor-maxHeader); i-- {
		if code[i].first && code[i].indent < body.indent {
			return i
		}
	}
	return anchor
}

// indentedBlockEnds gives, for each lexeme that starts a line, the last lexeme
// before a line that is indented no deeper.
func indentedBlockEnds(code []lexeme) []int {
	ends := make([]int, len(code))
	var open []int
	for i, t := range code {
		if !t.first {
			continue
		}
		for len(open) > 0 && code[open[len(open)-1]].indent >= t.indent {
			ends[open[len(open)-1]] = i - 1
			open = open[:len(open)-1]
		}
		open = append(open, i)
	}
	for _, i := range open {
		ends[i] = len(code) - 1
	}
	return ends
}

// pairAngles makes groups of type arguments. A "<" is taken for a comparison if
// it has space on both sides, or if its statement or bracket ends before a ">".
func pairAngles(code []lexeme) {
	var open []int
	topIsAngle := func() bool { return len(open) > 0 && code[open[len(open)-1]].text == "<" }
	for i := range code {
		t := &code[i]
		for topIsAngle() {
			outdented := t.first && t.text != ">" && t.indent <= code[open[len(open)-1]].indent
			if t.closes == 0 && t.text != ";" && !outdented {
				break
			}
			open = open[:len(open)-1]
		}
		switch {
		case t.opens != 0 && !t.unclosed:
			open = append(open, i)
		case t.closes != 0 && len(open) > 0:
			open = open[:len(open)-1]
		case t.text == "<" && i+1 < len(code) && (i == 0 || code[i-1].text != "operator"):
			if next := code[i+1]; !t.spaced || !next.spaced || next.first {
				open = append(open, i)
			}
		case t.text == ">" && topIsAngle():
			code[open[len(open)-1]].last = i
			open = open[:len(open)-1]
		}
	}
}
