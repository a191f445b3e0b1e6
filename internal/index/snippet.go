package index

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"agentsync/internal/text"
)

const (
	snippetLength = 160
	snippetLead   = 24 // characters before the match
)

// snippet shows where a round has the query, or else one of its terms, or else
// what may be another form of one of its words.
func snippet(round talk, query string) string {
	needles := append([]string{strings.TrimSpace(query)}, longestFirst(strings.Fields(query))...)
	var parts, stems []string
	for _, word := range words(query) {
		parts = append(parts, strings.Fields(splitCase(word))...)
	}
	for _, part := range longestFirst(parts) {
		letters := []rune(part)
		stems = append(stems, string(letters[:min(len(letters), max(len(letters)-4, 3))]))
	}
	sides := []string{round.prompt, round.reply}
	folded := []string{fold(round.prompt), fold(round.reply)}
	for _, needle := range slices.Concat(needles, parts, stems) {
		for i, side := range sides {
			if at := strings.Index(folded[i], fold(needle)); at >= 0 {
				return excerpt(side, min(at, len(side)))
			}
		}
	}
	return text.Line(round.prompt+" "+round.reply, snippetLength)
}

func longestFirst(terms []string) []string {
	slices.SortStableFunc(terms, func(a, b string) int { return len(b) - len(a) })
	return terms
}

// fold lowers the case of letters, where that leaves offsets as they are.
func fold(s string) string {
	return strings.Map(func(r rune) rune {
		if lower := unicode.ToLower(r); utf8.RuneLen(lower) == utf8.RuneLen(r) {
			return lower
		}
		return r
	}, s)
}

func excerpt(side string, at int) string {
	start := at
	for range snippetLead {
		_, size := utf8.DecodeLastRuneInString(side[:start])
		start -= size
	}
	if start == 0 {
		return text.Line(side, snippetLength)
	}
	if space := strings.IndexAny(side[start:at], " \n\t"); space >= 0 {
		start += space
	}
	return "…" + text.Line(side[start:], snippetLength)
}
